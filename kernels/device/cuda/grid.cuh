#pragma once

#include "kernels/device/cuda/geometry.hpp"
#include "kernels/device/lane_group.hpp"

/// Declares an entry point, which the host finds by its plain name. The arguments are its launch bounds.
#define AVD_KERNEL(...) extern "C" __global__ void __VA_OPT__(__launch_bounds__(__VA_ARGS__))

namespace avdenoise::cuda {

constexpr unsigned kWholeWarp = 0xFFFFFFFF;

__device__ inline int thread_x() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ inline int thread_y() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

/// The warp's number in its block. It goes through a shuffle, so that the compiler knows that all lanes branch alike on
/// it.
__device__ __forceinline__ int warp_in_block() { return __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0); }

/// Every lane gets the same bits. CUB's `WarpReduce` gives the sum to the first lane alone.
template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  return LaneGroup<kWarpSize>::sum(value);
}

}  // namespace avdenoise::cuda
