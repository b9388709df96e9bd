#pragma once

#include "kernels/device/cuda/async_copy.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/refiner/cuda/geometry.hpp"

// A block holds the whole depth of its tile in shared memory. Its warps share out the panels of the tile's strips, and
// read their weights through the caches, so a layer needs no barrier within it.
namespace avdenoise::cuda::refiner {

__device__ __forceinline__ int own_thread() { return static_cast<int>(threadIdx.x % kThreads); }
__device__ __forceinline__ int own_lane() { return static_cast<int>(threadIdx.x % kWarpSize); }

__device__ __forceinline__ uint4* shared_pieces() {
  extern __shared__ __align__(128) uint4 pieces[];
  return pieces;
}

/// Planes of pieces in shared memory.
template <int kMargin>
struct Tile {
  static constexpr int kRowPieces = kStripColumns + 2 * kMargin;

  uint4* pieces;
  int rows;

  [[nodiscard]] __device__ __forceinline__ int plane_size() const { return plane_pieces(rows, kMargin); }
  [[nodiscard]] __device__ __forceinline__ uint4& at(int x, int y, int plane) const {
    return pieces[plane * plane_size() + (y + kMargin) * kRowPieces + x + kMargin];
  }

  /// The whole block starts to fill it from the map, whose pixel (left, top) goes to (0, 0). With a `kStride` of 2,
  /// each of the four pixels of a square gets planes of its own.
  template <int kStride = 1>
  __device__ __forceinline__ void start_filling(const FeatureMap& map, int left, int top) const {
    const int map_plane = map.width * map.height;
    for (int i = own_thread(); i < plane_size() * square(kStride); i += kThreads) {
      const int x = i % (kRowPieces * kStride) - kMargin;
      const int y = i / (kRowPieces * kStride) - kMargin;
      const bool exists = map.contains(left + x, top + y);
      const Piece* from = exists ? &map.piece(left + x, top + y, 0) : map.data;
      uint4* to = &at(x / kStride, y / kStride, y % kStride * kStride + x % kStride);
      for (int plane = 0; plane < map.planes(); ++plane, from += map_plane, to += plane_size() * square(kStride)) {
        start_copy(to, from, exists);
      }
    }
  }

