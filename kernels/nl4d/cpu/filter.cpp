#include "kernels/nl4d/filter.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "kernels/device/cpu/run.hpp"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS AVD_UNFIT_TARGETS

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nl4d/cpu/filter.cpp"
#include <hwy/foreach_target.h>

#include "kernels/nl4d/cpu/group_transform-inl.hpp"
#include "kernels/nl4d/cpu/shrinkage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

HWY_FLATTEN void threshold_range(const FilterJob& job, const FilterJob::Target& target, BandLocks& locks, int first,
                                 int end) {
  const GroupTransform transform(job, target, locks);
  const NoiseModel& noise = *target.noise;
  Patch inverse_variances;
  for (int i = 0; i < kPatchArea; ++i) {
    inverse_variances[i] = safe_reciprocal(square(noise.sigma_8bit * target.strength) * noise.spectrum[i]);
  }
  PaddedBand energies;
  for (int index = first; index < end; ++index) {
    const Group& group = target.groups[index];
    Stack stack;
    transform.analyze(group, stack);
    const Across<float> bands = band_factors(target, group);
    Patch kept{};
    for (int band = 0; band < kGroupSize; ++band) {
      if (index + 1 < end) transform.prefetch_samples(target.groups[index + 1].members[band]);
      transform.prefetch_sums(group.members[band]);
      const float scale = safe_reciprocal(bands[band]);
      for (int i = 0; i < kPatchArea; ++i) energies[i] = square(stack[band][i]) * inverse_variances[i] * scale;
      for (int i = 0; i < kPatchArea; ++i) {
        const float keep = passes_threshold(band, energies[i], transform.neighbor_mean(energies, i)) ? 1.F : 0.F;
        stack[band][i] *= keep - 1;
        kept[i] += keep;
      }
    }
    std::array<float, kPatchSide> columns{};
    for (int y = 0; y < kPatchArea; y += kPatchSide) {
      for (int x = 0; x < kPatchSide; ++x) columns[x] += kept[y + x] * noise.spectrum[y + x];
    }
    Across<int> weights;
    weights.fill(threshold_weight(std::accumulate(columns.begin(), columns.end(), 0.F)));
    transform.scatter(group, stack, weights);
  }
}

HWY_FLATTEN void learned_range(const FilterJob& job, const FilterJob::Target& target, BandLocks& locks, int first,
                               int end) {
  const GroupTransform transform(job, target, locks);
  LearnedShrinkage shrinkage(job, target, transform);
  for (int index = first; index < end; index += kBatch) {
    shrinkage.run(target.groups + index, lesser(kBatch, end - index));
  }
}

void filter(const FilterJob& job, ThreadPool& pool) {
  BandLocks locks;
  const auto filter_range = job.network == nullptr ? threshold_range : learned_range;
  constexpr int kRun = 10 * kBatch;
  pool.for_ranges(job.most_groups(), kBatch, [&](int first, int end) {
    for (int start = first; start < end; start += kRun) {
      for (const FilterJob::Target& target : std::span(job.targets).first(job.target_count)) {
        filter_range(job, target, locks, start, std::min({start + kRun, end, target.group_count}));
      }
    }
  });
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(FilterJob, filter);
}  // namespace avdenoise::cpu
#endif
