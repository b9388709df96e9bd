#pragma once

#include <cuda_fp16.h>

#include "kernels/common/filter.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/tensor_core.cuh"

namespace avdenoise::cuda {

/// Through a shuffle, from which the compiler learns that all lanes have the same number and branch alike on it.
__device__ __forceinline__ int warp_in_block() { return __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0); }

/// left x transpose(right).
__device__ __forceinline__ float2 multiply(std::uint32_t left, std::uint32_t right) {
  float4 product{};
  multiply_add(product, left, 0, right);
  return {product.x, product.y};
}

/// The DCT matrices in half precision, in shared memory.
struct PackedBases {
  using Table = std::uint32_t[kPhases][kWarpSize];

  Table by_frequency;
  Table by_position;

  /// For all threads of the block, which must then synchronise.
  __device__ void load(const Bases& bases) {
    for (int i = threadIdx.x; i < 2 * kPhases * kWarpSize; i += blockDim.x) {
      reinterpret_cast<std::uint32_t*>(this)[i] = pack_halves(reinterpret_cast<const float2*>(&bases)[i]);
    }
  }
};

/// A lane's share of a group: frequencies 2 x lane and the next, in every band.
struct Coefficients {
  Across<float> even;
  Across<float> odd;
};

static_assert(sizeof(FilterJob) <= 4096, "CUDA 12.0 takes no larger parameters");

/// Blocks take `groups_per_block` groups each, from each target in turn. Past a shorter target's end, they have none.
struct BlockShare {
  int target;
  int first_group;

  __device__ BlockShare(const FilterJob& job, int groups_per_block)
      : target(blockIdx.x % job.target_count), first_group(blockIdx.x / job.target_count * groups_per_block) {}

  static unsigned block_count(const FilterJob& job, int groups_per_block) {
    return job.target_count * divide_up(job.most_groups(), groups_per_block);
  }
};

/// What one warp does to the groups of one plane. Every call is made by all its lanes.
///
/// Samples enter the tensor cores less a nearby one, in half precision. That is exact up to 11 bits. Beyond, the
/// rounding reaches the output only through the part that is removed.
class GroupWarp {
 public:
  __device__ GroupWarp(const FilterJob& job, const FilterJob::Target& target, const PackedBases& bases)
      : job_(job),
        target_(target),
        bases_(bases),
        lane_(threadIdx.x % kWarpSize),
        // Patches are held transposed, so that each access by the warp covers four whole rows.
        lane_offset_(lane_ % 4 * 2 * target.extent.stride + lane_ / 4) {}

  [[nodiscard]] __device__ int lane() const { return lane_; }

  /// Each lane keeps the member that its number names, modulo the group's size.
  [[nodiscard]] __device__ __forceinline__ Member own_member(int group) const {
    return target_.groups[group].members[lane_ % kGroupSize];
  }

  /// The noise's spectrum and variance at the lane's two frequencies.
  [[nodiscard]] __device__ __forceinline__ float2 spectrum() const {
    return {target_.noise->spectrum[2 * lane_], target_.noise->spectrum[2 * lane_ + 1]};
  }
  [[nodiscard]] __device__ __forceinline__ float2 frequency_variances() const {
    const float variance = square(target_.noise->sigma_8bit * target_.strength);
    return {variance * spectrum().x, variance * spectrum().y};
  }

