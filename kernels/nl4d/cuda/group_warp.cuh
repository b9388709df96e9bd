#pragma once

#include "kernels/device/cuda/grid.cuh"
#include "kernels/device/cuda/tensor_core.cuh"
#include "kernels/nl4d/cuda/geometry.hpp"

namespace avdenoise::cuda {

/// A lane's share of a group: frequencies 2 x lane and the next, in every band.
struct Coefficients {
  Across<float> even;
  Across<float> odd;
};

/// Blocks take `groups_per_block` groups each, from each target in turn. Past a shorter target's end, they have none.
struct BlockShare {
  int target;
  int first_group;

  __device__ BlockShare(const FilterJob& job, int groups_per_block)
      : target(blockIdx.x % job.target_count), first_group(blockIdx.x / job.target_count * groups_per_block) {}
};

/// What each lane has worked out about its own member, in shared memory, where the whole warp reads it.
struct alignas(16) MemberNotes {
  template <class T>
  using Table = std::array<Across<T>, kGroupsPerWarp>;

  Table<const Sample*> samples;
  Table<std::uint32_t*> sums;
  /// From the lowest bit: a byte for the number of the matrices for the member's phases, a bit for each of its columns
  /// whose sums lie apart from those of the first, and the inverse of its gain in half precision.
  Table<std::uint32_t> traits;
  Table<std::uint32_t> posted;
};

/// The same for relighting. It is apart because only `GroupWarp::analyze` reads it.
struct alignas(16) LightNotes {
  MemberNotes::Table<float> gains;
  MemberNotes::Table<float> mean_changes;  ///< What relighting adds to a member's first coefficient.
};

/// What one warp does to `kGroupsPerWarp` successive groups of a plane. Every call is made by all its lanes. Lane
/// 8g + k works out what concerns only member or band k of group g, and all share the work on each group's patches.
///
/// Samples enter the tensor cores less a nearby one, in half precision. That is exact up to 11 bits. Beyond, the
/// rounding reaches the output only through the part that is removed.
class GroupWarp {
 public:
  /// Groups past the target's last repeat it, and add nothing.
  __device__ GroupWarp(const FilterJob& job, const FilterJob::Target& target, int first_group, MemberNotes& notes,
                       LightNotes& lights)
      : job_(job),
        target_(target),
        notes_(notes),
        lights_(lights),
        lane_(threadIdx.x % kWarpSize),
        count_(lesser(kGroupsPerWarp, target.group_count - first_group)),
        own_(__builtin_bit_cast(uint2,
                                target.groups[first_group + lesser(own_group(), count_ - 1)].members[own_place()])) {
    const Member own = own_member();
    const FilterJob::Frame& frame = target.frames[own.frame];
    relit_lanes_ = __ballot_sync(kWholeWarp, own.is_relit());
    written_lanes_ = __ballot_sync(kWholeWarp, frame.accumulator.sums != nullptr && own_group() < count_);
    const Sample* patch = frame.samples + offset_of(own);
    const Exposure exposure = target.exposure_of(own);
    own_entry(notes.samples) = patch;
    own_entry(notes.sums) = frame.accumulator.sums + place_of_sum(DeviceKind::cuda, target.extent, own.x, own.y);
    own_entry(notes.traits) = (own.phase_y() * kPhases + own.phase_x()) | (0xFF0000U >> own.x % kPatchSide & 0xFF00) |
                              word_of(twice(1 / exposure.gain)) << 16;
    const int middle = own_place() == 0 ? __ldg(patch + (target.extent.stride + 1) * (kPatchSide / 2)) : 0;
    origin_ = in_levels(__shfl_sync(kWholeWarp, middle, 0, kGroupSize));
    own_entry(lights.gains) = exposure.gain;
    own_entry(lights.mean_changes) = mean_coefficient_change(exposure, origin_);
    __syncwarp();
  }

  [[nodiscard]] __device__ int lane() const { return lane_; }
  /// How many of the groups the target has. It may be 0 or less.
  [[nodiscard]] __device__ int count() const { return count_; }
  [[nodiscard]] __device__ int own_group() const { return lane_ / kGroupSize; }
  [[nodiscard]] __device__ int own_place() const { return lane_ % kGroupSize; }
  [[nodiscard]] __device__ Member own_member() const { return __builtin_bit_cast(Member, own_); }

  /// Gives the warp a word for the lane's member or band, in the place of the last one.
  __device__ __forceinline__ void post(std::uint32_t word) const {
    __syncwarp();
    own_entry(notes_.posted) = word;
    __syncwarp();
  }
  [[nodiscard]] __device__ __forceinline__ Across<std::uint32_t> posted(int group) const {
    return notes_.posted[group];
  }

