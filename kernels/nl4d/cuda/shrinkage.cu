#include "kernels/nl4d/shrinkage.hpp"

#include <numbers>

#include "kernels/nl4d/cuda/geometry.hpp"
#include "kernels/nl4d/cuda/group_warp.cuh"

namespace avdenoise::cuda::shrinkage {

constexpr int kTileGroups = 8;
/// As many blocks as the shared memory holds share out the registers: one on Turing, and two on a later GeForce.
#if __CUDA_ARCH__ < 800
constexpr int kBlocksAtOnce = 1;
#elif __CUDA_ARCH__ == 800 || (__CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200)
constexpr int kBlocksAtOnce = 3;
#else
constexpr int kBlocksAtOnce = 2;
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

/// `kCount` successive panels of a layer, which share each load of the inputs. If it `waits` for the whole block to
/// have written those, it asks for its first weights before.
template <int kCount, class Layer, int kValues>
__device__ __forceinline__ std::array<Panel, kCount> apply(const Layer& layer, const Activations<kValues>& inputs,
                                                           int first_panel, int lane, bool waits) {
  std::array<Panel, kCount> results;
  AVD_UNROLL
  for (int i = 0; i < kCount; ++i) {
    results[i].for_pairs(lane, [&](int /*group*/, int output, float& first, float& second) {
      const float2 biases =
          __ldg(reinterpret_cast<const float2*>(&layer.biases[(first_panel + i) * kPanelWidth + output]));
      first = biases.x;
      second = biases.y;
    });
  }
  const auto weights_of = [&](int panel, int k) {
    return reinterpret_cast<const uint4*>(layer.tiles[first_panel + panel][k]) + lane;
  };
  constexpr int kEarly = 4 / kCount;
  // These are plain loads, since the compiler would move those of `__ldg` past the barrier.
  uint4 early[kCount][kEarly];
  AVD_UNROLL
  for (int i = 0; i < kCount * kEarly; ++i) early[i % kCount][i / kCount] = *weights_of(i % kCount, i / kCount);
  if (waits) __syncthreads();
  AVD_UNROLL
  for (int k = 0; k < Layer::kInputs / kTileInputs; k += 2) {
    uint4 weights[kCount][2];
    AVD_UNROLL
    for (int i = 0; i < 2 * kCount; ++i) {
      weights[i / 2][i % 2] = k < kEarly ? early[i / 2][k + i % 2] : __ldg(weights_of(i / 2, k + i % 2));
    }
    AVD_UNROLL
    for (int tile = 0; tile < kGroupsPerBlock / kTileGroups; ++tile) {
      const uint4 values = inputs.load(tile * kTileGroups, k * kTileInputs, lane);
      AVD_UNROLL
      for (int i = 0; i < kCount; ++i) {
        multiply_add(results[i].sums[tile], weights[i][0], {values.x, values.y});
        multiply_add(results[i].sums[tile], weights[i][1], {values.z, values.w});
      }
    }
  }
  return results;
}

/// Replaces the inputs in `values` by the logits. For the whole block; each warp computes its own panels.
__device__ __forceinline__ void run_network(const ShrinkageNetwork& network, Activations<kNetworkInputs>& values,
                                            Activations<kHiddenUnits>& hidden) {
  const int warp = warp_in_block();
  const int lane = threadIdx.x % kWarpSize;
  Panel first = apply<1>(network.input, values, warp, lane, true)[0];
  first.for_pairs(lane, [](int, int, float& a, float& b) { a = fmaxf(a, 0), b = fmaxf(b, 0); });
  first.store(hidden, warp, lane);
  Panel second = apply<1>(network.residual, hidden, warp, lane, true)[0];
  second.for_pairs(lane, [&](int group, int output, float& a, float& b) {
    const float2 before = unpack_halves(hidden.rows[group][(warp * kPanelWidth + output) / 2]);
    a = fmaxf(a, 0) + before.x;
    b = fmaxf(b, 0) + before.y;
  });
  __syncthreads();
  second.store(hidden, warp, lane);
  constexpr int kPanelsAtOnce = 2;
  AVD_NO_UNROLL
  for (int panel = kPanelsAtOnce * warp; panel < kGroupValues / kPanelWidth; panel += kPanelsAtOnce * kWarps) {
    auto panels = apply<kPanelsAtOnce>(network.output, hidden, panel, lane, panel == kPanelsAtOnce * warp);
    AVD_UNROLL
    for (int i = 0; i < kPanelsAtOnce; ++i) panels[i].store(values, panel + i, lane);
  }
  constexpr int kWeightsPanel = kGroupValues / kPanelWidth;
  if (warp == 0) apply<1>(network.output, hidden, kWeightsPanel, lane, false)[0].store(values, kWeightsPanel, lane);
  __syncthreads();
}

/// A lane's coefficients of a group over their standard deviations, which it keeps while the network runs.
using Ratios = Across<__half2>;

/// log(1 + c^2 / 2) - `center`. The squares need single precision.
__device__ __forceinline__ __half2 log_energies(__half2 ratios, float center) {
  constexpr float kLog2 = std::numbers::ln2_v<float>;
  const auto of = [&](float ratio) { return __log2f(2 + square(ratio)); };
  return __hfma2(__floats2half2_rn(of(__low2float(ratios)), of(__high2float(ratios))), twice(kLog2),
                 twice(-kLog2 - center));
}

/// Writes the lane's share of its group's context to `row`. `variance` is that of its band, at the spectrum's mean.
__device__ __forceinline__ void write_context(const FilterJob::Target& target, const GroupWarp& warp, float variance,
                                              std::uint32_t* row) {
  AVD_UNROLL
  for (int first = 0; first < kContextValues; first += kGroupSize) {
    const int index = first + warp.own_place();
    reinterpret_cast<__half*>(row)[kGroupValues + index] = __float2half(
        context_value(index, variance, warp.own_member(), target.reference, *target.noise, target.plane > 0));
  }
}

/// Transforms a group, and writes its energies to `row`. The bands' inverse deviations have been posted.
__device__ __forceinline__ Ratios describe(const GroupWarp& warp, int group, float2 inverse_spectrum,
                                           std::uint32_t* row) {
  const Coefficients values = warp.analyze(group);
  const Across<std::uint32_t> inverses = warp.posted(group);
  Ratios ratios;
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    const float inverse = __uint_as_float(inverses[band]);
    ratios[band] = within(__floats2half2_rn(values.even[band] * inverse * inverse_spectrum.x,
                                            values.odd[band] * inverse * inverse_spectrum.y),
                          twice(kLargestCoefficient));
    row[band * kWarpSize + warp.lane()] = word_of(log_energies(ratios[band], kEnergyCenter));
  }
  return ratios;
}

