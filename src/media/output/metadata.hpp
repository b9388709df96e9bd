#pragma once

// Tags, timecode and chapters.

#include <cstdint>
#include <string>

#include "src/media/files/notifier.hpp"
#include "src/media/input/excerpt.hpp"
#include "src/media/output/container.hpp"

namespace avdenoise::media {

/// Copies the tags that a person or a camera wrote. With `is_unchanged`, also a muxer's statistics of the stream.
void copy_tags(const AVDictionary* from, AVDictionary*& to, bool is_unchanged);

/// Puts the source's timecode, from wherever it is kept, on `video`, moved on to frame `first_frame`.
void carry_timecode(const AVFormatContext& source, AVFormatContext& output, AVStream& video, AVRational frame_rate,
                    std::int64_t first_frame);

/// Copies the chapters within `span`, cut to it and moved as the streams were.
void copy_chapters(const AVFormatContext& source, AVFormatContext& output, const TimeSpan& span,
                   AVRational span_time_base, std::int64_t delay_us);

/// Whether `output` has tags that MP4 or MOV can hold only as QuickTime keys, which fewer players read.
bool needs_quicktime_keys(const AVFormatContext& output, const Container& container);

/// Reads the finished file back, and warns of the tags, chapters and side data of `intended` that its muxer left out.
void warn_of_lost_metadata(const AVFormatContext& intended, const std::string& path, const Container& container,
                           Notifier& notifier);

}  // namespace avdenoise::media
