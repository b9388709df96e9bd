#pragma once

// TS, VOB, FLV and DV have no header that describes their streams, and FFmpeg looks at their first seconds only. An
// output must list all its streams before its first packet, so those that start later are looked for beforehand.

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

class Demuxer;

/// Names a stream in any reading of its file. Its index depends on where the reading began.
struct StreamKey {
  int id = 0;
  int rank = 0;  ///< Among the streams that share the ID.

  bool operator==(const StreamKey&) const = default;
};

StreamKey key_of(const AVFormatContext& file, const AVStream& stream);

/// Whether enough is known of a stream for a muxer to take it.
bool is_identified(const AVCodecParameters& codec);

/// What the whole file shows of a stream, and its start does not.
struct LateStream {
  StreamKey key;
  ParametersPtr parameters;  ///< Null if the stream is announced, but has no packet.
  AVRational time_base{};
  int disposition = 0;
  std::vector<Tag> tags;
};

/// Reads the file anew, without decoding it, if its format is of that kind and it is no pipe. It stops well after the
/// video's first `frames`, if that is set.
std::vector<LateStream> find_late_streams(const Demuxer& opened, std::optional<std::int64_t> frames,
                                          const std::atomic<bool>* cancelled);

}  // namespace avdenoise::media
