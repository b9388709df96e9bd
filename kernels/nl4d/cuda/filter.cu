#include "kernels/device/half.hpp"
#include "kernels/nl4d/filter.hpp"

#include "kernels/nl4d/cuda/geometry.hpp"
#include "kernels/nl4d/cuda/group_warp.cuh"

namespace avdenoise::cuda::filter {

/// The code for RTX 50 would spill with the registers of five blocks.
#if __CUDA_ARCH__ >= 1200
constexpr int kBlocksAtOnce = 4;
#else
constexpr int kBlocksAtOnce = 5;
#endif

/// Energies are held in this unit and cut at 1, which keeps them finite. An energy of 1 lifts its neighbours over the
/// threshold too, so the cut changes nothing.
constexpr float kEnergyUnit = 64;

__device__ __forceinline__ float half_root(float value) { return lesser(sqrtf(value), kLargestHalf); }

/// A warp takes a group from samples to accumulators without leaving its registers.
AVD_KERNEL(kWarps * kWarpSize, kBlocksAtOnce) threshold_groups(const __grid_constant__ FilterJob job) {
  __shared__ MemberNotes notes[kWarps];
  __shared__ LightNotes lights[kWarps];
  const BlockShare share(job, kGroupsPerBlock);
  const FilterJob::Target& target = job.targets[share.target];
  const int first = share.first_group + warp_in_block() * kGroupsPerWarp;
  if (first >= target.group_count) return;
  const GroupWarp warp(job, target, first, notes[warp_in_block()], lights[warp_in_block()]);
  const float2 spectrum = warp.spectrum();
  const __half2 frequency_scales =
      __floats2half2_rn(half_root(safe_reciprocal(spectrum.x)), half_root(safe_reciprocal(spectrum.y)));
  const float inverse_variance = safe_reciprocal(square(target.noise->sigma_8bit * target.strength));
  warp.post(word_of(twice(half_root(inverse_variance * safe_reciprocal(warp.own_band_factor()) / kEnergyUnit))));

  int own_weight = 0;
  AVD_NO_UNROLL
  for (int group = 0; group < warp.count(); ++group) {
    const Coefficients coefficients = warp.analyze(group);
    const Across<std::uint32_t> band_scales = warp.posted(group);
    Across<__half2> values;
    Across<__half2> energies;
    AVD_UNROLL
    for (int band = 0; band < kGroupSize; ++band) {
      values[band] = __floats2half2_rn(-coefficients.even[band], -coefficients.odd[band]);
      const __half2 ratios = values[band] * pair_of(band_scales[band]) * frequency_scales;
      energies[band] = __hmul2_sat(ratios, ratios);
    }
    const Across<__half2> neighbors = neighbor_means(energies, warp.lane());
    __half2 kept = twice(0);
    AVD_UNROLL
    for (int band = 0; band < kGroupSize; ++band) {
      using nl4d_tuning::kOwnEnergyShare;
      const __half2 score = __hfma2(energies[band], twice(kOwnEnergyShare / (1 - kOwnEnergyShare)), neighbors[band]);
      const std::uint32_t keeps = __hgt2_mask(score, twice(threshold_of(band) / (1 - kOwnEnergyShare) / kEnergyUnit));
      values[band] = pair_of(word_of(values[band]) & ~keeps);
      kept += pair_of(word_of(twice(1)) & keeps);
    }
    const int weight = threshold_weight(warp_sum(__low2float(kept) * spectrum.x + __high2float(kept) * spectrum.y));
    if (group == warp.own_group()) own_weight = weight;
    Across<float> weights;
    weights.fill(static_cast<float>(weight * job.scale));
    warp.scatter(group, values, weights);
  }
  warp.add_own_weight(own_weight);
}

}  // namespace avdenoise::cuda::filter
