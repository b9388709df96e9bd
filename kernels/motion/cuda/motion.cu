#include "kernels/motion/motion.hpp"

#include <functional>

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

/// Adds a step to four pixels, within 0 to 255, in half the instructions that `__vaddus4` is made of. With `knee` the
/// pixel that the step takes exactly to the bound, twice a pixel's change is 2 |step| - |pixel - knee| -+ (pixel -
/// knee). That is even and fits a byte, so a whole word can be worked out at once.
class SaturatingAdder {
 public:
  static constexpr int kLargestStep = 127;

  __device__ explicit SaturatingAdder(int step)
      : sign_(step < 0 ? -1 : 1),
        knees_((step < 0 ? -step : 255 - step) * kEachByte),
        constant_(2 * magnitude(step) * kEachByte + sign_ * knees_) {}

  __device__ __forceinline__ std::uint32_t operator()(std::uint32_t pixels) const {
    return pixels + sign_ * ((constant_ - sign_ * pixels - __vabsdiffu4(pixels, knees_)) / 2);
  }

 private:
  static constexpr std::uint32_t kEachByte = 0x01010101;

  std::uint32_t sign_;
  std::uint32_t knees_;
  std::uint32_t constant_;
};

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

  /// Each row of the other frame is loaded once, and serves all the displacements. `visit` sees it too.
  template <int kSide, class Visit = std::identity>
  [[nodiscard]] __device__ __forceinline__ SquareCosts<kSide> costs_from(int dx, int dy, Visit visit = {}) {
    SquareCosts<kSide> costs{};
    AVD_NO_UNROLL
    for (int tile = 0; tile < square(kTilesAcross); ++tile) {
      if (kTilesAcross > 1) load_tile(offset_of(tile));
      const PackedRows rows(moved(dx, dy) + offset_of(tile), stride_);
      AVD_UNROLL
      for (int y = 0; y < kTile + kSide - 1; ++y) {
        const auto row = rows.row<kWords + (kSide > 1)>(y);
        static_cast<void>(visit(row));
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
  /// Adding up every seed's pixels costs less than fetching a trusted one's again.
  [[nodiscard]] __device__ __forceinline__ SeedScore score(int dx, int dy, bool /*is_trusted*/) {
    std::uint32_t sum = 0;
    const std::uint32_t cost = costs_from<1>(dx, dy, [&](const Words<kWords>& row) { row.add_to(sum); })[0];
    return {cost, static_cast<int>(sum - sum_)};
  }
  __device__ __forceinline__ void brighten(int levels) {
    if (kTilesAcross == 1) {
      if (levels_ != 0) load_plain_tile(0);
      add_to_tile(levels);
    }
    levels_ = levels;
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

  __device__ __forceinline__ void load_plain_tile(int offset) {
    AVD_UNROLL
    for (int y = 0; y < kTile; ++y) tile_[y] = block_row<kWords>(offset, y);
  }
  __device__ __forceinline__ void load_tile(int offset) {
    load_plain_tile(offset);
    add_to_tile(levels_);
  }

  __device__ __forceinline__ void add_to_tile(int levels) {
    AVD_NO_UNROLL
    while (levels != 0) {
      const int step = clamped(levels, -SaturatingAdder::kLargestStep, SaturatingAdder::kLargestStep);
      const SaturatingAdder add(step);
      AVD_UNROLL
      for (int y = 0; y < kTile; ++y) {
        AVD_UNROLL
        for (std::uint32_t& word : tile_[y].words) word = add(word);
      }
      levels -= step;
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
