#include "kernels/motion/pyramid.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/frame/cuda/channel_run.cuh"
#include "kernels/motion/cuda/geometry.hpp"
#include "kernels/motion/cuda/packed_rows.cuh"

namespace avdenoise::cuda::pyramid {

/// Each thread writes `kPixelsPerThread` pixels of the proxy or its border. `inner(left, y)` gives such a run, as two
/// words. It may read past the picture's right edge, and its last pixel there is repeated.
template <class Inner>
__device__ __forceinline__ void fill_proxy(const Plane<std::uint8_t>& proxy, Inner inner) {
  await_earlier_kernel();
  const int left = thread_x() * kPixelsPerThread - kProxyBorder;
  const int y = thread_y() - kProxyBorder;
  if (left >= proxy.stride - kProxyBorder || y >= proxy.height + kProxyBorder) return;
  const int first = clamped(left, 0, (proxy.width - 1) / kPixelsPerThread * kPixelsPerThread);
  uint2 run = inner(first, clamped(y, 0, proxy.height - 1));
  if (left < 0 || left + kPixelsPerThread > proxy.width) {
    std::uint32_t places = 0;
    AVD_UNROLL
    for (int i = 0; i < kPixelsPerThread; ++i) places |= (clamped(left + i, 0, proxy.width - 1) - first) << 4 * i;
    run = {__byte_perm(run.x, run.y, places), __byte_perm(run.x, run.y, places >> 16)};
  }
  *reinterpret_cast<uint2*>(proxy.row(y) + left) = run;
}

/// The run whose pixels are `pixel(0)`, `pixel(1)` and so on.
template <class Pixel>
__device__ __forceinline__ uint2 run_of(Pixel pixel) {
  std::uint32_t words[2]{};
  AVD_UNROLL
  for (int i = 0; i < kPixelsPerThread; ++i) words[i / 4] += std::uint32_t{pixel(i)} << i % 4 * 8;
  return {words[0], words[1]};
}

AVD_KERNEL() make_proxy(const ProxyJob job) {
  fill_proxy(job.proxy, [&](int left, int y) {
    const auto samples = *reinterpret_cast<const Run<Sample, kPixelsPerThread>*>(job.source.row(y) + left);
    return run_of([&](int i) { return to_proxy(samples.values[i]); });
  });
}

/// What `reduce` does for shifts of 1, with the four taps of a row in one instruction.
AVD_KERNEL() halve(const ReduceJob job) {
  fill_proxy(job.proxy, [&](int left, int y) {
    constexpr ReduceTaps kTaps{1};
    const std::uint32_t across = kTaps.weight(0) * 0x01000001U + kTaps.weight(1) * 0x00010100U;
    std::array<std::uint32_t, kPixelsPerThread> sums;
    sums.fill(1 << (2 * kTaps.sum_bits() - 1));
    AVD_UNROLL
    for (int tap = 0; tap < kTaps.count(); ++tap) {
      const auto* words = reinterpret_cast<const std::uint32_t*>(job.source.row(kTaps.first(y) + tap) + 2 * left);
      const uint4 middle = __ldg(reinterpret_cast<const uint4*>(words));
      const Words<6> row{{__ldg(words - 1), middle.x, middle.y, middle.z, middle.w, __ldg(words + 4)}};
      AVD_UNROLL
      for (int i = 0; i < kPixelsPerThread; ++i)
        add_products(sums[i], row.from(4 + kTaps.first(i)), across * kTaps.weight(tap));
    }
    return run_of([&](int i) { return sums[i] >> 2 * kTaps.sum_bits(); });
  });
}

AVD_KERNEL() reduce(const ReduceJob job) {
  fill_proxy(job.proxy, [&](int left, int y) {
    std::uint64_t run = 0;
    AVD_NO_UNROLL
    for (int i = 0; i < lesser(kPixelsPerThread, job.proxy.width - left); ++i) {
      run |= std::uint64_t{reduced_pixel(job.source, {job.shift_x}, {job.shift_y}, left + i, y)} << 8 * i;
    }
    return __builtin_bit_cast(uint2, run);
  });
}

}  // namespace avdenoise::cuda::pyramid
