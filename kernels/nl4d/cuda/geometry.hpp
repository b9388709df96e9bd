#pragma once

#include "kernels/device/cuda/geometry.hpp"
#include "kernels/nl4d/shrinkage.hpp"

namespace avdenoise::cuda {

/// A warp takes this many groups, which gives each lane one member.
inline constexpr int kGroupsPerWarp = kWarpSize / kGroupSize;

}  // namespace avdenoise::cuda

namespace avdenoise::cuda::group {

/// A block fills a multiprocessor. Small ones would spread over all, and each would keep the filter's blocks out until
/// its slowest warp was done.
inline constexpr int kThreads = 512;

}  // namespace avdenoise::cuda::group

namespace avdenoise::cuda::filter {

inline constexpr int kWarps = 4;
inline constexpr int kGroupsPerBlock = kWarps * kGroupsPerWarp;

}  // namespace avdenoise::cuda::filter

namespace avdenoise::cuda::shrinkage {

inline constexpr int kWarps = kHiddenUnits / kPanelWidth;
inline constexpr int kGroupsPerBlock = kWarps * kGroupsPerWarp;
/// With more, two blocks would not fit on a GeForce card.
inline constexpr int kSharedBytes = 49 << 10;

}  // namespace avdenoise::cuda::shrinkage

namespace avdenoise::cuda::aggregate {

inline constexpr int kColumns = 4;
inline constexpr int kRows = kPatchSide;
inline constexpr Size3 kBlock(kWarpSize, 4);

}  // namespace avdenoise::cuda::aggregate
