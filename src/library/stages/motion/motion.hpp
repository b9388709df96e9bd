#pragma once

#include <functional>

#include "src/library/stages/motion/pyramid.hpp"
#include "src/library/stages/scene/timeline.hpp"

namespace avdenoise {

/// Compares each frame with the one before it: the motion both ways at every pyramid level, and the statistics that
/// tell cuts and repeats. Where frames are treated alone, it compares nothing.
class MotionStage final : public Stage {
 public:
  /// Of the finest level, which has three quarters of all cells. A missed vector costs a filter only one patch, so the
  /// quick search will do. A repair might take that place for dirt.
  enum class Search { quick, thorough };

  /// A frame that passes `is_unread` is not looked at. It is given out as an exact repeat, for which the later stages
  /// have next to nothing to do.
  MotionStage(const StageContext& context, const SampleStage& samples, const PyramidStage& pyramids, Search search,
              std::function<bool(std::int64_t)> is_unread = {})
      : Stage(context), samples_(samples), pyramids_(pyramids), search_(search), is_unread_(std::move(is_unread)) {}

  [[nodiscard]] Needs needs() const override;
  void lay_out(Arenas& arenas, int kept) override;
  void start() override;
  void process(std::int64_t frame) override;

  /// The field that leads to the frame at `place` from its neighbour towards the window's center.
  [[nodiscard]] MotionField into(const Window& window, int place, int level) const {
    const Level& fields = pairs_[window.motion_frame(place)].levels[level];
    return place < window.center ? fields.to_previous : fields.from_previous;
  }

  /// The finest fields between a frame and the one before it.
  [[nodiscard]] MotionField to_previous(std::int64_t frame) const { return pairs_[frame].levels[0].to_previous; }
  [[nodiscard]] MotionField from_previous(std::int64_t frame) const { return pairs_[frame].levels[0].from_previous; }

  /// It is reached once the frame's samples, pyramid, motion and statistics are all complete.
  [[nodiscard]] Fence& analyzed(std::int64_t frame) const { return *pairs_[frame].analyzed; }
  /// How the frame follows its predecessor. Call this only once the host has waited for `analyzed`.
  [[nodiscard]] PairSummary summary(std::int64_t frame) const;

 private:
  struct Level {
    Plane<Match> to_previous;    ///< From this frame to the one before it.
    Plane<Match> from_previous;  ///< From the frame before to this one.
  };
  struct Pair {
    std::array<Level, kMaxPyramidLevels> levels;
    PairStatistics* statistics = nullptr;
    PairStatistics* host_statistics = nullptr;
    std::unique_ptr<Fence> analyzed;
    bool is_unread = false;
  };

  [[nodiscard]] bool is_compared(std::int64_t frame) const { return setup_.is_temporal() && frame > context_.first; }
  /// For the levels from `coarsest` down to `finest`.
  void estimate_motion(std::int64_t frame, int coarsest, int finest, Queue queue) const;
  void count_statistics(std::int64_t frame) const;

  const SampleStage& samples_;
  const PyramidStage& pyramids_;
  Search search_;
  std::function<bool(std::int64_t)> is_unread_;
  Ring<Pair> pairs_;
};

}  // namespace avdenoise
