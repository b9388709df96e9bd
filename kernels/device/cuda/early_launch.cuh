#pragma once

// From Hopper on, a kernel's blocks can take their places while the one before it in the stream is finishing. That
// saves about 2 us for each kernel of a long chain.
namespace avdenoise::cuda {

/// A kernel with `LaunchShape::starts_early` must call this before it touches global memory, but for a prefetch.
__device__ __forceinline__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Says that this block is nearly done. The next kernel still waits for all that it writes.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace avdenoise::cuda
