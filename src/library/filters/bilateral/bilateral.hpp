#pragma once

#include "src/library/analysis/noise/still_noise.hpp"
#include "src/library/filters/filter.hpp"

namespace avdenoise {

/// The joint bilateral filter as the denoiser.
std::unique_ptr<Corrector> make_bilateral(const Stream& stream, NoiseMeter& noise);

/// The same filter as a source of pictures to match on.
class Prefilter {
 public:
  explicit Prefilter(const Stream& stream) : stream_(stream), noise_(stream) {}

  /// Fills the picture's matched planes from its samples, on the analysis queue. It overwrites the pyramid.
  void apply(const WorkingFrame& picture);

 private:
  const Stream& stream_;
  StillNoise noise_;
};

}  // namespace avdenoise
