#pragma once

// A recording may start with a leader or an advertisement that is unlike the programme.

#include <atomic>
#include <string>

#include "src/media/input/demuxer.hpp"

namespace avdenoise::media {

/// Decodes key frames from all over the video that `opened` reads from `path`. Returns a frame without samples whose
/// size, shape, format and tags suit it best, or null if those of `first` do. A pipe always gives null.
///
/// It has the largest size and the widest samples that last for a fifth of the video, and is otherwise like most frames
/// of that size. In progressive video, a size need only last for 25 frames, as far as the samples show.
FramePtr find_programme_frame(const std::string& path, const Demuxer& opened, const AVFrame& first,
                              const std::atomic<bool>* cancelled);

}  // namespace avdenoise::media
