#pragma once

#include "kernels/frame/wide_range.hpp"
#include "src/library/pipeline/ends.hpp"

// The ends of the second chain that floats get, for light below black and above white. kernels/frame/wide_range.hpp has
// the arithmetic.
namespace avdenoise {

/// The options of that chain, from the first one's. It has no refiner, so it is never the slower or the later one.
Options wide_range_options(Options options);

/// Turns one field of each of `frames` into working planes, through a curve.
class WideIngest final : public SampleStage {
 public:
  /// It waits for `latency` steps, which `frames` must outlast.
  WideIngest(const StageContext& context, const Ring<FrameView>& frames, int plane_count, int latency = 0,
             wide::Curve curve = wide::Curve::asinh, Saving saving = Saving::samples)
      : SampleStage(context, plane_count, saving), frames_(frames), latency_(latency), curve_(curve) {}

  [[nodiscard]] Needs needs() const override { return {.latency = latency_}; }
  void process(std::int64_t frame) override;

 private:
  const Ring<FrameView>& frames_;
  int latency_;
  wide::Curve curve_;
};

/// Mixes its chain's result into the output, which the first chain must have written earlier in the same step.
class WideEgress final : public Egress {
 public:
  WideEgress(const StageContext& context, const Ports& ports, const Analysis& analysis, const Filter* filter);

 private:
  void write(const EgressJob& job) const override;
};

}  // namespace avdenoise
