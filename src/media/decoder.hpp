#pragma once

#include <vector>

#include "media/ffmpeg.hpp"

namespace avdenoise::media {

/// Decodes one video stream on all cores, going on past damage and counting it.
class Decoder {
 public:
  explicit Decoder(const AVStream& stream);

  /// Returns the frames that became complete. A null `packet` ends the stream.
  std::vector<FramePtr> decode(const AVPacket* packet);

  [[nodiscard]] DamageLog& damage() { return damage_; }

 private:
  void receive(std::vector<FramePtr>& frames);
  void note_error(int result);

  DamageLog damage_;
  CodecPtr codec_;
};

}  // namespace avdenoise::media
