#pragma once

#include "kernels/repair/cell_bits.hpp"
#include "kernels/repair/dirt_neighbors.hpp"
#include "kernels/repair/team.hpp"

// A blob that may be dirt, and how it is compared with other frames.
namespace avdenoise {

/// One cell's pixels that are taken for dirt so far, and those of them that are spared after all.
struct alignas(16) Verdict {
  CellBits dirt = 0;
  CellBits spared = 0;
};

/// The pixels joined to a cell's strongest one, in a window of a cell's size round that.
struct Blob {
  static constexpr int kPeak = 3;  ///< The strongest pixel's row and column in the window.

  CellBits pixels = 0;
  int x = 0;
  int y = 0;
  int step = 1;      ///< The window takes every so many pixels.
  float peak = 0;    ///< How far the strongest lies outside the other frames' range, in levels, with the sign.
  float energy = 0;  ///< The sum over its pixels of the square of how far they lie outside.

  [[nodiscard]] AVD_SHARED bool is_large() const { return count_of(pixels) * step * step >= dirt_tuning::kLargePixels; }
  /// Whether it runs through its window from side to side.
  [[nodiscard]] AVD_SHARED bool is_long() const {
    constexpr CellBits kTopRow = 0xFF;
    return ((pixels & kTopRow) != 0 && (pixels & kTopRow << 56) != 0) ||
           ((pixels & kLeftColumn) != 0 && (pixels & kLeftColumn << 7) != 0);
  }
  [[nodiscard]] AVD_SHARED int x_of(int bit) const { return x + (bit % kCellSide - kPeak) * step; }
  [[nodiscard]] AVD_SHARED int y_of(int bit) const { return y + (bit / kCellSide - kPeak) * step; }
};

/// A cell that a team should look into.
struct DirtCandidate {
  int cell_x = 0;
  int cell_y = 0;
  CellBits strong = 0;  ///< The pixels that lie outside by more than twice the threshold.
  int x = 0;            ///< The strongest of them, with its `Blob::peak` and its threshold.
  int y = 0;
  float peak = 0;
  float threshold = 0;
};

struct alignas(16) Suspect {
  CellBits body = 0;  ///< The pixels that would be dirt if they were joined to some.
  Blob blob;          ///< It has no pixels unless it was judged to be dirt.
  /// Whether each of the other frames has a blob like it, anywhere nearby.
  std::array<bool, 2> is_shown{};
  bool is_confined = false;  ///< Its dirt does not spread to other cells.
  float signed_energy = 0;   ///< Of the cell's blob, however that was judged, with the sign of its peak.
};

/// Another frame in the center's light, moved as a whole by one cell's vector. Warping can tear or drop a small thing
/// that moves on its own.
class MovedFrame {
 public:
  AVD_SHARED MovedFrame(const Unwarped& frames, int other, int cell_x, int cell_y)
      : dx(Split(frames.shifts.row(cell_y)[cell_x][other].dx + 0.5F).whole),
        dy(Split(frames.shifts.row(cell_y)[cell_x][other].dy + 0.5F).whole),
        own_(frames.own),
        luma_(frames.others[other].luma),
        light_(frames.others[other].light, frames.black_level, frames.shifts, cell_x, cell_y) {}

  /// In levels.
  [[nodiscard]] AVD_SHARED float at(int x, int y) const {
    return light_.of(nearest_in(luma_, x + dx, y + dy)) * kLevelsPerSample;
  }
  /// By how much the frame differs from a pixel of the center, `right` and `down` from it.
  [[nodiscard]] AVD_SHARED float gap(int x, int y, int right, int down) const {
    return at(x + right, y + down) - nearest_in(own_, x, y) * kLevelsPerSample;
  }
  /// Whether the squares of the blob's gaps and the `rim_cost` of each gap of `rim` add up to less than `allowed`.
  template <class Cost>
  [[nodiscard]] AVD_SHARED bool matches(const Blob& blob, CellBits rim, int right, int down, float allowed,
                                        Cost rim_cost) const {
    // It goes by whole rows, so that a GPU does not wait for each pixel in turn. The peak's row fails soonest.
    float sum = 0;
    AVD_NO_UNROLL
    for (int turn = 0; turn < kCellSide && sum < allowed; ++turn) {
      const int first = (Blob::kPeak + turn) % kCellSide * kCellSide;
      const auto inner = static_cast<std::uint8_t>(blob.pixels >> first);
      const auto outer = static_cast<std::uint8_t>(rim >> first);
      if ((inner | outer) == 0) continue;
      AVD_UNROLL
      for (int column = 0; column < kCellSide; ++column) {
        const float difference = gap(blob.x_of(column), blob.y_of(first), right, down);
        sum += (inner >> column & 1) != 0 ? square(difference) : (outer >> column & 1) != 0 ? rim_cost(difference) : 0;
      }
    }
    return sum < allowed;
  }

  int dx;
  int dy;

 private:
  const Plane<const Sample>& own_;
  const Plane<const Sample>& luma_;
  LocalLight light_;
};

}  // namespace avdenoise
