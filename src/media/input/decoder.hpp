#pragma once

#include <optional>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/input/mpeg_changes.hpp"

namespace avdenoise::media {

/// Decodes one video stream on the CPU or with NVDEC, going on past damage and counting it.
class Decoder {
 public:
  enum class Threads {
    frames,  ///< Each core works on a frame of its own, which is fastest.
    slices,  ///< The cores share a frame, so that none is held back.
    none,    ///< Only the caller's.
  };

  /// With `nvdec_device`, the frames are in that GPU's memory.
  Decoder(const AVStream& stream, std::optional<int> nvdec_device, Threads threads);
  /// Stands in for a decoder of images, which are read elsewhere.
  explicit Decoder(AVCodecID image_codec);

  /// Returns the frames that became complete. A null `packet` ends the stream.
  std::vector<FramePtr> decode(const AVPacket* packet);

  /// What the bitstream states, once a frame has been decoded. It may be 0.
  [[nodiscard]] AVRational frame_rate() const { return codec_->framerate; }
  [[nodiscard]] DamageLog& damage() { return damage_; }

 private:
  void open(const AVCodec& decoder);
  void send(const AVPacket* packet, std::vector<FramePtr>& frames);
  void receive(std::vector<FramePtr>& frames);
  void note_error(int result);

  DamageLog damage_;
  CodecPtr codec_;
  MpegChanges changes_;
  AVRational stretch_{1, 1};  ///< What `changes_` said of the frames that come out next.
};

}  // namespace avdenoise::media
