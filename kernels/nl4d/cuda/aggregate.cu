#include "kernels/nl4d/aggregate.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/nl4d/cuda/geometry.hpp"

namespace avdenoise::cuda::aggregate {

/// The weights of one row, spread across over the thread's columns. One instruction takes two weights.
__device__ __forceinline__ std::array<std::uint32_t, kColumns> spread_across(const std::uint16_t* row, int x,
                                                                             bool exists) {
  constexpr int kWeights = kPatchSide + kColumns;
  std::uint32_t pairs[kWeights / 2];
  AVD_UNROLL
  for (int i = 0; i < kWeights; i += 4) {
    const int from = x - kPatchSide + i;
    const uint2 four = from < 0 || !exists ? uint2{} : __ldg(reinterpret_cast<const uint2*>(row + from));
    pairs[i / 2] = four.x;
    pairs[i / 2 + 1] = four.y;
  }
  std::array<std::uint32_t, kColumns> spread{};
  AVD_UNROLL
  for (int column = 0; column < kColumns; ++column) {
    const auto tap = [&](int i) { return i > column && i <= column + kPatchSide ? window_tap(i - column - 1) : 0; };
    AVD_UNROLL
    for (int i = 0; i < kWeights; i += 2) {
      const std::uint32_t taps = tap(i) | tap(i + 1) << 8;
      if (taps != 0) spread[column] = __dp2a_lo(pairs[i / 2], taps, spread[column]);
    }
  }
  return spread;
}

/// A thread finishes 4 x 8 pixels with wide accesses, which the planes' padding allows. The depth is the plane.
AVD_KERNEL(kBlock.x * kBlock.y) normalize(const __grid_constant__ NormalizeJob job) {
  await_earlier_kernel();
  const NormalizeJob::Target& target = job.targets[blockIdx.z];
  const Plane<float>& plane = target.correction;
  const int x = thread_x() * kColumns;
  const int top = thread_y() * kRows;
  if (x >= plane.width || top >= plane.height) return;

  uint4 sums[kRows];
  const auto sums_at = [&](int row) {
    return reinterpret_cast<uint4*>(target.accumulator.sums + place_of_sum(DeviceKind::cuda, plane, x, top) +
                                    row * kPatchSide);
  };
  AVD_UNROLL
  for (int row = 0; row < kRows; ++row) sums[row] = *sums_at(row);

  // The window is 1 2 1 spread over a run of six, so each row of the result follows from the one above.
  constexpr int kRun = kPatchSide - 2;
  static_assert(window_tap(0) == 1 && window_tap(1) == 3 && window_tap(2) == 4);
  std::array<std::uint32_t, kColumns> rows[kPatchSide - 1 + kRows];
  AVD_UNROLL
  for (int i = 0; i < kPatchSide - 1 + kRows; ++i) {
    const int y = top + i - (kPatchSide - 1);
    rows[i] = spread_across(target.accumulator.weights + y * plane.stride, x, y >= 0);
  }
  std::uint32_t weights[kRows][kColumns];
  AVD_UNROLL
  for (int column = 0; column < kColumns; ++column) {
    std::uint32_t runs[kRows + 2]{};
    AVD_UNROLL
    for (int i = 0; i < kRun; ++i) runs[0] += rows[i][column];
    AVD_UNROLL
    for (int i = 1; i < kRows + 2; ++i) runs[i] = runs[i - 1] + rows[i + kRun - 1][column] - rows[i - 1][column];
    AVD_UNROLL
    for (int row = 0; row < kRows; ++row) weights[row][column] = runs[row] + 2 * runs[row + 1] + runs[row + 2];
  }

  const bool is_spoiled = target.accumulator.is_spoiled(plane, x / kPatchSide, top / kPatchSide);
  const std::uint32_t limit = is_spoiled ? 0 : safe_weight_limit(job.scale);
  const auto scale = static_cast<float>(job.scale);
  AVD_UNROLL
  for (int row = 0; row < kRows; ++row) {
    *reinterpret_cast<float4*>(plane.row(top + row) + x) = {
        normalized(sums[row].x, weights[row][0], limit, scale), normalized(sums[row].y, weights[row][1], limit, scale),
        normalized(sums[row].z, weights[row][2], limit, scale), normalized(sums[row].w, weights[row][3], limit, scale)};
    *sums_at(row) = {};
  }
}

}  // namespace avdenoise::cuda::aggregate
