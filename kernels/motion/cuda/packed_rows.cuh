#pragma once

#include "kernels/device/portable.hpp"

namespace avdenoise::cuda {

/// Four pixels of a proxy in each word, for the byte instructions.
template <int kCount>
struct Words {
  std::uint32_t words[kCount];

  /// `first` is a multiple of 4.
  static __device__ __forceinline__ Words load(const std::uint8_t* first) {
    Words loaded;
    AVD_UNROLL
    for (int i = 0; i < kCount; ++i) loaded.words[i] = __ldg(reinterpret_cast<const std::uint32_t*>(first) + i);
    return loaded;
  }

  /// The four pixels from `pixel` on. It must be known at compile time, and they must be among those held.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t from(int pixel) const {
    return pixel % 4 == 0 ? words[pixel / 4] : shifted(pixel / 4, pixel % 4);
  }
  /// The four pixels that start 0 to 3 after a word's first. Only `word` must be known at compile time.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t shifted(int word, int pixels) const {
    return __funnelshift_r(words[word], words[word + 1], 8 * pixels);
  }
  __device__ __forceinline__ void add_to(std::uint32_t& sum) const {
    AVD_UNROLL
    for (const std::uint32_t word : words) sum = __dp4a(word, 0x01010101U, sum);
  }
};

/// Reads rows that start at any byte with aligned loads. The stride is a multiple of 4. It may read up to 4 bytes past
/// those asked for.
class PackedRows {
 public:
  __device__ PackedRows(const std::uint8_t* first, int stride)
      : misalignment_(reinterpret_cast<std::uintptr_t>(first) % 4), aligned_(first - misalignment_), stride_(stride) {}

  template <int kCount>
  [[nodiscard]] __device__ __forceinline__ Words<kCount> row(int y) const {
    const auto loaded = Words<kCount + 1>::load(aligned_ + y * stride_);
    Words<kCount> result;
    AVD_UNROLL
    for (int i = 0; i < kCount; ++i) {
      result.words[i] = __funnelshift_r(loaded.words[i], loaded.words[i + 1], misalignment_ * 8);
    }
    return result;
  }

  /// The sum of the pixels of a square.
  template <int kSide>
  [[nodiscard]] __device__ __forceinline__ int sum() const {
    std::uint32_t total = 0;
    AVD_UNROLL
    for (int y = 0; y < kSide; ++y) row<kSide / 4>(y).add_to(total);
    return static_cast<int>(total);
  }

 private:
  unsigned misalignment_;
  const std::uint8_t* aligned_;
  int stride_;
};

/// The same with loads of 8 bytes, for a stride that is a multiple of 8. Picking from them costs instructions, which
/// pays where the lanes of a warp read different rows, and the cache serves them a few at a time.
class ScatteredRows {
 public:
  __device__ ScatteredRows(const std::uint8_t* first, int stride)
      : misalignment_(reinterpret_cast<std::uintptr_t>(first) % 8), aligned_(first - misalignment_), stride_(stride) {}

  /// Only the first `kPixels` of the result are set.
  template <int kPixels>
  [[nodiscard]] __device__ __forceinline__ Words<divide_up(kPixels, 4)> pixels(int y) const {
    constexpr int kCount = divide_up(kPixels, 4);
    std::uint32_t loaded[round_up(kCount + 2, 2)]{};
    AVD_UNROLL
    for (int i = 0; i < divide_up(kPixels + 7, 8); ++i) {
      const uint2 pair = __ldg(reinterpret_cast<const uint2*>(aligned_ + y * stride_) + i);
      loaded[2 * i] = pair.x;
      loaded[2 * i + 1] = pair.y;
    }
    const auto picked = [&](int i) {
      return misalignment_ < 4 ? std::uint32_t{loaded[i]} : std::uint32_t{loaded[i + 1]};
    };
    Words<kCount> result;
    AVD_UNROLL
    for (int i = 0; i < kCount; ++i) result.words[i] = __funnelshift_r(picked(i), picked(i + 1), misalignment_ * 8);
    return result;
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
