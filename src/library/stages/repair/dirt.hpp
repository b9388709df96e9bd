#pragma once

#include "kernels/repair/dirt_mask.hpp"
#include "kernels/repair/dirt_network.hpp"
#include "src/library/stages/repair/alignment.hpp"

namespace avdenoise {

/// The detector with the weights that the library embeds.
const DirtNetwork& trained_dirt_network();

/// Gives each source frame's samples without the dust, hairs and blotches that the two nearest frames do not show.
/// Those lie on both sides, or at the end of a shot on one.
class Undirt final : public SampleStage {
 public:
  Undirt(const StageContext& context, const RepairAnalysis& analysis, const SampleStage& samples)
      : SampleStage(context, context.setup.plane_count, Saving::retouched), analysis_(analysis), samples_(samples) {}

  [[nodiscard]] Needs needs() const override { return analysis_.needs(setup_.dirt_reach, {&samples_}); }
  void lay_out(Arenas& arenas, int kept) override;
  void start() override;
  void process(std::int64_t frame) override;

 private:
  using Places = std::array<int, 2>;
  struct Shifts {
    Plane<ShiftPair> plane;
    /// Passes them from the matching queue, which writes them, to `queue_` and back.
    std::unique_ptr<Fence> passed;
  };

  template <class Job>
  void run(const Job& job) const {
    context_.backend.run(queue_, job);
  }
  /// Fills `shifts` and `warped_`.
  [[nodiscard]] Unwarped align(const Window& window, Places places, const Shifts& shifts) const;
  /// Fills `mask_`.
  void find_dirt(const Window& window, Places places, const Unwarped& unwarped) const;

  RepairAnalysis analysis_;
  const SampleStage& samples_;
  /// The search is a long chain of small kernels. On the analysis queue, it would set the pace of all the repairs.
  Queue queue_;
  /// Frames take these in turn, so that one's vectors are chosen while the one before is judged.
  std::array<Shifts, 2> shifts_;
  /// Each is signalled on the analysis queue as a frame's turn comes, so the frames that it may read are whole by then.
  Ring<std::unique_ptr<Fence>> turns_{2};
  std::array<Plane<Sample>, 2> warped_;
  Plane<Misfit> spots_;
  Plane<Misfit> tiles_;
  Spikes spikes_;
  DirtNetwork* network_ = nullptr;
  Plane<Suspect> suspects_;
  std::array<Plane<Verdict>, 2> verdicts_;
  CandidateList<DirtCandidate> candidates_;
  Plane<CellBits> mask_;
};

}  // namespace avdenoise