  /// The noise's spectrum at the lane's two frequencies.
  [[nodiscard]] __device__ __forceinline__ float2 spectrum() const {
    return {target_.noise->spectrum[2 * lane_], target_.noise->spectrum[2 * lane_ + 1]};
  }

  /// The variance of the lane's band, relative to the plane's sigma squared.
  [[nodiscard]] __device__ __forceinline__ float own_band_factor() const {
    const Member own = own_member();
    const float variance = stacked_variance(target_, own);
    Across<float> variances;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) variances[k] = __shfl_sync(kWholeWarp, variance, k, kGroupSize);
    const int spatial_matches =
        __popc(bits_of(own_group(), __ballot_sync(kWholeWarp, own.frame == target_.reference))) - 1;
    const Across<float> bands = band_variances(variances, target_.noise->temporal_correlation, spatial_matches);
    const auto of_two = [&](int first) { return (lane_ & 1) == 0 ? float{bands[first]} : float{bands[first + 1]}; };
    const auto of_four = [&](int first) { return (lane_ & 2) == 0 ? of_two(first) : of_two(first + 2); };
    return (lane_ & 4) == 0 ? of_four(0) : of_four(4);
  }

  /// A group's coefficients in levels, with the one for its mean set to zero: that one is never changed.
  [[nodiscard]] __device__ __forceinline__ Coefficients analyze(int group) const {
    const Across<const Sample*> patches = notes_.samples[group];
    Across<int2> samples;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) samples[k] = {own_sample(patches[k], 0), own_sample(patches[k], 1)};
    const Across<uint2> matrices = matrices_of(group, job_.bases->forward_tiles);
    const float origin = __shfl_sync(kWholeWarp, origin_, group * kGroupSize);
    Coefficients result;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) {
      const float2 both =
          sandwich(matrices[k], pack_halves({in_levels(samples[k].x) - origin, in_levels(samples[k].y) - origin}));
      result.even[k] = both.x;
      result.odd[k] = both.y;
    }
    // Relighting the samples instead would be cheaper, but their offset would leak into the other frequencies.
    if (bits_of(group, relit_lanes_) != 0) {
      const Across<float> gains = lights_.gains[group];
      const Across<float> changes = lane_ == 0 ? lights_.mean_changes[group] : Across<float>{};
      AVD_UNROLL
      for (int k = 0; k < kGroupSize; ++k) {
        result.even[k] = result.even[k] * gains[k] + changes[k];
        result.odd[k] *= gains[k];
      }
    }
    result = {haar(result.even), haar(result.odd)};
    if (lane_ == 0) result.even[0] = 0;
    return result;
  }

  /// Adds the patches that `corrections` make to the members' frames. The weights are times the job's scale.
  __device__ __forceinline__ void scatter(int group, const Across<__half2>& corrections,
                                          const Across<float>& weights) const {
    const Across<uint2> matrices = matrices_of(group, job_.bases->inverse_tiles);
    const Across<__half2> members = inverse_haar(corrections, twice);
    const Across<std::uint32_t> traits = notes_.traits[group];
    const Across<std::uint32_t*> sums = notes_.sums[group];
    const int near_place = lane_ % 4 * kPatchSide + lane_ / 4;
    const int far_place = near_place + place_of_sum(DeviceKind::cuda, target_.extent, kPatchSide, 0) - kPatchSide;
    const auto add_member = [&](int k) {
      const float2 patch = sandwich(matrices[k], word_of(members[k] * __high2half2(pair_of(traits[k]))));
      const auto amount = [&](float windowed, int row) {
        const auto limit = static_cast<float>(kMaxCorrection * window_tap(lane_ / 4) * window_tap(row));
        return __float2int_rn(clamped(windowed, -limit, limit) * weights[k]);
      };
      std::uint32_t* upper_sum = sums[k] + ((traits[k] & 0x100 << lane_ / 4) == 0 ? near_place : far_place);
      add(upper_sum, amount(patch.x, lane_ % 4));
      add(upper_sum + kPatchArea / 2, amount(patch.y, lane_ % 4 + kPatchSide / 2));
    };
    // Most groups write all their members. That case has no branch for each member, so that their work can overlap.
    if (const unsigned written = bits_of(group, written_lanes_); written == kWholeGroup) {
      AVD_UNROLL
      for (int k = 0; k < kGroupSize; ++k) add_member(k);
    } else {
      AVD_UNROLL
      for (int k = 0; k < kGroupSize; ++k) {
        if ((written >> k & 1) != 0) add_member(k);
      }
    }
  }

  /// Counts the lane's member in its frame's weights.
  __device__ __forceinline__ void add_own_weight(int weight) const {
    if ((written_lanes_ >> lane_ & 1) == 0) return;
    const Member own = own_member();
    const Accumulator& accumulator = target_.frames[own.frame].accumulator;
    // Atomics work on whole words, each of which holds two weights. The stride is even.
    add(reinterpret_cast<std::uint32_t*>(accumulator.weights) + (offset_of(own) >> 1), weight << (own.x & 1) * 16);
    add(accumulator.total(target_.extent, own.x / kPatchSide, own.y / kPatchSide), weight);
  }

 private:
  static constexpr unsigned kWholeGroup = (1 << kGroupSize) - 1;

  static __device__ __forceinline__ float in_levels(int sample) {
    return static_cast<float>(sample) * (1.F / kSamplesPerLevel);
  }
  [[nodiscard]] __device__ int offset_of(const Member& member) const {
    return member.y * target_.extent.stride + member.x;
  }
  template <class T>
  [[nodiscard]] __device__ T& own_entry(MemberNotes::Table<T>& table) const {
    return table[own_group()][own_place()];
  }
  static __device__ unsigned bits_of(int group, unsigned lanes) { return lanes >> group * kGroupSize & kWholeGroup; }

  /// An atomic addition that says that the address is global, which the compiler cannot see through the notes.
  static __device__ __forceinline__ void add(std::uint32_t* address, int amount) {
    asm volatile("red.global.add.u32 [%0], %1;" : : "l"(address), "r"(amount));
  }

  /// One of the lane's two samples of a patch. Patches are held transposed, so that each access covers four whole rows.
  [[nodiscard]] __device__ __forceinline__ int own_sample(const Sample* patch, int which) const {
    return __ldg(patch + ((lane_ % 4 * 2 + which) * target_.extent.stride + lane_ / 4));
  }

  /// The lane's part of each member's two matrices.
  [[nodiscard]] __device__ __forceinline__ Across<uint2> matrices_of(int group, const Bases::Tiles& tiles) const {
    const Across<std::uint32_t> traits = notes_.traits[group];
    const auto* own_parts = reinterpret_cast<const uint2(*)[kWarpSize]>(&tiles[0][lane_]);
    Across<uint2> matrices;
    AVD_UNROLL
    for (int k = 0; k < kGroupSize; ++k) matrices[k] = __ldg(own_parts[__byte_perm(traits[k], 0, 0x4440)]);
    return matrices;
  }

  /// matrices.x x transpose(middle) x transpose(matrices.y). The tensor cores take 16 rows. Any values will do for
  /// the lower 8, whose results are not used.
  static __device__ __forceinline__ float2 sandwich(uint2 matrices, std::uint32_t middle) {
    uint2 halfway{};
    multiply_add(halfway, matrices.x, matrices.y, middle);
    float4 product{};
    multiply_add(product, halfway.x, halfway.y, matrices.y);
    return {product.x, product.y};
  }

  const FilterJob& job_;
  const FilterJob::Target& target_;
  MemberNotes& notes_;
  const LightNotes& lights_;
  int lane_;
  int count_;
  uint2 own_;     ///< The lane's member, packed. As a `Member` it would take a register for each field.
  float origin_;  ///< The level that is taken from the samples of the lane's group.
  unsigned relit_lanes_;
  unsigned written_lanes_;  ///< A bit for each lane whose member's frame has an accumulator.
};