using PairedWeights = Across<LocalWeightsOf<__half2>>;
static_assert(sizeof(FilterJob) + sizeof(PairedWeights) <= 4096, "CUDA 12.0 takes no larger parameters");

/// Applies the gains that the logits in `row` and the local terms give, and scatters the group. Each band's deviation
/// and each member's weight have been posted as a pair. `deviations` are the spectrum's, times the share to remove.
__device__ __forceinline__ void shrink(const GroupWarp& warp, int group, const Ratios& ratios, const std::uint32_t* row,
                                       const PairedWeights& local_weights, const LearnedStrength& strength,
                                       __half2 deviations, float scale) {
  Across<__half2> energies;
  __half2 differences = twice(0);
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    energies[band] = log_energies(ratios[band], 0);
    if (band > 0) differences = __hfma2(energies[band], twice(1.F / (kGroupSize - 1)), differences);
  }
  const Across<__half2> neighbors = neighbor_means(energies, warp.lane());
  const Across<std::uint32_t> posted = warp.posted(group);
  Across<__half2> corrections;
  Across<float> weights;
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; ++band) {
    const __half2 logits =
        local_weights[band].added_to(pair_of(row[band * kWarpSize + warp.lane()]),
                                     {energies[band], neighbors[band], energies[0], neighbors[0], differences});
    const __half2 capped = __hmin2(logits, strength.cap(energies[band], neighbors[band], twice));
    // The gain less one is -1 / (1 + exp(logit)).
    const auto part = [&](float ratio, float logit) { return __fdividef(-ratio, 1 + __expf(logit) * strength.odds); };
    const __half2 changes = __floats2half2_rn(part(__low2float(ratios[band]), __low2float(capped)),
                                              part(__high2float(ratios[band]), __high2float(capped)));
    corrections[band] = within(changes, twice(strength.limit)) * deviations * __low2half2(pair_of(posted[band]));
    weights[band] = __high2float(pair_of(posted[band])) * scale;
  }
  warp.scatter(group, corrections, weights);
}

