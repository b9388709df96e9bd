#include "kernels/common/filter.hpp"
#include "kernels/cpu/stages.hpp"

#include "kernels/cpu/band_locks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Patch = std::array<float, kPatchArea>;
/// A group's patches, or its bands of coefficients.
struct alignas(32) Stack : Across<Patch> {};

using RowTag = hn::CappedTag<float, kPatchSide>;

/// The 8x8 product of `left` and `right`.
HWY_INLINE void multiply(const float* HWY_RESTRICT left, const float* HWY_RESTRICT right, float* HWY_RESTRICT product) {
  const RowTag floats;
  for (std::size_t x = 0; x < kPatchSide; x += hn::Lanes(floats)) {
    hn::Vec<RowTag> rows[kPatchSide];
    for (int k = 0; k < kPatchSide; ++k) rows[k] = hn::LoadU(floats, right + k * kPatchSide + x);
    for (int y = 0; y < kPatchSide; ++y) {
      auto sum = hn::Mul(hn::Set(floats, left[y * kPatchSide]), rows[0]);
      for (int k = 1; k < kPatchSide; ++k) sum = hn::MulAdd(hn::Set(floats, left[y * kPatchSide + k]), rows[k], sum);
      hn::StoreU(sum, floats, product + y * kPatchSide + x);
    }
  }
}

/// Replaces `patch` by `left` x `patch` x `right`.
HWY_INLINE void sandwich(const Bases::Matrix& left, Patch& patch, const Bases::Matrix& right) {
  alignas(32) Patch half;
  multiply(left[0].data(), patch.data(), half.data());
  multiply(half.data(), right[0].data(), patch.data());
}

template <class Transform>
HWY_INLINE void transform_across(Stack& stack, Transform transform) {
  for (int i = 0; i < kPatchArea; ++i) {
    Across<float> values;
    for (int k = 0; k < kGroupSize; ++k) values[k] = stack[k][i];
    values = transform(values);
    for (int k = 0; k < kGroupSize; ++k) stack[k][i] = values[k];
  }
}

/// Filters the groups of one plane.
class PlaneFilter {
 public:
  PlaneFilter(const FilterJob& job, const FilterJob::Target& target, BandLocks& locks)
      : job_(job), target_(target), locks_(locks) {
    const float variance = square(target.noise->sigma_8bit * target.strength);
    for (int i = 0; i < kPatchArea; ++i) {
      inverse_variances_[i] = safe_reciprocal(variance * target.noise->spectrum[i]);
      neighbor_shares_[i] = neighbor_share(i);
      has_left_[i] = i % kPatchSide > 0 ? 1 : 0;
      has_right_[i] = i % kPatchSide < kPatchSide - 1 ? 1 : 0;
      window_[i] = static_cast<float>(window_tap(i % kPatchSide) * window_tap(i / kPatchSide) * job.scale);
    }
  }

  void threshold(const Group& group) const {
    Stack stack;
    analyze(group, stack);
    const Across<float> bands = band_factors(*target_.noise, group, job_.reference);
    Patch kept{};
    for (int band = 0; band < kGroupSize; ++band) {
      const float scale = safe_reciprocal(bands[band]);
      Padded energies{};
      for (int i = 0; i < kPatchArea; ++i)
        energies[kPatchSide + i] = square(stack[band][i]) * inverse_variances_[i] * scale;
      for (int i = 0; i < kPatchArea; ++i) {
        const bool is_kept = passes_threshold(band, energies[kPatchSide + i], neighbor_mean(energies, i));
        stack[band][i] = is_kept ? 0 : -stack[band][i];
        kept[i] += is_kept ? 1.F : 0.F;
      }
    }
    float kept_variance = 0;
    for (int i = 0; i < kPatchArea; ++i) kept_variance += kept[i] * target_.noise->spectrum[i];
    Across<int> weights;
    weights.fill(threshold_weight(kept_variance));
    scatter(group, stack, weights);
  }

 private:
  /// A band with a row of zeros above and below.
  using Padded = std::array<float, kPatchArea + 2 * kPatchSide>;

  [[nodiscard]] float neighbor_mean(const Padded& band, int i) const {
    const float* at = &band[kPatchSide + i];
    return (at[-kPatchSide] + at[kPatchSide] + (at[-1] * has_left_[i] + at[1] * has_right_[i])) * neighbor_shares_[i];
  }

