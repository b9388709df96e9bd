#pragma once

#include <cstdint>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Rewrites text subtitles in another codec.
class SubtitleConverter {
 public:
  static bool can_convert(AVCodecID from);

  SubtitleConverter(const AVStream& from, AVCodecID to);

  [[nodiscard]] ParametersPtr parameters() const;
  /// The same cue with the same times. Null for a packet that shows nothing. Throws if it cannot be read.
  PacketPtr convert(AVPacket& packet);

 private:
  CodecPtr decoder_;
  CodecPtr encoder_;
  std::vector<std::uint8_t> buffer_;
};

}  // namespace avdenoise::media
