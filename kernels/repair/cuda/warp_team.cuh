#pragma once

#include "kernels/repair/team.hpp"

#include "kernels/device/cuda/grid.cuh"
#include "kernels/device/dense.hpp"

namespace avdenoise::cuda {

/// Does what `SerialSearchTeam` does, with the lanes of a warp. All must make each call, and all get the same answer.
struct WarpTeam {
  int number;
  int team_count;
  int lane;

  template <class Test>
  __device__ __forceinline__ CellBits which(CellBits among, Test test) const {
    CellBits passed = 0;
    AVD_NO_UNROLL
    for (int first = 0; first < square(kCellSide); first += kWarpSize) {
      const int bit = first + lane;
      passed |= CellBits{__ballot_sync(kWholeWarp, (among >> bit & 1) != 0 && test(bit))} << first;
    }
    return passed;
  }

  template <class Test>
  __device__ __forceinline__ bool any(int end, Test test) const {
    AVD_NO_UNROLL
    for (int first = 0; first < end; first += kWarpSize) {
      if (__any_sync(kWholeWarp, first + lane < end && test(first + lane))) return true;
    }
    return false;
  }

  template <class Terms>
  __device__ __forceinline__ auto sums(int end, Terms terms) const {
    decltype(terms(0)) totals{};
    const auto add = [&](int i) {
      const auto next = terms(i);
      AVD_UNROLL
      for (std::size_t k = 0; k < totals.size(); ++k) totals[k] += next[k];
    };
    // The whole rounds have no test of the lane, so that the loads of several can be in flight at once.
    const int whole = end / kWarpSize * kWarpSize;
    AVD_UNROLL_BY(3)
    for (int first = 0; first < whole; first += kWarpSize) add(first + lane);
    if (whole + lane < end) add(whole + lane);
    AVD_UNROLL
    for (std::size_t k = 0; k < totals.size(); ++k) totals[k] = warp_sum(totals[k]);
    return totals;
  }
};

}  // namespace avdenoise::cuda
