#pragma once

#include "kernels/device/rounding.hpp"
#include "kernels/noise/model.hpp"

// What NLMeans and the bilateral filter have in common.
namespace avdenoise {

inline constexpr int kMaxPassPlanes = 2;
template <class T>
using ForPassPlanes = std::array<T, kMaxPassPlanes>;

inline constexpr float kLog2E = 1.44269504F;

/// 2^x for x up to 0, to about six digits. Below -100 it is some negligible value.
AVD_SHARED float weight_from_log(float x) {
#ifdef __CUDA_ARCH__
  float weight;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(x));
  return weight;
#else
  // The polynomial is a fit of 2^f for |f| <= 1/2.
  x = greater(x, -100.F);
  const float rounded = x + kRounder;
  const float f = x - (rounded - kRounder);
  const float power = 1 + f * (0.69312420F + f * (0.24022349F + f * (0.05590643F + f * 0.00967101F)));
  return __builtin_bit_cast(
      float, __builtin_bit_cast(std::uint32_t, power) + (__builtin_bit_cast(std::uint32_t, rounded) << 23));
#endif
}

/// Planes that are filtered with one set of weights: luma alone, or U and V together.
struct Pass {
  Extent extent;
  int plane_count = 1;
  Subsampling scale;                  ///< From luma to these planes.
  const NoiseModel* noise = nullptr;  ///< One for each plane.
  ProxyPlane half_luma;               ///< Level 1 of the pyramid, for a brightness with little noise in it.

  /// Of the noise at a pixel inside the planes, in samples squared, averaged over the planes.
  [[nodiscard]] AVD_SHARED float variance_at(int x, int y) const {
    const int brightness = half_luma.row((y << scale.shift_y) / 2)[(x << scale.shift_x) / 2];
    float sum = 0;
    for (int i = 0; i < plane_count; ++i) {
      sum += square(noise[i].sigma_8bit) * relative_variance(noise[i], x, y, brightness);
    }
    return sum * square(kSamplesPerLevel) / static_cast<float>(plane_count);
  }

  /// How many pixels share each independent value of the noise: 1 where it is white, and more the coarser it is.
  [[nodiscard]] AVD_SHARED float grain_area() const {
    float sum = 0;
    for (int i = 0; i < plane_count; ++i) {
      for (const float variance : noise[i].spectrum) sum += square(variance);
    }
    return sum / static_cast<float>(kPatchArea * plane_count);
  }

  [[nodiscard]] AVD_SHARED int inside_x(int x) const { return clamped(x, 0, extent.width - 1); }
  [[nodiscard]] AVD_SHARED int inside_y(int y) const { return clamped(y, 0, extent.height - 1); }
  /// The index of the sample that is nearest to (x, y).
  [[nodiscard]] AVD_SHARED int index(int x, int y) const { return inside_y(y) * extent.stride + inside_x(x); }
};

}  // namespace avdenoise
