#pragma once

#include "kernels/refiner/features.hpp"

namespace avdenoise::cuda::refiner {

/// A thread interpolates its site from tiny values, first across and then down.
class SiteMover {
 public:
  static constexpr int kAtOnce = 1;

  SiteMover() = default;
  __device__ SiteMover(const PairedFrame& frame, int x, int y, const Flow& flow)
      : frame_(frame), x_(x), y_(y), flow_(flow) {}

  [[nodiscard]] __device__ __forceinline__ SiteRuns fetch() const {
    const auto luma = moved(frame_.luma, 2 * x_, 2 * y_, flow_.dx, flow_.dy);
    return {luma[0], luma[1], moved(frame_.chroma, x_, y_, flow_.dx / 2, flow_.dy / 2)[0]};
  }

  static __device__ __forceinline__ PictureWords pack(const SiteRuns& rounded) {
    return words_of([&](int channel) { return rounded[place_in_runs(channel) / 4][place_in_runs(channel) % 4]; });
  }

 private:
  template <int kPlanes>
  static __device__ __forceinline__ std::array<SiteRun, 2 / kPlanes> moved(const Plane<Paired<kPlanes>>& plane, int x,
                                                                           int y, float dx, float dy) {
    // A pixel is read as one word, since the compiler would split a copy of it into a load for each sample.
    using Word = std::conditional_t<kPlanes == 1, std::uint32_t, std::uint64_t>;
    constexpr int kSide = 2 / kPlanes;
    constexpr int kPixelValues = 2 * kPlanes;
    const float whole_x = floorf(dx);
    const float whole_y = floorf(dy);
    const std::array<float, 4> across = cubic_taps(dx - whole_x, kTinyGain);
    const std::array<float, 4> down = cubic_taps(dy - whole_y, kLaterTinyGain);
    const auto* pixels = reinterpret_cast<const Word*>(
        window_at(plane, x + static_cast<int>(whole_x) - 1, y + static_cast<int>(whole_y) - 1, kSide + 3));
    std::array<SiteRun, kSide> result{};
    AVD_UNROLL
    for (int row = 0; row < kSide + 3; ++row, pixels += plane.stride) {
      AVD_UNROLL
      for (int i = 0; i < 4; ++i) {
        float line = 0;
        AVD_UNROLL
        for (int tap = 0; tap < 4; ++tap) {
          const auto sample = static_cast<std::uint32_t>(pixels[tap + i / kPixelValues] >> i % kPixelValues * 16);
          line = plus_tiny(line, across[tap], __uint_as_float(sample & 0xFFFF));
        }
        AVD_UNROLL
        for (int to = 0; to < kSide; ++to) {
          if (row >= to && row < to + 4) result[to][i] += down[row - to] * line;
        }
      }
    }
    return result;
  }

  PairedFrame frame_;
  int x_;
  int y_;
  Flow flow_;
};

}  // namespace avdenoise::cuda::refiner
