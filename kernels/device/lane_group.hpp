#pragma once

#include "kernels/device/portable.hpp"

namespace avdenoise {

/// The threads that share one small item of work: `kLanesOnGpu` successive lanes of a warp, or one thread of the CPU.
/// The whole warp makes each call, since groups that went their own ways would take turns at every shuffle. A kernel's
/// blocks must have one dimension.
template <int kLanesOnGpu>
struct LaneGroup {
#ifdef __CUDA_ARCH__
  static constexpr int kSize = kLanesOnGpu;

  static AVD_SHARED int rank() { return static_cast<int>(threadIdx.x % kSize); }
  /// Orders the members' accesses to memory before it with those after it.
  static AVD_SHARED void sync() { __syncwarp(); }
  /// Joins the members' values with a commutative function. All get the same bits.
  template <class T, class Join>
  static AVD_SHARED T reduce(T value, Join join) {
    AVD_UNROLL
    for (int distance = kSize / 2; distance > 0; distance /= 2) {
      value = join(value, __shfl_xor_sync(~0U, value, distance));
    }
    return value;
  }
  /// Whether it holds for any group of the warp.
  static AVD_SHARED bool for_any_group(bool holds) { return __any_sync(~0U, holds); }
#else
  static constexpr int kSize = 1;

  static AVD_SHARED int rank() { return 0; }
  static AVD_SHARED void sync() {}
  template <class T, class Join>
  static AVD_SHARED T reduce(T value, Join /*join*/) {
    return value;
  }
  static AVD_SHARED bool for_any_group(bool holds) { return holds; }
#endif

  template <class T>
  static AVD_SHARED T sum(T value) {
    return reduce(value, [](T a, T b) { return a + b; });
  }
};

}  // namespace avdenoise
