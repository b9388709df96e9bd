#pragma once

#include "kernels/device/portable.hpp"

// The sizes that a kernel and the code that launches it must agree on. Each feature has its own in a file of this name.
namespace avdenoise::cuda {

inline constexpr int kWarpSize = 32;

/// The threads of a block, or the blocks of a grid.
struct Size3 {
  unsigned x;
  unsigned y;
  unsigned z;

  // NOLINTNEXTLINE(google-explicit-constructor): a number is a size of one dimension, as with CUDA's dim3.
  constexpr Size3(int across, int down = 1, int deep = 1) : x(across), y(down), z(deep) {}
};

/// The blocks that give each of `width` x `height` items a thread, `depth` times over.
constexpr Size3 blocks_for(Size3 block, int width, int height = 1, int depth = 1) {
  return {divide_up(width, static_cast<int>(block.x)), divide_up(height, static_cast<int>(block.y)), depth};
}

}  // namespace avdenoise::cuda

namespace avdenoise::cuda::memory {

inline constexpr int kThreads = 256;
inline constexpr int kWordsPerThread = 16;

}  // namespace avdenoise::cuda::memory
