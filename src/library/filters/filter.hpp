#pragma once

#include "src/library/analysis/analysis.hpp"
#include "src/library/analysis/noise/noise.hpp"

namespace avdenoise {

/// A denoising algorithm. It finds what to add to each frame, and leaves formats, repeats and ordering to the pipeline.
class Corrector {
 public:
  virtual ~Corrector() = default;

  /// Forgets all frames. The device is idle.
  virtual void reset(std::int64_t first) = 0;

  /// Enqueues the corrections of a source frame, complete in order on the filter queue and valid until the next call.
  /// Calls come in frame order. Frames and noise models are there as far as the setup's reaches ask.
  virtual Corrections correct(std::int64_t frame) = 0;
};

}  // namespace avdenoise
