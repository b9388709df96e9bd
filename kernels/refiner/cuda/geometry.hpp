#pragma once

#include "kernels/device/cuda/geometry.hpp"
#include "kernels/refiner/features.hpp"

// The network's kernels and those that are fused with them share these.
namespace avdenoise::cuda::refiner {

inline constexpr int kWarps = 4;
inline constexpr int kThreads = kWarps * kWarpSize;
inline constexpr Size3 kBlock(kWarpSize, kWarps);
inline constexpr int kFlowThreads = 2 * kWarpSize;
inline constexpr int kBlendRows = 4;

/// A warp makes a panel of sums for a strip of this many positions. A block's tile is some strips, one above another.
inline constexpr int kStripColumns = 16;
inline constexpr int kStripRows = 4;

/// The pieces of one plane of a tile in shared memory.
AVD_SHARED constexpr int plane_pieces(int rows, int margin) {
  return (rows + 2 * margin) * (kStripColumns + 2 * margin);
}

/// For the stem, a warp's row of sites is folded into this many.
inline constexpr int kStemRows = kWarpSize / kStripColumns;
/// The pieces of that row's features, and of its gated activations.
AVD_SHARED int stem_pieces(const ConvolutionJob& stem) { return (feature::kPieces + stem.first.panels) * kWarpSize; }

/// The mix gives each warp a strip.
inline constexpr int kMixRows = kWarps * kStripRows;
/// Its outputs pass through planes of 16 bytes for each site. The gap keeps a site's planes in different banks.
inline constexpr int kOutputPlanes = 4;
inline constexpr int kOutputPlanePieces = plane_pieces(kMixRows, 0) + 2;

}  // namespace avdenoise::cuda::refiner
