#pragma once

#include "kernels/common/plane.hpp"

namespace avdenoise {

/// Sub-pixel offsets in quarter pixels, from -2 to 2.
inline constexpr int kPhases = 5;
inline constexpr int kWholePixelPhase = 2;

/// An orthonormal 8-point DCT for each sub-pixel phase.
struct Bases {
  using Matrix = std::array<std::array<float, kPatchSide>, kPatchSide>;
  std::array<Matrix, kPhases> by_frequency;  ///< [phase][frequency][position]
  std::array<Matrix, kPhases> by_position;   ///< [phase][position][frequency]
};

}  // namespace avdenoise
