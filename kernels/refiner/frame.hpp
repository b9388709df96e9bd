#pragma once

#include "kernels/device/lanes.hpp"
#include "kernels/frame/ingest.hpp"

// The refiner works on sites. A site is 2x2 pixels of luma, with one value of U and one of V.
namespace avdenoise {

/// The denoised samples of `kPlanes` planes at one place, then the noisy ones. One load fetches them all.
template <int kPlanes>
struct alignas(2 * kPlanes * sizeof(Sample)) Paired {
  std::array<Sample, 2 * kPlanes> values;
};

/// The edge pixels of a paired plane are repeated over a border this wide, which holds any window that touches it.
inline constexpr int kPairedBorder = 12;

/// A frame before and after the first filter. Chroma has one pixel for each site, whatever the video's subsampling.
struct PairedFrame {
  Plane<Paired<1>> luma;
  Plane<Paired<2>> chroma;
};

/// Fills a paired frame, with its borders.
struct PairingJob {
  std::array<Plane<const Sample>, kColorPlanes> samples;  ///< Without data for U and V, chroma is neutral.
  std::array<Plane<const float>, kColorPlanes> corrections;
  Subsampling chroma_scale;
  PairedFrame paired;
};

/// The denoised and the noisy value of the pixel that is nearest to (x, y), in samples.
AVD_SHARED std::array<float, 2> pair_at(const PairingJob& job, int plane, int x, int y) {
  const Plane<const Sample>& samples = job.samples[plane];
  x = clamped(x, 0, samples.width - 1);
  y = clamped(y, 0, samples.height - 1);
  const float noisy = samples.row(y)[x];
  return {noisy + job.corrections[plane].row(y)[x] * kSamplesPerLevel, noisy};
}

AVD_SHARED Paired<1> paired_luma(const PairingJob& job, int x, int y) {
  const auto [denoised, noisy] = pair_at(job, 0, x, y);
  return {{to_sample(denoised), to_sample(noisy)}};
}

/// The mean of the chroma pixels that lie under the site's four pixels of luma.
AVD_SHARED Paired<2> paired_chroma(const PairingJob& job, int x, int y) {
  constexpr Sample kNeutral = 128 * kSamplesPerLevel;
  Paired<2> paired{{kNeutral, kNeutral, kNeutral, kNeutral}};
  if (job.samples[1].data == nullptr) return paired;
  AVD_UNROLL
  for (int plane = 0; plane < 2; ++plane) {
    std::array<float, 2> sums{};
    AVD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const auto pair = pair_at(job, plane + 1, (2 * x + i % 2) >> job.chroma_scale.shift_x,
                                (2 * y + i / 2) >> job.chroma_scale.shift_y);
      sums = {sums[0] + pair[0], sums[1] + pair[1]};
    }
    paired.values[plane] = to_sample(sums[0] / 4);
    paired.values[2 + plane] = to_sample(sums[1] / 4);
  }
  return paired;
}

/// The top left pixel of a square window, which is moved as little as keeps it within the plane's border.
template <int kPlanes>
AVD_SHARED const Paired<kPlanes>* window_at(const Plane<Paired<kPlanes>>& plane, int x, int y, int side) {
  return plane.row(clamped(y, -kPairedBorder, plane.height + kPairedBorder - side)) +
         clamped(x, -kPairedBorder, plane.width + kPairedBorder - side);
}

/// A GPU converts an integer to a float at an eighth of its usual rate, but does these two operations at the full one.
AVD_SHARED float as_float(Sample sample) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(sample | 0x4B000000U) - 0x1p23F;
#else
  return sample;
#endif
}

/// A *tiny* value is a sample over `kTinyGain` and over `kLaterTinyGain`, for sums whose weights can make up for that.
/// A GPU takes the bits as they are, since it multiplies subnormal numbers at its full rate. Only `plus_tiny` may use
/// one, as other arithmetic may flush it to zero.
#ifdef __CUDACC__
inline constexpr float kTinyGain = 0x1p100F;
inline constexpr float kLaterTinyGain = 0x1p49F;

__device__ __forceinline__ Lanes plus_tiny(Lanes sum, float weight, Lanes tiny) {
  asm("fma.rn.f32 %0, %1, %2, %0;" : "+f"(sum) : "f"(weight), "f"(tiny));
  return sum;
}

/// The denoised samples of a row.
AVD_SHARED Lanes tiny_denoised(const Paired<1>* pixels) {
  return __builtin_bit_cast(float, std::uint32_t{pixels->values[0]});
}
#else
inline constexpr float kTinyGain = 1;
inline constexpr float kLaterTinyGain = 1;

AVD_SHARED Lanes plus_tiny(Lanes sum, float weight, Lanes tiny) { return sum + weight * tiny; }

AVD_SHARED Lanes tiny_denoised(const Paired<1>* pixels) { return load_every_other(pixels->values.data()); }
#endif

}  // namespace avdenoise
