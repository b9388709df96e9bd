#include "kernels/common/ingest.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kRowsPerThread = 8;
constexpr dim3 kBlock(64, 4);

/// A thread converts a short column, with all its loads in flight at once. The grid's depth is the plane.
template <class T>
__global__ void ingest(const __grid_constant__ IngestJob job) {
  const IngestJob::Target& target = job.targets[blockIdx.z];
  const int x = thread_x();
  const int top = thread_y() * kRowsPerThread;
  if (x >= target.plane.width || top >= target.plane.height) return;
  const Channel& channel = target.terms[0].channel;
  if (target.term_count > 1 || x >= channel.width || top + kRowsPerThread > channel.height) {
    for (int y = top; y < lesser(top + kRowsPerThread, target.plane.height); ++y) {
      target.plane.row(y)[x] = ingest_sample<T>(target, x, y);
    }
    return;
  }
  T values[kRowsPerThread];
  AVD_UNROLL
  for (int i = 0; i < kRowsPerThread; ++i) values[i] = channel.row<const T>(top + i)[x * channel.step];
  AVD_UNROLL
  for (int i = 0; i < kRowsPerThread; ++i)
    target.plane.row(top + i)[x] =
        to_sample(target.bias + target.terms[0].gain * folded(values[i], target.terms[0].float_low));
}

}  // namespace

void launch(const IngestJob& job, cudaStream_t stream) {
  const Extent& luma = job.targets[0].plane;
  const dim3 grid = blocks_for(kBlock, luma.width, divide_up(luma.height, kRowsPerThread), job.target_count);
  with_sample_type(job.type, [&](auto sample) { ingest<decltype(sample)><<<grid, kBlock, 0, stream>>>(job); });
}

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, ingest<std::uint8_t>);
}

}  // namespace avdenoise::cuda
