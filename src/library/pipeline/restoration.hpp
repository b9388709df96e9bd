#pragma once

#include <memory>

#include "src/library/pipeline/ends.hpp"

namespace avdenoise {

/// Takes the place of `Ingest` where film is repaired, so that the denoiser analyses the repaired frames.
class Restoration : public SampleStage {
 public:
  explicit Restoration(const StageContext& context) : SampleStage(context, context.setup.plane_count) {}

  /// Adds to the filter's corrections, on the filter queue, the repairs that the input frame does not hold already. The
  /// result lasts until the next call.
  [[nodiscard]] virtual Corrections with_repairs(std::int64_t frame, const Corrections& corrections) const = 0;
  /// Fills in what was repaired. Call this only once the device has finished the frame.
  virtual void describe(FrameInfo& info) const = 0;
};

/// Floats are repaired where they lie in `ports`, so a second chain that reads them no earlier gets the repairs too.
std::unique_ptr<Restoration> make_restoration(const StageContext& context, const Ports& ports);

}  // namespace avdenoise