struct SharedMemory {
  Activations<kNetworkInputs> values;
  union {
    LightNotes lights[kWarps];  ///< Until the network starts.
    Activations<kHiddenUnits> hidden;
  };
  MemberNotes notes[kWarps];
};
static_assert(sizeof(SharedMemory) == kSharedBytes);

/// Each warp transforms four groups, the block runs the network on all 32 at once, and
/// each warp finishes its own. The weights come through the caches, once a block.
AVD_KERNEL(kWarps * kWarpSize, kBlocksAtOnce) shrink_groups(const __grid_constant__ FilterJob job, const __grid_constant__ PairedWeights local_weights) {
  extern __shared__ SharedMemory shared[];
  SharedMemory& memory = shared[0];
  const BlockShare share(job, kGroupsPerBlock);
  const FilterJob::Target& target = job.targets[share.target];
  if (share.first_group >= target.group_count) return;
  const int number = warp_in_block();
  const GroupWarp warp(job, target, share.first_group + number * kGroupsPerWarp, memory.notes[number],
                       memory.lights[number]);
  const auto rows = memory.values.rows + number * kGroupsPerWarp;

  const float variance = warp.own_band_factor() * square(target.noise->sigma_8bit);
  const float inverse = sqrtf(safe_reciprocal(variance));
  write_context(target, warp, variance, rows[warp.own_group()]);
  warp.post(__float_as_uint(inverse));
  const float2 inverse_spectrum{rsqrtf(warp.spectrum().x), rsqrtf(warp.spectrum().y)};
  // Unrolled, these loops would overflow the instruction cache. The ratios wait in local memory, which leaves registers
  // for more blocks.
  struct alignas(16) Kept {
    Ratios ratios;
  } kept[kGroupsPerWarp];
  AVD_NO_UNROLL
  for (int group = 0; group < kGroupsPerWarp; ++group) {
    kept[group].ratios = describe(warp, group, inverse_spectrum, rows[group]);
  }

  run_network(*job.network, memory.values, memory.hidden);

  const float logit =
      __half2float(reinterpret_cast<const __half*>(rows[warp.own_group()])[kGroupValues + warp.own_place()]);
  const int weight = learned_weight(__fdividef(1, 1 + __expf(-logit)));
  warp.add_own_weight(weight);
  warp.post(pack_halves({variance * inverse, static_cast<float>(weight)}));
  const LearnedStrength strength(target.strength, *target.noise);
  const __half2 deviations =
      __floats2half2_rn(sqrtf(warp.spectrum().x) * strength.share, sqrtf(warp.spectrum().y) * strength.share);
  AVD_NO_UNROLL
  for (int group = 0; group < warp.count(); ++group) {
    const Ratios ratios = kept[group].ratios;
    shrink(warp, group, ratios, rows[group], local_weights, strength, deviations, static_cast<float>(job.scale));
  }
}

}  // namespace avdenoise::cuda::shrinkage
