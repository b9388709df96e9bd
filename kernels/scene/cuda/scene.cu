#include "kernels/scene/scene.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/scene/cuda/geometry.hpp"

namespace avdenoise::cuda::scene {

/// A thread counts one cell into its block's counters, which the block then adds to the frame's.
AVD_KERNEL(kThreads) count_pair(const __grid_constant__ SceneJob job) {
  await_earlier_kernel();
  __shared__ std::uint32_t counters[PairStatistics::kCounters];
  for (int i = threadIdx.x; i < PairStatistics::kCounters; i += kThreads) counters[i] = 0;
  __syncthreads();
  const Extent& cells = job.to_previous[0];
  if (thread_x() < cells.width * cells.height) {
    count_cell(job, thread_x() % cells.width, thread_x() / cells.width,
               [&](int counter, std::uint32_t amount) { atomicAdd(&counters[counter], amount); });
  }
  __syncthreads();
  for (int i = threadIdx.x; i < PairStatistics::kCounters; i += kThreads) {
    if (counters[i] != 0) atomicAdd(&job.statistics->counters[i], counters[i]);
  }
}

}  // namespace avdenoise::cuda::scene
