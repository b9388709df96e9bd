#include "kernels/common/network.hpp"
#include "kernels/cuda/group_warp.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kWarps = kHiddenUnits / kPanelWidth;
constexpr int kGroupsPerWarp = 4;
constexpr int kGroupsPerBlock = kWarps * kGroupsPerWarp;
constexpr int kTileGroups = 8;
/// Turing's shared memory holds one block, which may then have all the registers.
#if __CUDA_ARCH__ >= 800
constexpr int kBlocksAtOnce = 2;
#else
constexpr int kBlocksAtOnce = 1;
#endif

/// A row of half-precision values for each of the block's groups, two to a word. Rows are an odd number of 16 bytes
/// long, so that neither loading a tile nor storing a panel meets a bank twice.
template <int kValues>
struct alignas(16) Activations {
  std::uint32_t rows[kGroupsPerBlock][(kValues / 8 | 1) * 4];

  /// The lane's part of two successive tiles of inputs, for `kTileGroups` groups.
  [[nodiscard]] __device__ __forceinline__ uint4 load(int first_group, int first_input, int lane) const {
    return load_matrices(&rows[first_group + lane % kTileGroups][first_input / 2 + lane / kTileGroups * 4]);
  }
};

/// 16 outputs for the block's groups, as tensor-core results.
struct Panel {
  float4 sums[kGroupsPerBlock / kTileGroups];

  /// Calls `visit(group, output, first, second)` for each pair of successive outputs that the lane holds.
  template <class Visit>
  __device__ __forceinline__ void for_pairs(int lane, Visit visit) {
    AVD_UNROLL
    for (int tile = 0; tile < kGroupsPerBlock / kTileGroups; ++tile) {
      const int group = tile * kTileGroups + lane % 4 * 2;
      visit(group, lane / 4 * 2, sums[tile].x, sums[tile].z);
      visit(group + 1, lane / 4 * 2, sums[tile].y, sums[tile].w);
    }
  }

  template <int kValues>
  __device__ __forceinline__ void store(Activations<kValues>& to, int panel, int lane) {
    for_pairs(lane, [&](int group, int output, float first, float second) {
      to.rows[group][(panel * kPanelWidth + output) / 2] = pack_halves({first, second});
    });
  }
};

/// One panel of a layer.
template <class Layer, int kValues>
__device__ __forceinline__ Panel apply(const Layer& layer, const Activations<kValues>& inputs, int panel, int lane) {
  Panel result;
  result.for_pairs(lane, [&](int /*group*/, int output, float& first, float& second) {
    const float2 biases = __ldg(reinterpret_cast<const float2*>(&layer.biases[panel * kPanelWidth + output]));
    first = biases.x;
    second = biases.y;
  });
  AVD_UNROLL
  for (int k = 0; k < Layer::kInputs / kTileInputs; k += 2) {
    const uint4 earlier = __ldg(reinterpret_cast<const uint4*>(layer.tiles[panel][k]) + lane);
    const uint4 later = __ldg(reinterpret_cast<const uint4*>(layer.tiles[panel][k + 1]) + lane);
    AVD_UNROLL
    for (int tile = 0; tile < kGroupsPerBlock / kTileGroups; ++tile) {
      const uint4 values = inputs.load(tile * kTileGroups, k * kTileInputs, lane);
      multiply_add(result.sums[tile], earlier, {values.x, values.y});
      multiply_add(result.sums[tile], later, {values.z, values.w});
    }
  }
  return result;
}

/// Replaces the inputs in `values` by the logits. For the whole block; each warp computes its own panels.
__device__ __forceinline__ void run_network(const Network& network, Activations<kNetworkInputs>& values,
                                            Activations<kHiddenUnits>& hidden) {
  const int warp = warp_in_block();
  const int lane = threadIdx.x % kWarpSize;
  __syncthreads();
  Panel first = apply(network.input, values, warp, lane);
  first.for_pairs(lane, [](int, int, float& a, float& b) { a = fmaxf(a, 0), b = fmaxf(b, 0); });
  first.store(hidden, warp, lane);
  __syncthreads();
  Panel second = apply(network.residual, hidden, warp, lane);
  second.for_pairs(lane, [&](int group, int output, float& a, float& b) {
    const float2 before = unpack_halves(hidden.rows[group][(warp * kPanelWidth + output) / 2]);
    a = fmaxf(a, 0) + before.x;
    b = fmaxf(b, 0) + before.y;
  });
  __syncthreads();
  second.store(hidden, warp, lane);
  __syncthreads();
#pragma unroll 2
  for (int panel = warp; panel < kNetworkOutputs / kPanelWidth; panel += kWarps) {
    apply(network.output, hidden, panel, lane).store(values, panel, lane);
  }
  __syncthreads();
}

/// What a lane keeps of a group while the network runs.
struct Held {
  Member own;
  float own_band_deviation;      ///< Of the band that the lane's number names, modulo 8, at the spectrum's mean.
  Across<std::uint32_t> ratios;  ///< Coefficients over their standard deviations, packed.
};

__device__ __forceinline__ float2 log_energy(float2 ratio) {
  return {__logf(1 + 0.5F * square(ratio.x)), __logf(1 + 0.5F * square(ratio.y))};
}

