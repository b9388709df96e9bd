#include "kernels/common/aggregate.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kColumns = 4;
constexpr int kRows = kPatchSide;
constexpr dim3 kBlock(32, 4);

/// The weights of one row, spread across over the thread's columns.
__device__ __forceinline__ std::array<std::uint32_t, kColumns> spread_across(const std::uint16_t* row, int x) {
  std::uint32_t weights[kPatchSide + kColumns];
  AVD_UNROLL
  for (int i = 0; i < kPatchSide + kColumns; i += 4) {
    const int from = x - kPatchSide + i;
    const uint2 four = from < 0 ? uint2{} : __ldg(reinterpret_cast<const uint2*>(row + from));
    weights[i] = four.x & 0xFFFF;
    weights[i + 1] = four.x >> 16;
    weights[i + 2] = four.y & 0xFFFF;
    weights[i + 3] = four.y >> 16;
  }
  std::array<std::uint32_t, kColumns> spread{};
  AVD_UNROLL
  for (int column = 0; column < kColumns; ++column) {
    AVD_UNROLL
    for (int tap = 0; tap < kPatchSide; ++tap) spread[column] += window_tap(tap) * weights[column + 1 + tap];
  }
  return spread;
}

/// A thread finishes 4 x 8 pixels with wide accesses, which the planes' padding allows. The depth is the plane.
__global__ void __launch_bounds__(kBlock.x* kBlock.y) normalize(const __grid_constant__ NormalizeJob job) {
  const NormalizeJob::Target& target = job.targets[blockIdx.z];
  const Plane<float>& plane = target.correction;
  const int x = thread_x() * kColumns;
  const int top = thread_y() * kRows;
  if (x >= plane.width || top >= plane.height) return;

  uint4 sums[kRows];
  const auto sums_at = [&](int row) {
    return reinterpret_cast<uint4*>(target.accumulator.sums + (top + row) * plane.stride + x);
  };
  AVD_UNROLL
  for (int row = 0; row < kRows; ++row) sums[row] = *sums_at(row);

  std::uint32_t weights[kRows][kColumns]{};
  AVD_UNROLL
  for (int from = 1 - kPatchSide; from < kRows; ++from) {
    if (from < 0 && top == 0) continue;
    const auto spread = spread_across(target.accumulator.weights + (top + from) * plane.stride, x);
    AVD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      if (row < from || row >= from + kPatchSide) continue;
      AVD_UNROLL
      for (int column = 0; column < kColumns; ++column) weights[row][column] += window_tap(row - from) * spread[column];
    }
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

}  // namespace

void launch(const NormalizeJob& job, cudaStream_t stream) {
  const Extent& largest = job.targets[0].correction;
  const dim3 grid =
      blocks_for(kBlock, divide_up(largest.width, kColumns), divide_up(largest.height, kRows), job.target_count);
  normalize<<<grid, kBlock, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
