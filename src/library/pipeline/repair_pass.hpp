#pragma once

#include "kernels/frame/wide_range.hpp"
#include "src/library/chain/chain.hpp"
#include "src/library/stages/repair/steadying.hpp"

namespace avdenoise {

/// The repairs of one field. They are a chain of their own: they need motion however frames are denoised, and their
/// rings need not outlast them.
class RepairPass {
 public:
  /// Floats need a `curve`.
  RepairPass(const StageContext& context, const Ring<FrameView>& frames, std::optional<wide::Curve> curve = {});

  [[nodiscard]] Needs needs() const { return {.reads = {{nullptr, chain_.reach(), chain_.lookahead()}}}; }
  /// The results go to the caller's planes. A repeat needs the frame before it, so there must be two.
  void lay_out(Arenas& arenas, const Ring<SamplePlanes>& planes, bool with_marks);
  void start(const Bases* bases, const NoiseNetwork* estimator) { chain_.start(bases, estimator); }
  void reset(std::int64_t first);
  /// Enqueues all that is left to do for this frame, which ends on the analysis queue. `end` is as for `Chain::step`.
  void process(std::int64_t frame, std::int64_t end);

  const RepairedFrame& operator[](std::int64_t frame) const { return results_[frame]; }
  /// The frame as the repairs saw it. Only work that is enqueued right after its `process` may read it.
  [[nodiscard]] const SamplePlanes& original(std::int64_t frame) const { return originals_[frame]; }

 private:
  Ring<RepairedFrame> results_;
  Chain chain_;
  const SampleStage& originals_;
  std::int64_t next_step_ = 0;
};

}  // namespace avdenoise
