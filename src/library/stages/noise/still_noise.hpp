#pragma once

#include "kernels/noise/window.hpp"
#include "src/library/chain/stage.hpp"

namespace avdenoise {

/// Measures noise from one picture alone, for pictures that the video's noise model does not describe, or not yet.
class StillNoise {
 public:
  /// It measures the planes that matching looks at.
  explicit StillNoise(const StageContext& context) : context_(context) {}

  void lay_out(Arena& arena);

  /// Enqueues a measurement, and returns the device's models of the planes, which last until the next one on `queue`.
  /// `luma` gives the brightness. A fixed sigma above 0 replaces a plane's measured level.
  const NoiseModel* measure(Queue queue, const SamplePlanes& planes, ProxyPlane luma,
                            const std::array<float, kColorPlanes>& fixed_sigmas = {});

 private:
  const StageContext& context_;
  NoiseSamples* samples_ = nullptr;
  NoiseMeasureJob::Scratch* scratch_ = nullptr;
  NoiseMeasurement* measurements_ = nullptr;
  NoiseModel* models_ = nullptr;
};

}  // namespace avdenoise
