#pragma once

#include "kernels/device/cuda/geometry.hpp"

namespace avdenoise::cuda::motion {

/// A warp for each quarter of a multiprocessor, so that a block displaces as little of the filter as can be.
inline constexpr int kThreads = 128;

}  // namespace avdenoise::cuda::motion

namespace avdenoise::cuda::pyramid {

inline constexpr int kPixelsPerThread = 8;
inline constexpr Size3 kBlock(kWarpSize, 4);

}  // namespace avdenoise::cuda::pyramid
