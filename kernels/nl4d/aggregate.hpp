#pragma once

#include "avdenoise/device.hpp"
#include "kernels/frame/plane.hpp"

namespace avdenoise {

/// Corrections are clamped to this many levels, and a member's weight is an integer from 1 to this.
inline constexpr int kMaxCorrection = 128;
inline constexpr int kMaxWeight = 64;

/// The window is 1 3 4 4 4 4 3 1. Edge taps of 2 gain 0.03 dB, but leave a step where each patch ends.
AVD_SHARED constexpr int window_tap(int position) {
  return lesser(2 * lesser(position, kPatchSide - 1 - position) + 1, 4);
}
inline constexpr int kMaxWindow = 16;

/// Where the sum of a pixel lies. The CPU keeps the plane's rows. A GPU cuts it into columns as wide as a patch, and
/// lays them end to end, so that a patch touches a third fewer cache lines.
AVD_SHARED int place_of_sum(DeviceKind device, const Extent& plane, int x, int y) {
  if (device != DeviceKind::cuda) return y * plane.stride + x;
  return (x & -kPatchSide) * round_up(plane.height, kPatchSide) + y * kPatchSide + (x & (kPatchSide - 1));
}

/// One frame's plane of fixed-point sums. Both parts have the plane's extent. Either may wrap, and `NormalizeJob` can
/// tell where.
struct Accumulator {
  /// Of correction in levels x weight x window x scale, in two's complement, each at its `place_of_sum`.
  std::uint32_t* sums = nullptr;
  /// Of the weights of the patches whose first pixel is here. They are spread by the window when normalising.
  /// Their plane is followed by a 32-bit total for each cell of 8x8 weights, which cannot wrap.
  std::uint16_t* weights = nullptr;

  /// The elements of `weights`, with the totals.
  static std::size_t weight_count(const Extent& plane) {
    const std::size_t pixels = static_cast<std::size_t>(plane.stride) * round_up(plane.height, kPatchSide);
    return pixels + 2 * pixels / kPatchArea;
  }

  [[nodiscard]] AVD_SHARED std::uint32_t* total(const Extent& plane, int cell_x, int cell_y) const {
    auto* totals = reinterpret_cast<std::uint32_t*>(weights + plane.stride * ((plane.height + 7) & ~7));
    return totals + (cell_y * (plane.stride >> 3) + cell_x);
  }

  /// Whether a 16-bit weight of the cell has overflowed. Its weights then fall short of its total, even if one has
  /// carried into the next.
  [[nodiscard]] AVD_SHARED bool has_wrapped(const Extent& plane, int cell_x, int cell_y) const {
    std::uint32_t rest = *total(plane, cell_x, cell_y);
    if (rest <= 0xFFFF) return false;
    const std::uint16_t* cell = weights + (cell_y * plane.stride + cell_x) * kPatchSide;
    AVD_NO_UNROLL
    for (int i = 0; i < kPatchArea; ++i) rest -= cell[i / kPatchSide * plane.stride + i % kPatchSide];
    return rest != 0;
  }

  /// Whether a weight has wrapped in any cell whose patches reach into this one.
  [[nodiscard]] AVD_SHARED bool is_spoiled(const Extent& plane, int cell_x, int cell_y) const {
    const int left = greater(cell_x - 1, 0);
    const int above = greater(cell_y - 1, 0);
    const std::uint32_t any_bits = *total(plane, left, above) | *total(plane, cell_x, above) |
                                   *total(plane, left, cell_y) | *total(plane, cell_x, cell_y);
    return any_bits > 0xFFFF && (has_wrapped(plane, left, above) || has_wrapped(plane, cell_x, above) ||
                                 has_wrapped(plane, left, cell_y) || has_wrapped(plane, cell_x, cell_y));
  }
};

/// Turns accumulators into corrections in levels, and zeroes their sums. A spoiled cell gets no correction.
struct NormalizeJob {
  struct Target {
    Accumulator accumulator;
    Plane<float> correction;
  };

  std::array<Target, kColorPlanes> targets;
  int target_count = 0;
  int scale = 1;
};

/// The largest spread weight under which a sum cannot have wrapped.
AVD_SHARED std::uint32_t safe_weight_limit(int scale) {
  return 0x7FFFFFFFU / static_cast<std::uint32_t>(kMaxCorrection * scale);
}

/// The weighted mean correction in levels. It is 0 where nothing was added, or so much that the sum may have wrapped.
AVD_SHARED float normalized(std::uint32_t sum, std::uint32_t weight, std::uint32_t weight_limit, float scale) {
  const float mean = static_cast<float>(static_cast<std::int32_t>(sum)) /
                     (static_cast<float>(static_cast<std::int32_t>(weight)) * scale);
  return weight - 1 < weight_limit ? mean : 0;
}

}  // namespace avdenoise
