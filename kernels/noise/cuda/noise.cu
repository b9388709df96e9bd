#include "kernels/noise/window.hpp"

#include "kernels/device/cuda/async_copy.cuh"
#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/noise/cuda/geometry.hpp"

namespace avdenoise::cuda::noise {

/// The threads of one block, as the measurement and the model ask for them.
template <int kThreads>
struct BlockTeam {
  template <class Visit>
  __device__ __forceinline__ void each(int count, Visit visit) const {
    for (int i = threadIdx.x; i < count; i += kThreads) visit(i);
    __syncthreads();
  }

  /// A warp takes one sum at a time, always in the same order.
  template <class Term, class Done>
  __device__ __forceinline__ void sum_blocks(int count, Term term, Done done) const {
    const int warp = threadIdx.x / kWarpSize;
    const int lane = threadIdx.x % kWarpSize;
    for (int i = warp; i < count; i += kThreads / kWarpSize) {
      decltype(term(0, 0)) sums{};
#pragma unroll sizeof(sums) <= 2 * sizeof(float) ? 32 : 8
      for (int block = 0; block < kNoiseBlocks; block += kWarpSize) {
        const auto terms = term(i, block + lane);
        AVD_UNROLL
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += terms[k];
      }
      AVD_UNROLL
      for (float& sum : sums) sum = warp_sum(sum);
      if (lane == 0) done(i, sums);
    }
    __syncthreads();
  }
};

/// Eight lanes sample one block of pixels. The grid's height is the plane.
AVD_KERNEL(kSampleThreads, 5) sample_blocks(const __grid_constant__ NoiseSampleJob job) {
  __shared__ BlockSampler::Work work[kSampleThreads / kPatchSide];
  await_earlier_kernel();
  BlockSampler(job, blockIdx.y, thread_x() / kPatchSide, work[threadIdx.x / kPatchSide]).run();
}

/// Copies some layers to shared memory. From the cache, each row of weights would cost a thread its whole latency.
template <class Layers>
__device__ __forceinline__ const Layers& share(const Layers& layers) {
  __shared__ Layers copy;
  AVD_UNROLL
  for (int first = 0; first < sizeof(Layers) / sizeof(uint4); first += kPredictThreads) {
    const int i = first + threadIdx.x;
    if (i < sizeof(Layers) / sizeof(uint4))
      start_copy(reinterpret_cast<uint4*>(&copy) + i, reinterpret_cast<const uint4*>(&layers) + i, true);
  }
  await_copies();
  __syncthreads();
  return copy;
}

/// In both, a thread predicts for one block of pixels. The grid's height is the plane.
AVD_KERNEL(kPredictThreads) predict_alone(const __grid_constant__ NoiseMeasureJob job) {
  await_earlier_kernel();
  NoiseMeasure(job, blockIdx.y).predict(share(job.network->opening), thread_x());
}
AVD_KERNEL(kPredictThreads) predict_again(const __grid_constant__ NoiseMeasureJob job, int step) {
  await_earlier_kernel();
  NoiseMeasure(job, blockIdx.y).predict(share(job.network->rounds[step - 1]), step, thread_x());
}

/// A block pools one plane.
AVD_KERNEL(kPoolThreads, 2) pool_predictions(const __grid_constant__ NoiseMeasureJob job, int step) {
  await_earlier_kernel();
  NoiseMeasure(job, blockIdx.x).pool(step, BlockTeam<kPoolThreads>{});
}

AVD_KERNEL(kModelThreads, 2) build_models(const __grid_constant__ NoiseModelJob job) {
  __shared__ NoiseWindowState state;
  await_earlier_kernel();
  BlockTeam<kModelThreads> team;
  NoiseWindow(job, blockIdx.x, team, state).run();
}

}  // namespace avdenoise::cuda::noise
