#include "kernels/common/pyramid.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kPixelsPerThread = 4;
constexpr dim3 kBlock(32, 8);

/// Each thread writes one word of the proxy or its border, from `pixel(x, y)` at the nearest places inside.
template <class Pixel>
__device__ void fill_proxy(const Plane<std::uint8_t>& proxy, Pixel pixel) {
  const int left = thread_x() * kPixelsPerThread - kProxyBorder;
  const int y = thread_y() - kProxyBorder;
  if (left >= proxy.stride - kProxyBorder || y >= proxy.height + kProxyBorder) return;
  std::uint32_t word = 0;
  AVD_UNROLL
  for (int i = 0; i < kPixelsPerThread; ++i) {
    word |= std::uint32_t{pixel(clamped(left + i, 0, proxy.width - 1), clamped(y, 0, proxy.height - 1))} << 8 * i;
  }
  *reinterpret_cast<std::uint32_t*>(proxy.row(y) + left) = word;
}

__global__ void make_proxy(const ProxyJob job) {
  fill_proxy(job.proxy, [&](int x, int y) { return to_proxy(job.source.row(y)[x]); });
}

__global__ void halve(const ReduceJob job) {
  fill_proxy(job.proxy, [&](int x, int y) { return reduced_pixel(job.source, {1}, {1}, x, y); });
}

__global__ void reduce(const ReduceJob job) {
  fill_proxy(job.proxy, [&](int x, int y) { return reduced_pixel(job.source, {job.shift_x}, {job.shift_y}, x, y); });
}

dim3 blocks_for_proxy(const Extent& proxy) {
  return blocks_for(kBlock, proxy.stride / kPixelsPerThread, proxy.height + 2 * kProxyBorder);
}

}  // namespace

void launch(const ProxyJob& job, cudaStream_t stream) {
  make_proxy<<<blocks_for_proxy(job.proxy), kBlock, 0, stream>>>(job);
}

void launch(const ReduceJob& job, cudaStream_t stream) {
  (job.shift_x == 1 && job.shift_y == 1 ? halve : reduce)<<<blocks_for_proxy(job.proxy), kBlock, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
