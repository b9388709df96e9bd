#pragma once

#include "kernels/common/plane.hpp"

namespace avdenoise {

/// Corrections are clamped to this many levels, and a member's weight is an integer from 1 to this.
inline constexpr int kMaxCorrection = 128;
inline constexpr int kMaxWeight = 64;

/// The window is 1 3 4 4 4 4 3 1. Edge taps of 2 gain 0.03 dB, but leave a step where each patch ends.
AVD_SHARED constexpr int window_tap(int position) {
  return lesser(2 * lesser(position, kPatchSide - 1 - position) + 1, 4);
}
inline constexpr int kMaxWindow = 16;

/// One frame's plane of fixed-point sums. Both parts have the plane's extent. Sums may wrap; weights cannot.
struct Accumulator {
  /// Of correction in levels x weight x window x scale, in two's complement.
  std::uint32_t* sums = nullptr;
  /// Of the weights of the patches whose first pixel is here. They are spread by the window when normalising.
  std::uint32_t* weights = nullptr;
};

/// Turns accumulators into corrections in levels, and zeroes their sums.
struct NormalizeJob {
  struct Target {
    Accumulator accumulator;
    Plane<float> correction;
  };

  std::array<Target, kColorPlanes> targets;
  int target_count = 0;
  int scale = 1;
};

/// Weights are cut to this before they are spread, so that the spread cannot wrap either. It is past every limit.
inline constexpr std::uint32_t kSaturatedWeight = 1U << 22;

/// The largest spread weight under which a sum cannot have wrapped.
AVD_SHARED std::uint32_t safe_weight_limit(int scale) {
  return lesser(0x7FFFFFFFU / static_cast<std::uint32_t>(kMaxCorrection * scale), kSaturatedWeight);
}

/// No correction where nothing was added, or so much that the sum may have wrapped.
AVD_SHARED float normalized(std::uint32_t sum, std::uint32_t weight, std::uint32_t weight_limit, float scale) {
  const float mean = static_cast<float>(static_cast<std::int32_t>(sum)) /
                     (static_cast<float>(static_cast<std::int32_t>(weight)) * scale);
  return weight - 1 < weight_limit ? mean : 0;
}

}  // namespace avdenoise
