#pragma once

#include <bit>
#include <cstring>

#include "kernels/device/portable.hpp"

// Shared code steps through a row by `kLaneCount` values. A GPU's thread takes one at a time. The CPU takes a vector,
// which has to be spelt out: GCC leaves short loops over samples scalar, or passes their sums through memory.
namespace avdenoise {

#ifdef __CUDACC__
using Lanes = float;

AVD_SHARED Lanes load_lanes(const float* values) { return *values; }
AVD_SHARED Lanes load_every_other(const std::uint16_t* values) { return *values; }
AVD_SHARED float lane(Lanes lanes, int /*index*/) { return lanes; }
AVD_SHARED float sum_of(Lanes lanes) { return lanes; }
AVD_SHARED void prefetch_further(const void* /*in_row*/) {}
/// lanes x factor + term, clamped to between 0 and 1.
__device__ __forceinline__ Lanes saturated(Lanes lanes, Lanes factor, Lanes term) {
  asm("fma.rn.sat.f32 %0, %0, %1, %2;" : "+f"(lanes) : "f"(factor), "f"(term));
  return lanes;
}
#else
template <class T>
using FourOf [[gnu::vector_size(4 * sizeof(T))]] = T;
using Lanes = FourOf<float>;

/// The bytes at `from` need no alignment.
template <class T>
AVD_SHARED FourOf<T> load_four(const void* from) {
  FourOf<T> four;
  std::memcpy(&four, from, sizeof(four));
  return four;
}
AVD_SHARED Lanes load_lanes(const float* values) { return load_four<float>(values); }
AVD_SHARED Lanes load_every_other(const std::uint16_t* values) {
  constexpr int kShift = std::endian::native == std::endian::little ? 0 : 16;
  return __builtin_convertvector(load_four<std::int32_t>(values) >> kShift & 0xFFFF, Lanes);
}
AVD_SHARED float lane(Lanes lanes, int index) { return lanes[index]; }
AVD_SHARED float sum_of(Lanes lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }
AVD_SHARED Lanes saturated(Lanes lanes, Lanes factor, Lanes term) {
  return clamped(lanes * factor + term, Lanes{}, Lanes{} + 1);
}
/// Asks for what lies a little further along a row, for code that reads more rows than the processor follows by itself.
AVD_SHARED void prefetch_further(const void* in_row) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(in_row) + 192), 0, 2);
}
#endif

inline constexpr int kLaneCount = sizeof(Lanes) / sizeof(float);

AVD_SHARED Lanes in_every_lane(float value) { return value - Lanes{}; }

}  // namespace avdenoise
