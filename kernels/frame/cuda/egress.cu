#include "kernels/frame/egress.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/frame/cuda/channel_run.cuh"
#include "kernels/frame/cuda/geometry.hpp"
#include "kernels/frame/cuda/sample_names.hpp"

namespace avdenoise::cuda::egress {

/// A thread writes a few runs, one above another. The grid's depth is the component.
template <class Input, class Output>
__device__ __forceinline__ void convert(const EgressJob& job) {
  await_earlier_kernel();
  const EgressJob::Target& target = job.targets[blockIdx.z];
  const int left = thread_x() * kRunPixels;
  const int top = thread_y() * kRows;
  if (left >= target.output.width || top >= target.output.height) return;
  // Correction planes are padded to whole patches.
  const auto corrections_of = [&](int term) {
    const Plane<const float>& plane = target.terms[term].correction;
    std::array<Run<float>, kRows> runs{};
    AVD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      if (term < target.term_count) runs[row] = *reinterpret_cast<const Run<float>*>(plane.row(top + row) + left);
    }
    return runs;
  };
  auto corrections = corrections_of(0);
  const auto inputs = ChannelRuns<Input>(target.input, left).template load<kRows>(top);
  const auto input = [&](int i) { return inputs[i / kRunPixels].values[i % kRunPixels]; };
  float values[kRows * kRunPixels];
  AVD_UNROLL
  for (int i = 0; i < kRows * kRunPixels; ++i) values[i] = rescaled(input(i), target.gain, target.bias);
  AVD_NO_UNROLL
  for (int term = 0; term < target.term_count; ++term) {
    if (term > 0) corrections = corrections_of(term);
    AVD_UNROLL
    for (int i = 0; i < kRows * kRunPixels; ++i) {
      values[i] += corrections[i / kRunPixels].values[i % kRunPixels] * target.terms[term].gain *
                   fold_direction(input(i), target.float_low);
    }
  }
  const ChannelRuns<Output> outputs(target.output, left);
  AVD_UNROLL
  for (int row = 0; row < kRows; ++row) {
    Run<Output> run;
    AVD_UNROLL
    for (int i = 0; i < kRunPixels; ++i) {
      run.values[i] = to_output<Output>(values[row * kRunPixels + i], target.rounding.offset(left + i, top + row),
                                        job.max_code, job.output_shift);
    }
    outputs.store(top + row, run);
  }
}

#define AVD_EGRESS(name, Input, Output) \
  AVD_KERNEL() egress_##name(const __grid_constant__ EgressJob job) { convert<Input, Output>(job); }
#define AVD_EGRESS_FROM(name, Input)            \
  AVD_EGRESS(name##_uint8, Input, std::uint8_t) \
  AVD_EGRESS(name##_uint16, Input, std::uint16_t) AVD_EGRESS(name##_float32, Input, float)
AVD_SAMPLE_TYPES(AVD_EGRESS_FROM)

}  // namespace avdenoise::cuda::egress
