#include "kernels/repair/item_jobs.hpp"

#include "kernels/device/cuda/grid.cuh"
#include "kernels/device/jobs.hpp"
#include "kernels/repair/cuda/geometry.hpp"

namespace avdenoise::cuda::items {

/// A thread does one item.
template <class Job>
__device__ __forceinline__ void work_items(const Job& job) {
  const Extent items = job.items();
  if (thread_x() >= items.width || thread_y() >= items.height) return;
  if constexpr (TeamJob<Job>) {
    typename Job::Candidate candidate;
    if (job.screen(thread_x(), thread_y(), candidate))
      job.candidates.entries[atomicAdd(job.candidates.count, 1U)] = candidate;
  } else {
    job.work(thread_x(), thread_y());
  }
}

#define AVD_ITEM_KERNEL(Job) \
  AVD_KERNEL(kBlock.x* kBlock.y) work_##Job(const __grid_constant__ Job job) { work_items(job); }
AVD_ITEM_JOBS(AVD_ITEM_KERNEL)

}  // namespace avdenoise::cuda::items
