#pragma once

#include "src/library/stages/filter/filter.hpp"
#include "src/library/stages/noise/still_noise.hpp"

namespace avdenoise {

/// The joint bilateral filter as the denoiser.
std::unique_ptr<Filter> make_bilateral(const StageContext& context, const Analysis& analysis);

/// The same filter as a source of pictures to match on. It works on the analysis queue.
class Prefilter final : public SampleStage {
 public:
  Prefilter(const StageContext& context, const SampleStage& samples)
      : SampleStage(context, context.setup.matched_plane_count()), samples_(samples), noise_(context) {}

  [[nodiscard]] Needs needs() const override { return {.reads = {{&samples_}}}; }
  void lay_out(Arenas& arenas, int kept) override;
  void process(std::int64_t frame) override;

 private:
  const SampleStage& samples_;
  StillNoise noise_;
  Pyramid pyramid_;  ///< Of the unfiltered frame, for its brightness.
};

}  // namespace avdenoise