  /// The factor on that for each band.
  [[nodiscard]] __device__ __forceinline__ Across<float> band_factors(const Member& own) const {
    const float variance = stacked_variance(target_, own);
    Across<float> variances;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) variances[k] = __shfl_sync(kWholeWarp, variance, k);
    const int stand_ins = __popc(__ballot_sync(kWholeWarp, own.frame == target_.reference) & 0xFF) - 1;
    return band_variances(variances, target_.noise->temporal_correlation, stand_ins);
  }

  /// The group's coefficients in levels, with the one for its mean set to zero: that one is never changed.
  [[nodiscard]] __device__ __forceinline__ Coefficients analyze(const Member& own) const {
    const Sample* own_samples = target_.frames[own.frame].samples + offset_of(own);
    int upper[kGroupSize];
    int lower[kGroupSize];
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) {
      const Sample* samples = from_member(own_samples, k) + lane_offset_;
      upper[k] = __ldg(samples);
      lower[k] = __ldg(samples + target_.extent.stride);
    }
    const auto levels = [](int sample) { return static_cast<float>(sample) * (1.F / kSamplesPerLevel); };
    const float origin = levels(__shfl_sync(kWholeWarp, upper[0], kWarpSize / 2 + 2));
    Coefficients result;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) {
      const auto [across, down] = bases_of(bases_.by_frequency, own, k);
      const float2 columns = multiply(down, pack_halves({levels(upper[k]) - origin, levels(lower[k]) - origin}));
      const float2 both = multiply(pack_halves(columns), across);
      result.even[k] = both.x;
      result.odd[k] = both.y;
    }
    if (__any_sync(kWholeWarp, own.is_relit())) {
      const Exposure exposure = target_.exposure_of(own);
      scale(result, exposure.gain);
      const float own_change = mean_coefficient_change(exposure, origin);
      AVD_UNROLL
      for (int k = 0; k < kGroupSize; ++k) {
        const float change = __shfl_sync(kWholeWarp, own_change, k);
        if (lane_ == 0) result.even[k] += change;
      }
    }
    result = {haar(result.even), haar(result.odd)};
    if (lane_ == 0) result.even[0] = 0;
    return result;
  }

  /// The mean of each frequency's neighbours, given the lane's two values of a band.
  [[nodiscard]] __device__ __forceinline__ float2 neighbor_means(float2 own) const {
    const auto from = [&](float value, int distance, bool exists) {
      const float other = __shfl_sync(kWholeWarp, value, lane_ + distance);
      return exists ? other : 0;
    };
    const bool has_above = lane_ >= 4;
    const bool has_below = lane_ < kWarpSize - 4;
    const float even = from(own.x, -4, has_above) + from(own.x, 4, has_below) + from(own.y, -1, lane_ % 4 > 0) + own.y;
    const float odd = from(own.y, -4, has_above) + from(own.y, 4, has_below) + from(own.x, 1, lane_ % 4 < 3) + own.x;
    return {even * neighbor_share(2 * lane_), odd * neighbor_share(2 * lane_ + 1)};
  }

  /// Adds the patches that `corrections` make to the members' frames. `own_weight` is that of the lane's member.
  __device__ __forceinline__ void scatter(const Member& own, const Coefficients& corrections, int own_weight) const {
    const Accumulator& accumulator = target_.frames[own.frame].accumulator;
    std::uint32_t* own_sums = accumulator.sums + offset_of(own);
    const unsigned written = __ballot_sync(kWholeWarp, accumulator.sums != nullptr);
    if (lane_ < kGroupSize && accumulator.sums != nullptr) add_weight(accumulator, own, own_weight);

    const int column_window = window_tap(lane_ / 4) * job_.scale;
    const auto upper_window = static_cast<float>(column_window * window_tap(lane_ % 4 * 2));
    const auto lower_window = static_cast<float>(column_window * window_tap(lane_ % 4 * 2 + 1));
    Coefficients members{inverse_haar(corrections.even), inverse_haar(corrections.odd)};
    if (__any_sync(kWholeWarp, own.is_relit())) scale(members, 1 / target_.exposure_of(own).gain);
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) {
      const auto [across, down] = bases_of(bases_.by_position, own, k);
      const float2 rows = multiply(across, pack_halves({members.even[k], members.odd[k]}));
      const float2 patch = multiply(pack_halves(rows), down);
      const float weight = __shfl_sync(kWholeWarp, static_cast<float>(own_weight), k);
      std::uint32_t* sums = from_member(own_sums, k) + lane_offset_;
      const auto amount = [weight](float correction, float window) {
        return __float2int_rn(fminf(fmaxf(correction, -kMaxCorrection), kMaxCorrection) * (window * weight));
      };
      if ((written >> k & 1) != 0) {
        add(sums, amount(patch.x, upper_window));
        add(sums + target_.extent.stride, amount(patch.y, lower_window));
      }
    }
  }

 private:
  [[nodiscard]] __device__ int offset_of(const Member& member) const {
    return member.y * target_.extent.stride + member.x;
  }

  /// Atomics work on whole words, each of which holds two weights. The stride is even.
  __device__ __forceinline__ void add_weight(const Accumulator& accumulator, const Member& member, int weight) const {
    add(reinterpret_cast<std::uint32_t*>(accumulator.weights) + (offset_of(member) >> 1),
        weight << (member.x & 1) * 16);
    add(accumulator.total(target_.extent, member.x / kPatchSide, member.y / kPatchSide), weight);
  }

  /// Multiplies each member's coefficients by the factor that the lanes which keep that member give.
  static __device__ __forceinline__ void scale(Coefficients& members, float own_factor) {
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) {
      const float factor = __shfl_sync(kWholeWarp, own_factor, k);
      members.even[k] *= factor;
      members.odd[k] *= factor;
    }
  }

  /// The lane's parts of a member's matrices across and down. Both offsets, in bytes, are worked out in one word.
  [[nodiscard]] __device__ __forceinline__ uint2 bases_of(const PackedBases::Table& table, const Member& own,
                                                          int member) const {
    const std::uint32_t own_rows = (own.phase_x() | own.phase_y() << 16) * sizeof(table[0]);
    const std::uint32_t offsets = __shfl_sync(kWholeWarp, own_rows, member);
    const auto* words = reinterpret_cast<const char*>(&table[0][lane_]);
    return {*reinterpret_cast<const std::uint32_t*>(words + (offsets & 0xFFFF)),
            *reinterpret_cast<const std::uint32_t*>(words + (offsets >> 16))};
  }

  template <class T>
  static __device__ __forceinline__ T* from_member(T* own, int member) {
    return reinterpret_cast<T*>(__shfl_sync(kWholeWarp, reinterpret_cast<std::uintptr_t>(own), member));
  }

  /// An atomic addition that says that the address is global, which the compiler cannot see through a shuffle.
  static __device__ __forceinline__ void add(std::uint32_t* address, int amount) {
    asm volatile("red.global.add.u32 [%0], %1;" : : "l"(address), "r"(amount));
  }

  const FilterJob& job_;
  const FilterJob::Target& target_;
  const PackedBases& bases_;
  int lane_;
  int lane_offset_;
};

__device__ __forceinline__ float warp_sum(float value) {
  AVD_UNROLL
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kWholeWarp, value, distance);
  return value;
}

/// The filter stage for a job with a network.
void launch_learned(const FilterJob& job, cudaStream_t stream);

}  // namespace avdenoise::cuda