  [[nodiscard]] int offset_of(const Member& member) const { return member.y * target_.extent.stride + member.x; }

  /// The group's coefficients in levels, with the one for its mean set to zero: that one is never changed.
  void analyze(const Group& group, Stack& stack) const {
    const RowTag floats;
    const hn::Rebind<Sample, RowTag> shorts;
    const hn::Rebind<std::int32_t, RowTag> ints;
    const Member& first = group.members[0];
    const auto origin = hn::Set(ints, target_.frames[first.frame].samples[offset_of(first)]);
    for (int k = 0; k < kGroupSize; ++k) {
      const Member& member = group.members[k];
      const Sample* samples = target_.frames[member.frame].samples + offset_of(member);
      for (int y = 0; y < kPatchSide; ++y) {
        for (std::size_t x = 0; x < kPatchSide; x += hn::Lanes(floats)) {
          const auto row =
              hn::Sub(hn::PromoteTo(ints, hn::LoadU(shorts, samples + y * target_.extent.stride + x)), origin);
          hn::Store(hn::Mul(hn::ConvertTo(floats, row), hn::Set(floats, 1.F / kSamplesPerLevel)), floats,
                    &stack[k][y * kPatchSide + x]);
        }
      }
      sandwich(job_.bases->by_frequency[member.phase_y()], stack[k], job_.bases->by_position[member.phase_x()]);
    }
    transform_across(stack, [](const Across<float>& values) { return haar(values); });
    stack[0][0] = 0;
  }

  /// Adds the patches that the coefficients in `stack` make to the members' frames.
  void scatter(const Group& group, Stack& stack, const Across<int>& weights) const {
    transform_across(stack, [](const Across<float>& values) { return inverse_haar(values); });
    for (int k = 0; k < kGroupSize; ++k) {
      const Member& member = group.members[k];
      const Accumulator& accumulator = target_.frames[member.frame].accumulator;
      if (accumulator.sums == nullptr) continue;
      sandwich(job_.bases->by_position[member.phase_y()], stack[k], job_.bases->by_frequency[member.phase_x()]);
      std::uint32_t* sums = accumulator.sums + offset_of(member);
      const BandLocks::Guard guard(locks_, member.frame, member.y);
      for (int y = 0; y < kPatchSide; ++y) add_row(sums + y * target_.extent.stride, stack[k], y, weights[k]);
      accumulator.weights[offset_of(member)] += weights[k];
    }
  }

  void add_row(std::uint32_t* sums, const Patch& corrections, int y, int weight) const {
    const RowTag floats;
    const hn::Rebind<std::uint32_t, RowTag> words;
    const auto limit = hn::Set(floats, kMaxCorrection);
    for (std::size_t x = 0; x < kPatchSide; x += hn::Lanes(floats)) {
      const auto correction =
          hn::Min(hn::Max(hn::Load(floats, &corrections[y * kPatchSide + x]), hn::Neg(limit)), limit);
      const auto factor =
          hn::Mul(hn::LoadU(floats, &window_[y * kPatchSide + x]), hn::Set(floats, static_cast<float>(weight)));
      const auto amount = hn::BitCast(words, hn::NearestInt(hn::Mul(correction, factor)));
      hn::StoreU(hn::Add(hn::LoadU(words, sums + x), amount), words, sums + x);
    }
  }

  const FilterJob& job_;
  const FilterJob::Target& target_;
  BandLocks& locks_;
  Patch inverse_variances_;
  Patch neighbor_shares_;
  Patch has_left_;
  Patch has_right_;
  Patch window_;  ///< Times the accumulator's scale.
};

HWY_FLATTEN void filter_range(const FilterJob& job, const FilterJob::Target& target, BandLocks& locks, int first,
                              int end) {
  const PlaneFilter filter(job, target, locks);
  for (int index = first; index < end; ++index) filter.threshold(target.groups[index]);
}

void filter(const FilterJob& job, ThreadPool& pool) {
  BandLocks locks;
  for (int plane = 0; plane < job.target_count; ++plane) {
    const FilterJob::Target& target = job.targets[plane];
    pool.for_ranges(target.group_count, 64, [&](int first, int end) { filter_range(job, target, locks, first, end); });
  }
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(FilterJob, filter);
}  // namespace avdenoise::cpu
#endif