/// The mean of each frequency's neighbours in each band, given the lane's two values of each, which must be finite.
/// With T the matrix that has ones beside its diagonal, the sums for a band E are T E + E T, two bands at a time.
__device__ __forceinline__ Across<__half2> neighbor_means(const Across<__half2>& values, int lane) {
  const auto diagonals = [&](int distance) {
    const auto entry = [&](int column) { return magnitude(column - lane / 4) == distance ? 1.F : 0.F; };
    return pack_halves({entry(lane % 4 * 2), entry(lane % 4 * 2 + 1)});
  };
  const std::uint32_t identity = diagonals(0);
  const std::uint32_t beside = diagonals(1);
  const __half2 shares = __floats2half2_rn(neighbor_share(2 * lane), neighbor_share(2 * lane + 1));
  Across<__half2> means;
  AVD_UNROLL
  for (int band = 0; band < kGroupSize; band += 2) {
    const uint2 bands{word_of(values[band]), word_of(values[band + 1])};
    uint2 transposed{};
    multiply_add(transposed, {identity, 0, 0, identity}, bands);
    uint2 sums{};
    multiply_add(sums, bands.x, bands.y, beside);
    multiply_add(sums, {beside, 0, 0, beside}, transposed);
    means[band] = pair_of(sums.x) * shares;
    means[band + 1] = pair_of(sums.y) * shares;
  }
  return means;
}

}  // namespace avdenoise::cuda
