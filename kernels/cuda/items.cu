#include "kernels/common/item_jobs.hpp"
#include "kernels/cuda/stages.hpp"

#include "kernels/cuda/grid.cuh"

namespace avdenoise::cuda {
namespace {

constexpr dim3 kBlock(32, 4);

/// A thread does one item.
template <class Job>
__global__ void __launch_bounds__(kBlock.x* kBlock.y) work_items(const __grid_constant__ Job job) {
  const Extent items = job.items();
  if (thread_x() < items.width && thread_y() < items.height) job.work(thread_x(), thread_y());
}

template <class Job>
void launch_items(const Job& job, cudaStream_t stream) {
  work_items<<<blocks_for(kBlock, job.items().width, job.items().height), kBlock, 0, stream>>>(job);
}

}  // namespace

void launch(const AnyItemJob& job, cudaStream_t stream) {
  std::visit([&](const auto* given) { launch_items(*given, stream); }, job);
}

}  // namespace avdenoise::cuda
