// Included once for each instruction set, as Highway does it.
#if defined(AVDENOISE_CPU_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AVDENOISE_CPU_NETWORK_INL
#undef AVDENOISE_CPU_NETWORK_INL
#else
#define AVDENOISE_CPU_NETWORK_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include "kernels/nl4d/cpu/group_transform-inl.hpp"
#include "kernels/nl4d/cpu/shrinkage_layers.hpp"

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

/// Shrinks groups by the network, a batch at a time.
class LearnedShrinkage {
 public:
  LearnedShrinkage(const FilterJob& job, const FilterJob::Target& target, const GroupTransform& transform)
      : job_(job),
        target_(target),
        transform_(transform),
        strength_(target.strength, *target.noise),
        variance_(square(target.noise->sigma_8bit)) {
    for (int i = 0; i < kPatchArea; ++i) inverse_spectrum_[i] = std::sqrt(safe_reciprocal(target.noise->spectrum[i]));
  }

  /// A group's result does not depend on its place in the batch.
  void run(const Group* groups, int count) {
    for (int row = 0; row < count; ++row) describe(groups[row], row, groups[lesser(row + 1, count - 1)]);
    run_layers(*job_.network, batch_, count);
    for (int row = 0; row < count; ++row) shrink(groups[row], row);
  }

 private:
  static constexpr hn::CappedTag<float, 2 * kPatchSide> kFloats{};

  void describe(const Group& group, int row, const Group& next) {
    Stack& stack = stacks_[row];
    transform_.analyze(group, stack);
    const Across<float> bands = band_factors(target_, group);
    for (int band = 0; band < kGroupSize; ++band) {
      transform_.prefetch_samples(next.members[band]);
      inverse_deviations_[row][band] = std::sqrt(safe_reciprocal(variance_ * bands[band]));
      const auto scale = hn::Set(kFloats, inverse_deviations_[row][band]);
      for (std::size_t i = 0; i < kPatchArea; i += hn::Lanes(kFloats)) {
        const auto ratio =
            hn::Mul(hn::Mul(hn::Load(kFloats, &stack[band][i]), scale), hn::LoadU(kFloats, &inverse_spectrum_[i]));
        const auto size = hn::Min(hn::Abs(ratio), hn::Set(kFloats, kLargestCoefficient));
        const auto energy =
            hn::Log(kFloats, hn::MulAdd(hn::Mul(size, size), hn::Set(kFloats, 0.5F), hn::Set(kFloats, 1)));
        hn::StoreU(hn::Sub(energy, hn::Set(kFloats, kEnergyCenter)), kFloats,
                   &batch_.inputs[row][band * kPatchArea + i]);
      }
    }
    for (int i = 0; i < kContextValues; ++i) {
      batch_.inputs[row][kGroupValues + i] =
          context_value(i, variance_ * bands[i % kGroupSize], group.members[i % kGroupSize], target_.reference,
                        *target_.noise, target_.plane > 0);
    }
  }

  void finish_logits(const Group& group, int row, const LearnedStrength strength) {
    const auto energy = [&](int band, int i) { return batch_.inputs[row][band * kPatchArea + i] + kEnergyCenter; };
    alignas(32) Patch differences{};
    alignas(32) Patch sum_neighbors;
    for (int band = 1; band < kGroupSize; ++band) {
      for (int i = 0; i < kPatchArea; ++i) differences[i] += energy(band, i) * (1.F / (kGroupSize - 1));
    }
    for (int band = 0; band < kGroupSize; ++band) {
      transform_.prefetch_sums(group.members[band]);
      for (int i = 0; i < kPatchArea; ++i) band_[i] = energy(band, i);
      if (band == 0) {
        for (int i = 0; i < kPatchArea; ++i) sum_neighbors[i] = transform_.neighbor_mean(band_, i);
      }
      const LocalWeights weights = job_.local_weights[band];
      for (int i = 0; i < kPatchArea; ++i) {
        float& logit = batch_.logits[row][band * kPatchArea + i];
        const float neighbors = transform_.neighbor_mean(band_, i);
        logit = lesser(weights.added_to(logit, {band_[i], neighbors, energy(0, i), sum_neighbors[i], differences[i]}),
                       strength.cap(band_[i], neighbors));
      }
    }
  }

  void shrink(const Group& group, int row) {
    const LearnedStrength strength = strength_;  // The compiler then knows that no store changes it.
    finish_logits(group, row, strength);
    Stack& stack = stacks_[row];
    const auto limit = hn::Set(kFloats, 30);
    for (std::size_t i = 0; i < kGroupValues; i += hn::Lanes(kFloats)) {
      // The gain less one is -1 / (1 + exp(logit)).
      const auto logit = hn::Min(hn::Max(hn::LoadU(kFloats, &batch_.logits[row][i]), hn::Neg(limit)), limit);
      float* values = &stack[i / kPatchArea][i % kPatchArea];
      const auto divisor = hn::MulAdd(hn::Exp(kFloats, logit), hn::Set(kFloats, strength.odds), hn::Set(kFloats, 1));
      const auto most = hn::Div(hn::Set(kFloats, strength.limit / inverse_deviations_[row][i / kPatchArea]),
                                hn::LoadU(kFloats, &inverse_spectrum_[i % kPatchArea]));
      const auto removed = hn::Min(hn::Max(hn::Div(hn::Load(kFloats, values), divisor), hn::Neg(most)), most);
      hn::Store(hn::Mul(removed, hn::Set(kFloats, -strength.share)), kFloats, values);
    }
    Across<int> weights;
    for (int k = 0; k < kGroupSize; ++k)
      weights[k] = learned_weight(1 / (1 + std::exp(-batch_.logits[row][kGroupValues + k])));
    transform_.scatter(group, stack, weights);
  }

  const FilterJob& job_;
  const FilterJob::Target& target_;
  const GroupTransform& transform_;
  LearnedStrength strength_;
  float variance_;
  Patch inverse_spectrum_;                    ///< As standard deviations.
  Across<float> inverse_deviations_[kBatch];  ///< Of each band, at the spectrum's mean.
  PaddedBand band_;
  Stack stacks_[kBatch];
  NetworkBatch batch_;
};

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
