#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "src/media/files/notifier.hpp"
#include "src/media/files/request.hpp"
#include "src/media/output/container.hpp"
#include "src/media/output/output_clock.hpp"
#include "src/media/video/video_properties.hpp"

namespace avdenoise::media {

inline constexpr const char* kDolbyVisionWarning =
    "Dolby Vision metadata cannot be carried; the output has the base layer alone";

/// An open video encoder, set for visually transparent quality unless `settings` say otherwise.
class Encoder {
 public:
  using PacketSink = std::function<void(AVPacket&)>;

  /// Throws `UsageError` for a setting that the encoder does not take, and another error if it refuses the video.
  Encoder(const AVCodec& codec, AVPixelFormat pixel_format, const VideoProperties& video,
          const AVCodecParameters& source, const Container& container, const EncoderSettings& settings);

  /// Encodes the samples of `frame` with the time and the per-frame data of `original`.
  void encode(AVFrame& frame, const AVFrame& original, Notifier& notifier, const PacketSink& sink);
  void flush(const PacketSink& sink);

  [[nodiscard]] const OutputClock& clock() const { return clock_; }
  [[nodiscard]] const AVCodecContext& context() const { return *codec_; }
  [[nodiscard]] ParametersPtr parameters() const;

 private:
  void set_time(AVFrame& frame, const AVFrame& original, Notifier& notifier);
  void carry_side_data(AVFrame& frame, const AVFrame& original, Notifier& notifier) const;
  void send(const AVFrame* frame, const PacketSink& sink);

  CodecPtr codec_;
  FieldOrder field_order_;
  AVFieldOrder stated_field_order_;
  OutputClock clock_;
  std::int64_t frame_count_ = 0;
  std::map<std::int64_t, std::int64_t> durations_;  ///< By time, of frames in the encoder, which forgets them.
};

}  // namespace avdenoise::media
