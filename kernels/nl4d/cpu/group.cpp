#include "kernels/device/cpu/run.hpp"
#include "kernels/device/lanes.hpp"
#include "kernels/nl4d/group_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nl4d/cpu/group.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

class PatchMatcher {
 public:
  PatchMatcher(const std::uint8_t* reference, int stride) : stride_(stride) {
    for (int y = 0; y < kWindowSide; ++y) {
      std::copy_n(reference + (y - kWindowMargin) * stride_ - kWindowMargin, kRowLength, window_[y]);
    }
  }

  [[nodiscard]] WindowCosts window_costs(const std::uint8_t* patch) const {
    WindowCosts costs;
    const std::uint8_t* corner = patch - (1 + kWindowMargin) * (stride_ + 1);
    for (int y = 0; y < kWindowSide + 2; ++y) prefetch_further(corner + y * stride_);
    for (int column = 0; column < 3; ++column) {
      std::array<std::uint32_t, 3> down;
      costs_along<kWindowSide, 3>(corner + column, stride_, down.data());
      for (int row = 0; row < 3; ++row) costs[3 * row + column] = down[row];
    }
    return costs;
  }

  [[nodiscard]] MoveScore score_move(const std::uint8_t* patch, int dx, int dy) const {
    const std::uint8_t* corner = patch - kWindowMargin * (stride_ + 1);
    MoveScore result{.patch = score(patch)};
    if (dx != 0) costs_along<kWindowSide, 1>(corner + dx, 0, &result.across);
    if (dy != 0) costs_along<kWindowSide, 1>(corner + dy * stride_, 0, &result.down);
    return result;
  }

  [[nodiscard]] PatchScore score(const std::uint8_t* patch) const {
    std::uint32_t cost = 0;
    costs_along<kPatchSide, 1>(patch, 0, &cost);
    return {cost, patch_sum(patch)};
  }

  [[nodiscard]] RunCosts run_costs(const std::uint8_t* patch) const {
    constexpr int kHalf = kRunLength / 2;
    RunCosts costs;
    costs_along<kPatchSide, kHalf>(patch, stride_, costs.data());
    costs_along<kPatchSide, kRunLength - kHalf>(patch + kHalf * stride_, stride_, &costs[kHalf]);
    return costs;
  }

  [[nodiscard]] int patch_sum(const std::uint8_t* patch) const {
    const hn::CappedTag<std::uint8_t, kPatchSide> bytes;
    const hn::Repartition<std::uint64_t, decltype(bytes)> words;
    auto sum = hn::Zero(words);
    for (int y = 0; y < kPatchSide; ++y) {
      for (std::size_t x = 0; x < kPatchSide; x += hn::Lanes(bytes)) {
        sum = hn::Add(sum, hn::SumsOf8(hn::LoadU(bytes, patch + y * stride_ + x)));
      }
    }
    return static_cast<int>(hn::GetLane(sum));
  }

 private:
  static constexpr int kRowLength = 16;

  /// Compares the middle `kSide` pixels of the reference's window with `kCount` squares, each `step` bytes on.
  template <int kSide, int kCount>
  void costs_along(const std::uint8_t* first, std::ptrdiff_t step, std::uint32_t* costs) const {
    constexpr int kInset = (kWindowSide - kSide) / 2;
    const hn::CappedTag<std::int16_t, kSide == kPatchSide ? kPatchSide : kRowLength> shorts;
    const hn::Rebind<std::uint8_t, decltype(shorts)> bytes;
    const hn::Repartition<std::int32_t, decltype(shorts)> ints;
    hn::Vec<decltype(ints)> sums[kCount];
    for (auto& sum : sums) sum = hn::Zero(ints);
    for (std::size_t x = 0; x < kSide; x += hn::Lanes(shorts)) {
      hn::Vec<decltype(ints)> parts[kCount];
      for (auto& part : parts) part = hn::Zero(ints);
      AVD_LANES_LOOP
      for (int y = 0; y < kSide; ++y) {
        const auto reference = hn::LoadU(shorts, &window_[y + kInset][kInset + x]);
        for (int i = 0; i < kCount; ++i) {
          const auto difference =
              hn::Sub(reference, hn::PromoteTo(shorts, hn::LoadU(bytes, first + y * stride_ + i * step + x)));
          auto odd_sum = hn::Zero(ints);
          const auto squares = hn::ReorderWidenMulAccumulate(ints, difference, difference, hn::Zero(ints), odd_sum);
          parts[i] = hn::Add(parts[i], hn::RearrangeToOddPlusEven(squares, odd_sum));
        }
      }
      const auto is_inside = hn::FirstN(ints, (kSide - x + 1) / 2);
      for (int i = 0; i < kCount; ++i) sums[i] = hn::Add(sums[i], hn::IfThenElseZero(is_inside, parts[i]));
    }
    for (int i = 0; i < kCount; ++i) costs[i] = hn::GetLane(hn::SumOfLanes(ints, sums[i]));
  }

  std::int16_t window_[kWindowSide][kRowLength];
  std::ptrdiff_t stride_;
};

HWY_FLATTEN void find_range(const GroupJob& job, int first, int end) {
  for (int index = first; index < end; ++index) find_group<PatchMatcher>(job, index);
}

void find_groups(const GroupingJob& grouping, ThreadPool& pool) {
  for (int set = 0; set < grouping.set_count; ++set) {
    const GroupJob& job = grouping.sets[set];
    pool.for_ranges(job.grid.count(), 32, [&](int first, int end) { find_range(job, first, end); });
  }
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(GroupingJob, find_groups);
}  // namespace avdenoise::cpu
#endif