/// Transforms a group, and writes the network's inputs to `row`.
__device__ __forceinline__ Held describe(const FilterJob::Target& target, const GroupWarp& warp, const Member& own,
                                         std::uint32_t* row) {
  const int lane = warp.lane();
  const Coefficients values = warp.analyze(own);
  const Across<float> bands = warp.band_factors(own);
  float variance = 0;
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) variance = band == lane % kGroupSize ? bands[band] : variance;
  variance *= square(target.noise->sigma_8bit);
  const float inverse = sqrtf(safe_reciprocal(variance));
  const float2 inverse_spectrum{rsqrtf(warp.spectrum().x), rsqrtf(warp.spectrum().y)};

  Held held{own, variance * inverse};
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    const float scale = __shfl_sync(kWholeWarp, inverse, band);
    const auto limited = [](float ratio) { return fminf(fmaxf(ratio, -kLargestCoefficient), kLargestCoefficient); };
    const float2 ratio{limited(values.even[band] * scale * inverse_spectrum.x),
                       limited(values.odd[band] * scale * inverse_spectrum.y)};
    const float2 energy = log_energy(ratio);
    held.ratios[band] = pack_halves(ratio);
    row[band * kWarpSize + lane] = pack_halves({energy.x - kEnergyCenter, energy.y - kEnergyCenter});
  }
  reinterpret_cast<__half*>(row)[kGroupValues + lane] = __float2half(
      context_value(lane, target.magnifier.shown(variance), own, target.reference, *target.noise, target.plane > 0));
  return held;
}

/// Applies the gains that the logits in `row` and the local terms give, and scatters the group.
__device__ __forceinline__ void shrink(const FilterJob& job, const FilterJob::Target& target, const GroupWarp& warp,
                                       const Held& held, const std::uint32_t* row) {
  const int lane = warp.lane();
  Across<float2> energies;
  float2 differences{};
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    energies[band] = log_energy(unpack_halves(held.ratios[band]));
    if (band == 0) continue;
    differences.x += energies[band].x * (1.F / (kGroupSize - 1));
    differences.y += energies[band].y * (1.F / (kGroupSize - 1));
  }
  const LearnedStrength strength(target.strength, *target.noise);
  const float2 deviations{sqrtf(warp.spectrum().x) * strength.share, sqrtf(warp.spectrum().y) * strength.share};
  const float2 sum_neighbors = warp.neighbor_means(energies[0]);
  Coefficients corrections;
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    const LocalWeights& weights = job.local_weights[band];
    const float2 logits = unpack_halves(row[band * kWarpSize + lane]);
    const float2 ratios = unpack_halves(held.ratios[band]);
    const float2 neighbors = band == 0 ? sum_neighbors : warp.neighbor_means(energies[band]);
    const float deviation = __shfl_sync(kWholeWarp, held.own_band_deviation, band);
    const auto correction = [&](float float2::* part) {
      const float logit = logits.*part + weights.own * energies[band].*part + weights.neighbors * neighbors.*part +
                          weights.sum_band * energies[0].*part + weights.sum_band_neighbors * sum_neighbors.*part +
                          weights.differences * differences.*part;
      const float capped = strength.capped(logit, energies[band].*part, neighbors.*part);
      // The gain less one is -1 / (1 + exp(logit)).
      const float removed = __fdividef(ratios.*part, 1 + __expf(capped) * strength.odds);
      return -fminf(fmaxf(removed, -strength.limit), strength.limit) * deviation * deviations.*part;
    };
    corrections.even[band] = correction(&float2::x);
    corrections.odd[band] = correction(&float2::y);
  }
  const float logit = __half2float(reinterpret_cast<const __half*>(row)[kGroupValues + lane % kGroupSize]);
  warp.scatter(held.own, corrections, learned_weight(__fdividef(1, 1 + __expf(-logit))));
}

/// Each warp transforms four groups and holds them in registers, the block runs the network on all 32 at once, and
/// each warp finishes its own. The weights come through the caches, once a block.
__global__ void __launch_bounds__(kWarps* kWarpSize, kBlocksAtOnce)
    shrink_groups(const __grid_constant__ FilterJob job) {
  __shared__ PackedBases bases;
  __shared__ Activations<kNetworkInputs> values;
  __shared__ Activations<kHiddenUnits> hidden;
  const BlockShare share(job, kGroupsPerBlock);
  const FilterJob::Target& target = job.targets[share.target];
  if (share.first_group >= target.group_count) return;
  const GroupWarp warp(job, target, bases);
  const int first_row = warp_in_block() * kGroupsPerWarp;
  const int first = share.first_group + first_row;

  // Rows past the target's last group repeat it, and are not scattered.
  Held held[kGroupsPerWarp];
  AVD_UNROLL
  for (int i = 0; i < kGroupsPerWarp; ++i) held[i].own = warp.own_member(lesser(first + i, target.group_count - 1));
  bases.load(*job.bases);
  __syncthreads();
  // Unrolled, these loops would overflow the instruction cache. Registers cannot be indexed, so the groups rotate.
  const auto rotate = [&](const Held& last) {
    AVD_UNROLL
    for (int i = 1; i < kGroupsPerWarp; ++i) held[i - 1] = held[i];
    held[kGroupsPerWarp - 1] = last;
  };
  AVD_NO_UNROLL
  for (int i = 0; i < kGroupsPerWarp; ++i) rotate(describe(target, warp, held[0].own, values.rows[first_row + i]));
  run_network(*job.network, values, hidden);
  AVD_NO_UNROLL
  for (int i = 0; i < lesser(kGroupsPerWarp, target.group_count - first); ++i) {
    shrink(job, target, warp, held[0], values.rows[first_row + i]);
    rotate({});
  }
}

}  // namespace

void launch_learned(const FilterJob& job, cudaStream_t stream) {
  shrink_groups<<<BlockShare::block_count(job, kGroupsPerBlock), kWarps * kWarpSize, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
