#pragma once

#include <memory>

#include "avdenoise/api.hpp"
#include "avdenoise/device.hpp"
#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"

namespace avdenoise {

/// Where pixel `o` of `O` lies among the input's `I`.
enum class ResampleCoordinates {
  half_pixel,       ///< (o + 0.5) I / O - 0.5: the pictures' outer edges meet, as is usual for video.
  aligned_corners,  ///< o (I - 1) / (O - 1): the centres of the corner pixels meet.
};

enum class ResampleBorder {
  clamp,        ///< Taps outside the picture read its edge.
  renormalize,  ///< They are dropped, and the others are scaled to sum to 1.
};

struct ResampleOptions {
  ResampleFilter filter = ResampleFilter::lanczos3;
  float bicubic_a = -0.5F;  ///< -1 to 0, for `bicubic` only. -0.5 is Catmull-Rom; -0.75 is sharper.
  ResampleCoordinates coordinates = ResampleCoordinates::half_pixel;
  ResampleBorder border = ResampleBorder::clamp;
  bool antialias = true;  ///< Widens the filter in step with any shrinking. `nearest` never widens.

  Device device{};
  int threads = 0;  ///< As in `Options`.
};

/// Scales frames of one format to another, honouring chroma siting and scaling interlaced video field by field.
/// One thread at a time may use a Resampler.
class AVDENOISE_API Resampler {
 public:
  /// The formats must agree in colour model, alpha and field order. Size, depth, layout, subsampling and siting may
  /// differ. All tables and buffers are made here.
  Resampler(const VideoFormat& input, const VideoFormat& output, const ResampleOptions& options = {});
  ~Resampler();
  Resampler(Resampler&&) noexcept;
  Resampler& operator=(Resampler&&) noexcept;

  /// The frames must not overlap, and their rows must be aligned to a sample. If both are on the device, the work is
  /// only enqueued, in order on both streams. Otherwise it is complete when this returns.
  void resample(const ConstFrameView& input, const FrameView& output);

  [[nodiscard]] const VideoFormat& input_format() const;
  [[nodiscard]] const VideoFormat& output_format() const;
  [[nodiscard]] const DeviceInfo& device() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace avdenoise
