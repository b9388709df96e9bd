#pragma once

// FFmpeg's MPEG-1 and MPEG-2 decoders start afresh when the size or the shape changes. That loses the frame that they
// hold back, and the B-frames that refer to it.

#include <cstdint>
#include <optional>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Watches the sequence headers of one stream, so that a change costs no frame.
class MpegChanges {
 public:
  struct Step {
    bool drains_first = false;  ///< The decoder must give up its frames before it gets the packet.
    PacketPtr disguised;        ///< If set, it takes the packet's place, and has the shape that the decoder knows.
  };

  /// Call it for each packet, in order. Other codecs need no step.
  Step step_for(const AVPacket& packet, AVCodecID codec);
  /// What the pixel aspect ratio of the latest packet's picture is, as a multiple of what the decoder states.
  [[nodiscard]] AVRational stretch() const { return stretch_; }

 private:
  struct Header {
    std::uint32_t size = 0;  ///< 12 bits each of width and height.
    int shape = 0;           ///< The code of the aspect ratio.
  };

  std::optional<Header> known_;  ///< To the decoder.
  AVRational stretch_{1, 1};
};

}  // namespace avdenoise::media
