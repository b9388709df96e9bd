#include "kernels/common/motion.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/packed_rows.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kThreads = 64;

/// Holds a tile of the block in registers. A block of several tiles loads each in turn.
template <int kTile, int kTilesAcross>
class BlockMatcher {
 public:
  __device__ BlockMatcher(const ProxyPlane& from, const ProxyPlane& to, int left, int top, int /*size*/)
      : block_(from.row(top) + left), origin_(to.row(top) + left), stride_(from.stride) {
    if (kTilesAcross == 1) load_tile(0);
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t cost(int dx, int dy) {
    return costs_from<1>(moved(dx, dy))[0];
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t roughness() { return costs_from<1>(block_ + stride_ + 1)[0]; }
  [[nodiscard]] __device__ __forceinline__ SquareCosts costs_around(int dx, int dy) {
    return costs_from<kSquareSide>(moved(dx - kSquareRadius, dy - kSquareRadius));
  }
  [[nodiscard]] __device__ __forceinline__ int sum_difference(int dx, int dy) const {
    return sum_from(moved(dx, dy)) - sum_from(block_);
  }
  __device__ __forceinline__ void brighten(int levels) {
    levels_ = levels;
    if (kTilesAcross == 1) load_tile(0);
  }

 private:
  static constexpr int kWords = kTile / 4;

  [[nodiscard]] __device__ const std::uint8_t* moved(int dx, int dy) const { return origin_ + (dy * stride_ + dx); }

  [[nodiscard]] __device__ __forceinline__ int sum_from(const std::uint8_t* first) const {
    return PackedRows(first, stride_).sum<kTile * kTilesAcross>();
  }

  __device__ __forceinline__ void load_tile(int offset) {
    AVD_UNROLL
    for (int y = 0; y < kTile; ++y) {
      // Blocks start at multiples of 4.
      const auto* words = reinterpret_cast<const std::uint32_t*>(block_ + offset + y * stride_);
      AVD_UNROLL
      for (int i = 0; i < kWords; ++i) tile_[y][i] = __ldg(words + i);
    }
    if (levels_ == 0) return;
    // To darken is to brighten the negative.
    const std::uint32_t flip = levels_ < 0 ? ~0U : 0;
    const std::uint32_t rise = magnitude(levels_) * 0x01010101U;
    AVD_UNROLL
    for (int y = 0; y < kTile; ++y) {
      AVD_UNROLL
      for (int i = 0; i < kWords; ++i) tile_[y][i] = __vaddus4(tile_[y][i] ^ flip, rise) ^ flip;
    }
  }

  /// The costs of `kSide` x `kSide` displacements. Each row of the other frame is loaded once, and serves all of them.
  template <int kSide>
  [[nodiscard]] __device__ __forceinline__ std::array<std::uint32_t, kSide * kSide> costs_from(
      const std::uint8_t* first) {
    std::array<std::uint32_t, kSide * kSide> costs{};
    AVD_NO_UNROLL
    for (int tile = 0; tile < square(kTilesAcross); ++tile) {
      const int offset = (tile / kTilesAcross * stride_ + tile % kTilesAcross) * kTile;
      if (kTilesAcross > 1) load_tile(offset);
      const PackedRows rows(first + offset, stride_);
      AVD_UNROLL
      for (int y = 0; y < kTile + kSide - 1; ++y) {
        const auto row = rows.row<kWords + (kSide > 1)>(y);
        AVD_UNROLL
        for (int place = 0; place < kSide * kSide; ++place) {
          const int tile_y = y - place / kSide;
          if (tile_y < 0 || tile_y >= kTile) continue;
          AVD_UNROLL
          for (int i = 0; i < kWords; ++i)
            add_absolute_differences(costs[place], tile_[tile_y][i], row.from(4 * i + place % kSide));
        }
      }
    }
    return costs;
  }

  std::uint32_t tile_[kTile][kWords];
  const std::uint8_t* block_;
  const std::uint8_t* origin_;
  int stride_;
  int levels_ = 0;  ///< Added to the block.
};

/// A thread searches for one cell. The grid's height is the direction.
template <class Matcher>
__global__ void __launch_bounds__(kThreads, 6) match_blocks(const __grid_constant__ MotionJob job) {
  const MotionJob::Direction& direction = job.directions[blockIdx.y];
  const int x = thread_x() % direction.field.width;
  const int y = thread_x() / direction.field.width;
  if (y < direction.field.height) direction.field.row(y)[x] = BlockSearch<Matcher>(job, direction, x, y).run();
}

}  // namespace

void launch(const MotionJob& job, cudaStream_t stream) {
  const Extent& field = job.directions[0].field;
  const auto kernel = job.block_size == 8    ? match_blocks<BlockMatcher<8, 1>>
                      : job.block_size == 16 ? match_blocks<BlockMatcher<16, 1>>
                                             : match_blocks<BlockMatcher<8, 4>>;
  kernel<<<blocks_for(kThreads, field.width * field.height, 2), kThreads, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
