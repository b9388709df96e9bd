#pragma once

#include "kernels/common/portable.hpp"

namespace avdenoise::cuda {

/// Four pixels of a proxy in each word, for the byte instructions.
template <int kCount>
struct Words {
  std::uint32_t words[kCount];

  /// The four pixels from `pixel` on. It must be known at compile time, and they must be among those held.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t from(int pixel) const {
    return pixel % 4 == 0 ? words[pixel / 4] : __funnelshift_r(words[pixel / 4], words[pixel / 4 + 1], pixel % 4 * 8);
  }
};

/// Reads rows that start at any byte with aligned 8-byte loads. The stride is a multiple of 8. It may read up to 12
/// bytes past those asked for.
class PackedRows {
 public:
  __device__ PackedRows(const std::uint8_t* first, int stride)
      : misalignment_(reinterpret_cast<std::uintptr_t>(first) % 8), aligned_(first - misalignment_), stride_(stride) {}

  template <int kCount>
  [[nodiscard]] __device__ __forceinline__ Words<kCount> row(int y) const {
    constexpr int kLoads = (kCount + 3) / 2;
    std::uint32_t loaded[2 * kLoads];
    AVD_UNROLL
    for (int i = 0; i < kLoads; ++i) {
      const uint2 pair = __ldg(reinterpret_cast<const uint2*>(aligned_ + y * stride_) + i);
      loaded[2 * i] = pair.x;
      loaded[2 * i + 1] = pair.y;
    }
    AVD_UNROLL
    for (int i = 0; i <= kCount; ++i) loaded[i] = misalignment_ < 4 ? loaded[i] : loaded[i + 1];
    Words<kCount> result;
    AVD_UNROLL
    for (int i = 0; i < kCount; ++i) result.words[i] = __funnelshift_r(loaded[i], loaded[i + 1], misalignment_ * 8);
    return result;
  }

  /// Of the pixels of a square.
  template <int kSide>
  [[nodiscard]] __device__ __forceinline__ int sum() const {
    std::uint32_t total = 0;
    AVD_UNROLL
    for (int y = 0; y < kSide; ++y) {
      AVD_UNROLL
      for (const std::uint32_t word : row<kSide / 4>(y).words) total = __dp4a(word, 0x01010101U, total);
    }
    return static_cast<int>(total);
  }

 private:
  unsigned misalignment_;
  const std::uint8_t* aligned_;
  int stride_;
};

__device__ __forceinline__ void add_absolute_differences(std::uint32_t& sum, std::uint32_t a, std::uint32_t b) {
#if __CUDA_ARCH__ >= 1200
  // RTX 50 lacks the instruction below. Its emulation takes five, and this takes four.
  sum = __dp4a(__vabsdiffu4(a, b), 0x01010101U, sum);
#else
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#endif
}

__device__ __forceinline__ void add_products(std::uint32_t& sum, std::uint32_t a, std::uint32_t b) {
  sum = __dp4a(a, b, sum);
}

}  // namespace avdenoise::cuda
