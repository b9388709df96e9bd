#include "kernels/common/egress.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr int kRowsPerThread = 8;
constexpr dim3 kBlock(64, 4);

/// A thread writes a short column, with all its loads in flight at once. The grid's depth is the component.
template <class Input, class Output>
__global__ void egress(const __grid_constant__ EgressJob job) {
  const EgressJob::Target& target = job.targets[blockIdx.z];
  const int x = thread_x();
  const int top = thread_y() * kRowsPerThread;
  const int last = target.output.height - 1;
  if (x >= target.output.width || top > last) return;
  float values[kRowsPerThread];
  float directions[kRowsPerThread];
  AVD_UNROLL
  for (int i = 0; i < kRowsPerThread; ++i) {
    const Input input = target.input.row<const Input>(lesser(top + i, last))[x * target.input.step];
    values[i] = rescaled(input, target.gain, target.bias);
    directions[i] = fold_direction(input, target.float_low);
  }
  for (int term = 0; term < target.term_count; ++term) {
    // Correction planes hold a whole number of patches down.
    AVD_UNROLL
    for (int i = 0; i < kRowsPerThread; ++i)
      values[i] += target.terms[term].correction.row(top + i)[x] * target.terms[term].gain * directions[i];
  }
  AVD_UNROLL
  for (int i = 0; i < kRowsPerThread; ++i) {
    if (top + i > last) break;
    target.output.row<Output>(top + i)[x * target.output.step] =
        to_output<Output>(values[i], target.rounding.offset(x, top + i), job.max_code, job.output_shift);
  }
}

}  // namespace

void launch(const EgressJob& job, cudaStream_t stream) {
  const Channel& luma = job.targets[0].output;
  const dim3 grid = blocks_for(kBlock, luma.width, divide_up(luma.height, kRowsPerThread), job.target_count);
  with_sample_type(job.input_type, [&](auto input) {
    with_sample_type(job.output_type,
                     [&](auto output) { egress<decltype(input), decltype(output)><<<grid, kBlock, 0, stream>>>(job); });
  });
}

}  // namespace avdenoise::cuda
