#pragma once

#include "kernels/device/cuda/geometry.hpp"

namespace avdenoise::cuda::items {

inline constexpr Size3 kBlock(kWarpSize, 4);
/// The host does not know how many candidates there are. This is several times as many warps as a large GPU holds at
/// once, which evens out their work.
inline constexpr int kExaminingWarps = 16384;

}  // namespace avdenoise::cuda::items
