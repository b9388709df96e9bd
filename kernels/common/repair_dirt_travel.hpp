#pragma once

#include "kernels/common/repair_dirt_blob.hpp"

namespace avdenoise {

/// Looks for each blob in the other frames, and spares it if both show it at places on one line through it. An item is
/// one of `kLanes` shares of a cell's search. Lanes that write to one place all write the same value.
struct TravelJob {
  static constexpr int kLanes = 64;

  Unwarped unwarped;
  /// The second frame's distance in time, as a multiple of the first's. It is -1 where they lie on both sides.
  float time_ratio = -1;
  int reach = 32;  ///< In pixels a frame.
  Plane<Suspect> suspects;
  Plane<Verdict> verdicts;

  [[nodiscard]] AVD_SHARED Extent items() const { return {suspects.width * kLanes, suspects.height}; }

  AVD_SHARED void work(int item_x, int cell_y) const {
    const int cell_x = item_x / kLanes;
    Suspect& suspect = suspects.row(cell_y)[cell_x];
    if (suspect.blob.pixels == 0) return;
    const Blob blob = suspect.blob;
    const MovedFrame first(unwarped, 0, cell_x, cell_y);
    const MovedFrame second(unwarped, 1, cell_x, cell_y);
    const bool is_large = blob.is_large();
    const auto shown_near = [&](float x, float y) {
      const int next_x = Split(x + 0.5F).whole;
      const int next_y = Split(y + 0.5F).whole;
      // A track may bend a little, and the faster it is the more.
      const int slack = 2 + (magnitude(next_x) + magnitude(next_y)) / 16;
      bool is_found = false;
      for (int i = 0; i < square(2 * slack + 1) && !is_found; ++i)
        is_found =
            shows(second, first, blob, next_x + i % (2 * slack + 1) - slack, next_y + i / (2 * slack + 1) - slack);
      return is_found;
    };
    for (int down = -reach; down < reach; ++down) {
      for (int right = item_x % kLanes - reach; right < reach; right += kLanes) {
        if (is_large && shows(second, first, blob, right, down)) suspect.is_shown[1] = true;
        if (!shows(first, second, blob, right, down)) continue;
        if (is_large) suspect.is_shown[0] = true;
        // The track may be straight against the background, or on the screen.
        if (shown_near(time_ratio * right, time_ratio * down) ||
            shown_near(time_ratio * (right + first.dx) - second.dx, time_ratio * (down + first.dy) - second.dy)) {
          verdicts.row(cell_y)[cell_x].spared = verdicts.row(cell_y)[cell_x].dirt;
        }
      }
    }
  }

 private:
  /// Whether `frame` has a blob like this one that far away, and is alone of the three in having it there.
  [[nodiscard]] AVD_SHARED bool shows(const MovedFrame& frame, const MovedFrame& third, const Blob& blob, int right,
                                      int down) const {
    const int x = blob.x + right;
    const int y = blob.y + down;
    const Overlay::Pixel there{frame.at(x, y), nearest_in(unwarped.own, x, y) * kLevelsPerSample, third.at(x, y)};
    // A large blob may turn back to where it was, so only the center need lack it.
    const float novelty = blob.is_large() ? there.own - there.first : there.outside();
    if (novelty * blob.peak < 0.3F * square(blob.peak)) return false;
    const float allowed = 0.15F * blob.energy;
    // What lies behind a moving thing changes, so the rim counts above all where it is more like the blob than before.
    const float cap = 0.2F * blob.energy / static_cast<float>(count_of(blob.pixels));
    float sum = frame.error(blob, blob.pixels, right, down, allowed);
    for (CellBits rim = with_rim(blob.pixels) & ~blob.pixels; rim != 0 && sum < allowed; rim &= rim - 1) {
      const float gap = frame.gap(blob, first_of(rim), right, down);
      sum += 0.4F * (gap * blob.peak > 0 ? square(gap) : lesser(square(gap), cap));
    }
    return sum < allowed;
  }
};

}  // namespace avdenoise