  /// Fills it, and waits for all that the block has started to fill.
  template <int kStride = 1>
  __device__ __forceinline__ void fill(const FeatureMap& map, int left, int top) const {
    start_filling<kStride>(map, left, top);
    await_copies();
    __syncthreads();
  }
};

/// Four signed bytes, each saturated.
__device__ __forceinline__ std::uint32_t pack_bytes(int first, int second, int third, int fourth) {
  std::uint32_t word;
  asm("{.reg .u32 upper; cvt.pack.sat.s8.s32.b32 upper, %4, %3, 0; cvt.pack.sat.s8.s32.b32 %0, %2, %1, upper;}"
      : "=r"(word)
      : "r"(first), "r"(second), "r"(third), "r"(fourth));
  return word;
}

/// A lane's share of a panel at one position: the eight sums from 8 x `quarter()` on.
using EightSums = std::array<int, 8>;
__device__ __forceinline__ int quarter() { return own_lane() % 4; }

/// Adds the signed bytes of `before` to the sums, and packs them.
__device__ __forceinline__ uint2 pack_with(EightSums sums, uint2 before) {
  AVD_UNROLL
  for (int i = 0; i < 8; ++i) sums[i] = __dp4a(static_cast<int>(i < 4 ? before.x : before.y), 1 << i % 4 * 8, sums[i]);
  return {pack_bytes(sums[0], sums[1], sums[2], sums[3]), pack_bytes(sums[4], sums[5], sums[6], sums[7])};
}
__device__ __forceinline__ uint2 pack(const EightSums& sums) {
  return {pack_bytes(sums[0], sums[1], sums[2], sums[3]), pack_bytes(sums[4], sums[5], sums[6], sums[7])};
}

/// A panel's activations fill two pieces. This is the one that the lane has half of, and that half.
__device__ __forceinline__ int own_plane(int panel) { return panel * kChunkPieces + quarter() / 2; }
template <class AnyPiece>
__device__ __forceinline__ uint2& own_half(AnyPiece& piece) {
  return reinterpret_cast<uint2*>(&piece)[quarter() % 2];
}

__device__ __forceinline__ EightSums own_eight(const std::array<std::int32_t, kPanelSums>& values) {
  const int4* own = reinterpret_cast<const int4*>(values.data()) + 2 * quarter();
  const int4 low = __ldg(own);
  const int4 high = __ldg(own + 1);
  return {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
}

/// A warp makes one panel of a layer for the strip of the tile from `top` on, and calls `visit(x, y, sums)` for each
/// position of which the lane has a share. Each row of inputs is read once for a column of taps, and serves all the
/// rows of sums that it reaches.
template <int kRows = kStripRows, int kMargin, class Visit>
__device__ __forceinline__ void make_panel(const PackedLayer& layer, int panel, Tile<kMargin> tile, int top,
                                           Visit visit) {
  constexpr int kSide = 2 * kMargin + 1;
  constexpr int kProducts = kPanelSums / 8;
  constexpr int kBlockPieces = kBlockWeights / sizeof(uint4);
  const EightSums biases = own_eight(layer.scalings[panel].biases);
  int4 sums[kRows][kProducts];
  AVD_UNROLL
  for (int i = 0; i < kRows * kProducts; ++i) {
    const int first = i % kProducts * 2;
    sums[i / kProducts][i % kProducts] = {biases[first], biases[first + 1], biases[first], biases[first + 1]};
  }

  const uint4* blocks = reinterpret_cast<const uint4*>(layer.weights) +
                        panel * layer.chunks * (square(kSide) * kBlockPieces) + own_lane();
  const uint4* corner = &tile.at(own_lane() % kStripColumns - kMargin, top - kMargin, own_lane() / kStripColumns);
  const auto add_chunk = [&] {
    AVD_UNROLL
    for (int tap_x = 0; tap_x < kSide; ++tap_x) {
      uint4 weights[kSide][2];
      AVD_UNROLL
      for (int i = 0; i < 2 * kSide; ++i) {
        weights[i / 2][i % 2] = __ldg(blocks + (i / 2 * kSide + tap_x) * kBlockPieces + i % 2 * kWarpSize);
      }
      AVD_UNROLL
      for (int input_row = 0; input_row < kRows + kSide - 1; ++input_row) {
        const uint4 inputs = load_matrices(corner + input_row * tile.kRowPieces + tap_x);
        AVD_UNROLL
        for (int i = 0; i < 2 * kSide; ++i) {
          const int row = input_row - i / 2;
          if (row < 0 || row >= kRows) continue;
          const uint4 run = weights[i / 2][i % 2];
          multiply_add(sums[row][i % 2 * 2], inputs, {run.x, run.y});
          multiply_add(sums[row][i % 2 * 2 + 1], inputs, {run.z, run.w});
        }
      }
    }
    blocks += square(kSide) * kBlockPieces;
    corner += kChunkPieces * tile.plane_size();
  };
  // Apart from the loop, the first products take the biases where they lie. A 1x1 layer has little arithmetic to hide
  // its reads behind, so it takes more chunks at a time.
  add_chunk();
#pragma unroll kMargin == 0 ? 3 : 1
  for (int chunk = 1; chunk < layer.chunks; ++chunk) add_chunk();

  const EightSums shifts = own_eight(layer.scalings[panel].shifts);
  AVD_UNROLL
  for (int i = 0; i < 2 * kRows; ++i) {
    EightSums own;
    AVD_UNROLL
    for (int product = 0; product < kProducts; ++product) {
      const int4 sum = sums[i / 2][product];
      own[2 * product] = (i % 2 == 0 ? sum.x : sum.z) >> shifts[2 * product];
      own[2 * product + 1] = (i % 2 == 0 ? sum.y : sum.w) >> shifts[2 * product + 1];
    }
    visit(own_lane() / 4 + i % 2 * (kStripColumns / 2), top + i / 2, own);
  }
}

/// The block makes all of a layer's sums for a tile, and calls `visit(panel, x, y, sums)`.
template <int kMargin, class Visit>
__device__ __forceinline__ void make_layer(const PackedLayer& layer, Tile<kMargin> tile, Visit visit) {
  // Warps that run side by side take the same panel where they can, and so the same weights.
  const int strips = tile.rows / kStripRows;
  const int strip_bits = top_bit(strips);
  AVD_NO_UNROLL
  for (int task = warp_in_block(); task < layer.panels << strip_bits; task += kWarps) {
    const int panel = task >> strip_bits;
    make_panel(layer, panel, tile, (task & (strips - 1)) * kStripRows,
               [&](int x, int y, const EightSums& sums) { visit(panel, x, y, sums); });
  }
}

/// Gates a lane's sums of a panel, and stores them in the tile that the next layer reads.
__device__ __forceinline__ void keep_gated(Tile<0> hidden, int panel, int x, int y, const EightSums& sums) {
  reinterpret_cast<std::uint32_t*>(&hidden.at(x, y, panel))[quarter()] =
      pack_bytes(gated(sums[0], sums[1]), gated(sums[2], sums[3]), gated(sums[4], sums[5]), gated(sums[6], sums[7]));
}

}  // namespace avdenoise::cuda::refiner
