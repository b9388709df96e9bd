#include "kernels/common/pyramid.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kPixelsPerThread = 4;
constexpr dim3 kBlock(32, 8);

/// Each thread writes one word of the guide or its border, from `pixel(x, y)` at the nearest places inside.
template <class Pixel>
__device__ void fill_guide(const Plane<std::uint8_t>& guide, Pixel pixel) {
  const int left = thread_x() * kPixelsPerThread - kGuideBorder;
  const int y = thread_y() - kGuideBorder;
  if (left >= guide.stride - kGuideBorder || y >= guide.height + kGuideBorder) return;
  std::uint32_t word = 0;
  AVD_UNROLL
  for (int i = 0; i < kPixelsPerThread; ++i) {
    word |= std::uint32_t{pixel(clamped(left + i, 0, guide.width - 1), clamped(y, 0, guide.height - 1))} << 8 * i;
  }
  *reinterpret_cast<std::uint32_t*>(guide.row(y) + left) = word;
}

__global__ void make_guide(const GuideJob job) {
  fill_guide(job.guide, [&](int x, int y) { return to_guide(job.source.row(y)[x]); });
}

__global__ void halve(const ReduceJob job) {
  fill_guide(job.guide, [&](int x, int y) { return reduced_pixel(job.source, {1}, {1}, x, y); });
}

__global__ void reduce(const ReduceJob job) {
  fill_guide(job.guide, [&](int x, int y) { return reduced_pixel(job.source, {job.shift_x}, {job.shift_y}, x, y); });
}

dim3 blocks_for_guide(const Extent& guide) {
  return blocks_for(kBlock, guide.stride / kPixelsPerThread, guide.height + 2 * kGuideBorder);
}

}  // namespace

void launch(const GuideJob& job, cudaStream_t stream) {
  make_guide<<<blocks_for_guide(job.guide), kBlock, 0, stream>>>(job);
}

void launch(const ReduceJob& job, cudaStream_t stream) {
  (job.shift_x == 1 && job.shift_y == 1 ? halve : reduce)<<<blocks_for_guide(job.guide), kBlock, 0, stream>>>(job);
}

}  // namespace avdenoise::cuda
