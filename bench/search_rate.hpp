#pragma once

#include "kernels/nl4d/group_search.hpp"

namespace avdenoise::bench {

/// A plain matcher for `GroupSearch`, which notes when it is asked for a run: only the spatial search does that.
class NotingMatcher {
 public:
  static inline bool has_searched = false;

  NotingMatcher(const std::uint8_t* reference, int stride) : reference_(reference), stride_(stride) {}

  [[nodiscard]] WindowCosts window_costs(const std::uint8_t* patch) const {
    WindowCosts costs{};
    for (int i = 0; i < 9; ++i) costs[i] = cost(patch + (i / 3 - 1) * stride_ + i % 3 - 1, kWindowMargin);
    return costs;
  }
  [[nodiscard]] MoveScore score_move(const std::uint8_t* patch, int dx, int dy) const {
    return {score(patch), cost(patch + dx, kWindowMargin), cost(patch + dy * stride_, kWindowMargin)};
  }
  [[nodiscard]] PatchScore score(const std::uint8_t* patch) const { return {cost(patch, 0), patch_sum(patch)}; }
  static RunCosts run_costs(const std::uint8_t* /*patch*/) {
    has_searched = true;
    return {};
  }
  [[nodiscard]] int patch_sum(const std::uint8_t* patch) const {
    int sum = 0;
    for (int i = 0; i < kPatchArea; ++i) sum += patch[i / kPatchSide * stride_ + i % kPatchSide];
    return sum;
  }

 private:
  [[nodiscard]] std::uint32_t cost(const std::uint8_t* patch, int margin) const {
    std::uint32_t sum = 0;
    for (int y = -margin; y < kPatchSide + margin; ++y) {
      for (int x = -margin; x < kPatchSide + margin; ++x)
        sum += square(patch[y * stride_ + x] - reference_[y * stride_ + x]);
    }
    return sum;
  }

  const std::uint8_t* reference_;
  int stride_;
};

/// Whether a group of a job in host memory goes to the spatial search.
inline bool is_searched(const GroupJob& job, int index) {
  NotingMatcher::has_searched = false;
  find_group<NotingMatcher>(job, index);
  return NotingMatcher::has_searched;
}

}  // namespace avdenoise::bench
