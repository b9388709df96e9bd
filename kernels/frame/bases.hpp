#pragma once

#include "kernels/frame/plane.hpp"

namespace avdenoise {

/// Sub-pixel offsets in quarter pixels, from -2 to 2.
inline constexpr int kPhases = 5;
inline constexpr int kWholePixelPhase = 2;

/// An orthonormal 8-point DCT for each sub-pixel phase.
struct Bases {
  using Matrix = std::array<std::array<float, kPatchSide>, kPatchSide>;
  std::array<Matrix, kPhases> by_frequency;  ///< [phase][frequency][position]
  std::array<Matrix, kPhases> by_position;   ///< [phase][position][frequency]

  /// Two matrices in half precision, for tensor cores. Entry i has elements 2i and 2i + 1 of the first, then those of
  /// the second.
  using Tile = std::array<std::array<std::uint16_t, 4>, kPatchArea / 2>;
  using Tiles = std::array<Tile, kPhases * kPhases>;  ///< [phase down * kPhases + phase across]
  alignas(256) Tiles forward_tiles;                   ///< `by_frequency` down, and across.
  /// `by_position` across, and down, each under the window. The rows of the latter are in the order 0 4 1 5 2 6 3 7.
  Tiles inverse_tiles;
};

}  // namespace avdenoise
