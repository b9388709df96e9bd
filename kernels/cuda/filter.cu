#include "kernels/common/filter.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/group_warp.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kGroupsPerBlock = 4 * kWarps;

/// A warp takes a group from samples to accumulators without leaving its registers.
__global__ void __launch_bounds__(kWarps* kWarpSize, 8) threshold_groups(const __grid_constant__ FilterJob job) {
  __shared__ PackedBases bases;
  bases.load(*job.bases);
  __syncthreads();

  const BlockShare share(job, kGroupsPerBlock);
  const FilterJob::Target& target = job.targets[share.target];
  const GroupWarp warp(job, target, bases);
  const float2 spectrum = warp.spectrum();
  const float2 variances = warp.frequency_variances();
  const float2 inverse{safe_reciprocal(variances.x), safe_reciprocal(variances.y)};
  const int end = lesser(share.first_group + kGroupsPerBlock, target.group_count);
  for (int group = share.first_group + warp_in_block(); group < end; group += kWarps) {
    const Member own = warp.own_member(group);
    Coefficients values = warp.analyze(own);
    const Across<float> bands = warp.band_factors(own);
    float2 kept{};
    AVD_UNROLL
    for (int band = 0; band < kGroupSize; ++band) {
      const float scale = safe_reciprocal(bands[band]);
      const float2 energy{square(values.even[band]) * inverse.x * scale, square(values.odd[band]) * inverse.y * scale};
      const float2 neighbors = warp.neighbor_means(energy);
      const auto shrink = [](float& value, float& count, bool is_kept) {
        value = is_kept ? 0 : -value;
        count += is_kept ? 1 : 0;
      };
      shrink(values.even[band], kept.x, passes_threshold(band, energy.x, neighbors.x));
      shrink(values.odd[band], kept.y, passes_threshold(band, energy.y, neighbors.y));
    }
    warp.scatter(own, values, threshold_weight(warp_sum(kept.x * spectrum.x + kept.y * spectrum.y)));
  }
}

}  // namespace

void launch(const FilterJob& job, cudaStream_t stream) {
  if (job.network != nullptr) return launch_learned(job, stream);
  threshold_groups<<<BlockShare::block_count(job, kGroupsPerBlock), kWarps * kWarpSize, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
