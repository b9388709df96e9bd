#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"

namespace avdenoise::cuda::memory {

/// A thread zeroes a few words, a block's width apart.
AVD_KERNEL(kThreads) clear_words(std::uint32_t* words, std::size_t count) {
  await_earlier_kernel();
  admit_next_kernel();
  AVD_UNROLL
  for (int i = 0; i < kWordsPerThread; ++i) {
    const std::size_t index = (std::size_t{blockIdx.x} * kWordsPerThread + i) * kThreads + threadIdx.x;
    if (index < count) words[index] = 0;
  }
}

}  // namespace avdenoise::cuda::memory
