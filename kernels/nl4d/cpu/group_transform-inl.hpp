// Included once for each instruction set, as Highway does it.
#if defined(AVDENOISE_CPU_GROUP_TRANSFORM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AVDENOISE_CPU_GROUP_TRANSFORM_INL
#undef AVDENOISE_CPU_GROUP_TRANSFORM_INL
#else
#define AVDENOISE_CPU_GROUP_TRANSFORM_INL
#endif

#include <hwy/highway.h>

#include "kernels/device/cpu/band_locks.hpp"
#include "kernels/nl4d/filter.hpp"

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Patch = std::array<float, kPatchArea>;
/// A group's patches, or its bands of coefficients.
struct alignas(64) Stack : Across<Patch> {};

using RowTag = hn::CappedTag<float, kPatchSide>;

/// The 8x8 product of `left` and `right`.
HWY_INLINE void multiply(const float* HWY_RESTRICT left, const float* HWY_RESTRICT right, float* HWY_RESTRICT product) {
#if HWY_TARGET <= HWY_AVX3
  // A vector holds two rows.
  const hn::Twice<RowTag> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const auto row_starts = hn::And(hn::Iota(ints, 0), hn::Set(ints, kPatchSide));
  hn::Vec<decltype(floats)> sums[kPatchSide / 2];
  AVD_LANES_LOOP
  for (int k = 0; k < kPatchSide; ++k) {
    const auto row = hn::LoadU(RowTag(), right + k * kPatchSide);
    const auto column = hn::IndicesFromVec(floats, hn::Add(row_starts, hn::Set(ints, k)));
    AVD_LANES_LOOP
    for (int i = 0; i < kPatchSide / 2; ++i) {
      const auto factors = hn::TableLookupLanes(hn::LoadU(floats, left + 2 * i * kPatchSide), column);
      sums[i] = k == 0 ? hn::Mul(factors, hn::Combine(floats, row, row))
                       : hn::MulAdd(factors, hn::Combine(floats, row, row), sums[i]);
    }
  }
  for (int i = 0; i < kPatchSide / 2; ++i) hn::StoreU(sums[i], floats, product + 2 * i * kPatchSide);
#else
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
#endif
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

/// A band between two rows of zeros, so that every frequency has four neighbours to read.
class PaddedBand {
 public:
  float& operator[](int frequency) { return values_[kPatchSide + frequency]; }
  float operator[](int frequency) const { return values_[kPatchSide + frequency]; }

 private:
  std::array<float, kPatchArea + 2 * kPatchSide> values_{};
};

/// Takes the groups of one plane to coefficients, and corrections back to the accumulators.
class GroupTransform {
 public:
  GroupTransform(const FilterJob& job, const FilterJob::Target& target, BandLocks& locks)
      : job_(job), target_(target), locks_(locks) {
    for (int i = 0; i < kPatchArea; ++i) {
      neighbor_shares_[i] = neighbor_share(i);
      has_left_[i] = i % kPatchSide > 0 ? 1 : 0;
      has_right_[i] = i % kPatchSide < kPatchSide - 1 ? 1 : 0;
      window_[i] = static_cast<float>(window_tap(i % kPatchSide) * window_tap(i / kPatchSide) * job.scale);
    }
  }

  [[nodiscard]] float neighbor_mean(const PaddedBand& band, int i) const {
    const float beside = band[i - 1] * has_left_[i] + band[i + 1] * has_right_[i];
    return (band[i - kPatchSide] + band[i + kPatchSide] + beside) * neighbor_shares_[i];
  }

  /// Asks for the rows that `analyze` or `scatter` will need. A group has more than the processor follows by itself,
  /// and more than it can ask for at once, so call these between other work.
  HWY_INLINE void prefetch_samples(const Member& member) const {
    prefetch_patch(target_.frames[member.frame].samples, member);
  }
  HWY_INLINE void prefetch_sums(const Member& member) const {
    const Accumulator& accumulator = target_.frames[member.frame].accumulator;
    if (accumulator.sums == nullptr) return;
    prefetch_patch(accumulator.sums, member);
    __builtin_prefetch(accumulator.weights + offset_of(member));
  }

  /// The group's coefficients in levels, with the one for its mean set to zero: that one is never changed.
  void analyze(const Group& group, Stack& stack) const {
    const RowTag floats;
    const hn::Rebind<Sample, RowTag> shorts;
    const hn::Rebind<std::int32_t, RowTag> ints;
    const Member& first = group.members[0];
    const int origin = target_.frames[first.frame].samples[offset_of(first)];
    for (int k = 0; k < kGroupSize; ++k) {
      const Member& member = group.members[k];
      const Sample* samples = target_.frames[member.frame].samples + offset_of(member);
      for (int y = 0; y < kPatchSide; ++y) {
        for (std::size_t x = 0; x < kPatchSide; x += hn::Lanes(floats)) {
          const auto row = hn::Sub(hn::PromoteTo(ints, hn::LoadU(shorts, samples + y * target_.extent.stride + x)),
                                   hn::Set(ints, origin));
          hn::Store(hn::Mul(hn::ConvertTo(floats, row), hn::Set(floats, 1.F / kSamplesPerLevel)), floats,
                    &stack[k][y * kPatchSide + x]);
        }
      }
      sandwich(job_.bases->by_frequency[member.phase_y()], stack[k], job_.bases->by_position[member.phase_x()]);
      if (member.is_relit()) relight(stack[k], target_.exposure_of(member), origin);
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
      if (member.is_relit()) scale(stack[k], 1 / target_.exposure_of(member).gain);
      sandwich(job_.bases->by_position[member.phase_y()], stack[k], job_.bases->by_frequency[member.phase_x()]);
      std::uint32_t* sums = accumulator.sums + offset_of(member);
      const BandLocks::Guard guard(locks_, target_.number - target_.reference + member.frame, member.y);
      for (int y = 0; y < kPatchSide; ++y) add_row(sums + y * target_.extent.stride, stack[k], y, weights[k]);
      accumulator.weights[offset_of(member)] += weights[k];
      *accumulator.total(target_.extent, member.x / kPatchSide, member.y / kPatchSide) += weights[k];
    }
  }

 private:
  [[nodiscard]] int offset_of(const Member& member) const { return member.y * target_.extent.stride + member.x; }

  static void scale(Patch& patch, float factor) {
    for (float& value : patch) value *= factor;
  }
  /// For the coefficients of samples from which `origin` was taken.
  static void relight(Patch& patch, const Exposure& exposure, int origin) {
    scale(patch, exposure.gain);
    patch[0] += mean_coefficient_change(exposure, static_cast<float>(origin) / kSamplesPerLevel);
  }

  template <class T>
  HWY_INLINE void prefetch_patch(const T* plane, const Member& member) const {
    const T* row = plane + offset_of(member);
    for (int y = 0; y < kPatchSide; ++y, row += target_.extent.stride) {
      __builtin_prefetch(row);
      __builtin_prefetch(row + kPatchSide - 1);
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
  Patch neighbor_shares_;
  Patch has_left_;
  Patch has_right_;
  Patch window_;  ///< Times the accumulator's scale.
};

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
