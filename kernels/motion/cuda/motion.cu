#include "kernels/motion/motion.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/motion/cuda/geometry.hpp"
#include "kernels/motion/cuda/packed_rows.cuh"

namespace avdenoise::cuda::motion {

/// RTX 50 needs more registers, since it has no instruction for sums of absolute differences.
#if __CUDA_ARCH__ >= 1200
constexpr int kQuickBlocksAtOnce = 3;
#else
constexpr int kQuickBlocksAtOnce = 4;
#endif

/// Holds a tile of the block in registers. A block of several tiles loads each in turn.
template <int kTile, int kTilesAcross>
class BlockMatcher {
 public:
  __device__ BlockMatcher(const ProxyPlane& from, const ProxyPlane& to, int left, int top, int /*size*/)
      : block_(from.row(top) + left), origin_(to.row(top) + left), stride_(from.stride) {
    AVD_NO_UNROLL
    for (int tile = 0; tile < square(kTilesAcross); ++tile) {
      const int offset = offset_of(tile);
      load_tile(offset);
      AVD_UNROLL
      for (int y = 0; y < kTile; ++y) {
        tile_[y].add_to(sum_);
        const auto below = block_row<kWords + 1>(offset, y + 1);
        AVD_UNROLL
        for (int i = 0; i < kWords; ++i) add_absolute_differences(roughness_, tile_[y].words[i], below.from(4 * i + 1));
      }
    }
  }

  /// Each row of the other frame is loaded once, and serves all the displacements.
  template <int kSide>
  [[nodiscard]] __device__ __forceinline__ SquareCosts<kSide> costs_from(int dx, int dy) {
    SquareCosts<kSide> costs{};
    AVD_NO_UNROLL
    for (int tile = 0; tile < square(kTilesAcross); ++tile) {
      if (kTilesAcross > 1) load_tile(offset_of(tile));
      const PackedRows rows(moved(dx, dy) + offset_of(tile), stride_);
      AVD_UNROLL
      for (int y = 0; y < kTile + kSide - 1; ++y) {
        const auto row = rows.row<kWords + (kSide > 1)>(y);
        AVD_UNROLL
        for (int place = 0; place < kSide * kSide; ++place) {
          const int tile_y = y - place / kSide;
          if (tile_y < 0 || tile_y >= kTile) continue;
          AVD_UNROLL
          for (int i = 0; i < kWords; ++i)
            add_absolute_differences(costs[place], tile_[tile_y].words[i], row.from(4 * i + place % kSide));
        }
      }
    }
    return costs;
  }

  [[nodiscard]] __device__ __forceinline__ std::uint32_t roughness() const { return roughness_; }
  [[nodiscard]] __device__ __forceinline__ int sum_difference(int dx, int dy) const {
    return PackedRows(moved(dx, dy), stride_).sum<kTile * kTilesAcross>() - static_cast<int>(sum_);
  }
  __device__ __forceinline__ void brighten(int levels) {
    levels_ = levels;
    if (kTilesAcross == 1) load_tile(0);
  }

 private:
  static constexpr int kWords = kTile / 4;

  [[nodiscard]] __device__ const std::uint8_t* moved(int dx, int dy) const { return origin_ + (dy * stride_ + dx); }

  [[nodiscard]] __device__ int offset_of(int tile) const {
    return (tile / kTilesAcross * stride_ + tile % kTilesAcross) * kTile;
  }

  /// Blocks start at multiples of 4.
  template <int kCount>
  [[nodiscard]] __device__ __forceinline__ Words<kCount> block_row(int offset, int y) const {
    return Words<kCount>::load(block_ + offset + y * stride_);
  }

  __device__ __forceinline__ void load_tile(int offset) {
    AVD_UNROLL
    for (int y = 0; y < kTile; ++y) tile_[y] = block_row<kWords>(offset, y);
    if (levels_ == 0) return;
    // A negative offset is applied by inverting the pixels, adding with saturation, and inverting again.
    const std::uint32_t flip = levels_ < 0 ? ~0U : 0;
    const std::uint32_t rise = magnitude(levels_) * 0x01010101U;
    AVD_UNROLL
    for (int y = 0; y < kTile; ++y) {
      AVD_UNROLL
      for (std::uint32_t& word : tile_[y].words) word = __vaddus4(word ^ flip, rise) ^ flip;
    }
  }

  Words<kWords> tile_[kTile];
  const std::uint8_t* block_;
  const std::uint8_t* origin_;
  int stride_;
  std::uint32_t sum_ = 0;  ///< Of the block as it is.
  std::uint32_t roughness_ = 0;
  int levels_ = 0;  ///< Added to the block.
};

/// A thread searches for one cell. The grid's height is the direction.
template <class Matcher, bool kIsQuick>
__device__ __forceinline__ void match_blocks(const MotionJob& job) {
  await_earlier_kernel();
  const MotionJob::Direction& direction = job.directions[blockIdx.y];
  const int x = thread_x() % direction.field.width;
  const int y = thread_x() / direction.field.width;
  if (y < direction.field.height)
    direction.field.row(y)[x] = BlockSearch<Matcher, kIsQuick>(job, direction, x, y).run();
}

#define AVD_MATCH_BLOCKS(size, ...)                                                                               \
  AVD_KERNEL(kThreads, 3) match_blocks_##size(const __grid_constant__ MotionJob job) {                            \
    match_blocks<BlockMatcher<__VA_ARGS__>, false>(job);                                                          \
  }                                                                                                               \
  AVD_KERNEL(kThreads, kQuickBlocksAtOnce) match_blocks_##size##_quickly(const __grid_constant__ MotionJob job) { \
    match_blocks<BlockMatcher<__VA_ARGS__>, true>(job);                                                           \
  }
AVD_MATCH_BLOCKS(8, 8, 1)
AVD_MATCH_BLOCKS(16, 16, 1)
AVD_MATCH_BLOCKS(32, 8, 4)

}  // namespace avdenoise::cuda::motion
