#pragma once

#include "kernels/repair/dirt_blob.hpp"

// From the verdicts on single cells to the whole of each blob, and what is put in its place.
namespace avdenoise {

/// Carries both verdicts one cell further through the bodies. An item is a cell.
struct FloodJob {
  Plane<const Suspect> suspects;
  Plane<const Verdict> before;
  Plane<Verdict> after;
  bool spreads_spared = true;  ///< Whether what is spared spreads into the next cell too.

  [[nodiscard]] AVD_SHARED Extent items() const { return after; }
  AVD_SHARED void work(int x, int y) const {
    const Suspect& suspect = suspects.row(y)[x];
    const CellBits body = suspect.body;
    if (body == 0) return void(after.row(y)[x] = {});
    const auto dirt = [&](int dx, int dy) {
      const CellBits bits = verdict_at(before, x + dx, y + dy).dirt;
      return bits != 0 && (dx != 0 || dy != 0) && suspects.row(y + dy)[x + dx].is_confined ? 0 : bits;
    };
    const auto spared = [&](int dx, int dy) { return verdict_at(before, x + dx, y + dy).spared; };
    // A large blob that both other frames show is spared even off a straight track, as a bouncing ball would be. Large
    // blobs are seldom alike by chance.
    const CellBits bouncing = suspect.is_shown[0] && suspect.is_shown[1] ? dirt(0, 0) : 0;
    after.row(y)[x] = {flooded(widened(1, dirt), body),
                       flooded((spreads_spared ? widened(1, spared) : spared(0, 0)) | bouncing, body)};
  }

  static AVD_SHARED Verdict verdict_at(const Plane<const Verdict>& verdicts, int x, int y) {
    return x >= 0 && y >= 0 && x < verdicts.width && y < verdicts.height ? verdicts.row(y)[x] : Verdict{};
  }
};

/// Widens the dirt to take in its soft edge. An item is a cell.
struct DirtMaskJob {
  Plane<const Verdict> verdicts;
  int margin = 1;
  Plane<CellBits> mask;

  [[nodiscard]] AVD_SHARED Extent items() const { return mask; }
  AVD_SHARED void work(int x, int y) const {
    mask.row(y)[x] = widened(margin, [&](int dx, int dy) {
      const Verdict verdict = FloodJob::verdict_at(verdicts, x + dx, y + dy);
      return verdict.dirt & ~verdict.spared;
    });
  }
};

/// Copies a plane, with the mean of the two other frames in the place of its dirt. An item is a run of pixels.
struct DirtFillJob {
  Plane<const Sample> source;
  std::array<Plane<const Sample>, 2> others;
  Plane<const ShiftPair> shifts;  ///< It has no data where the others are warped already.
  Subsampling scale;
  Plane<const CellBits> mask;
  Plane<Sample> target;

  [[nodiscard]] AVD_SHARED Extent items() const { return runs_of(target); }

  AVD_SHARED void work(int run, int y) const {
    copy_run(source, target, run, y);
    const int luma_y = y << scale.shift_y;
    const int cell_y = luma_y / kCellSide;
    CellBits any = 0;
    for (int i = 0; i < 1 << scale.shift_x; ++i) any |= nearest_in(mask, (run << scale.shift_x) + i, cell_y);
    if (any == 0) return;
    // The middle of what a pixel covers, which the margin has already widened.
    const int row = (luma_y + (1 << scale.shift_y) / 2) % kCellSide;
    AVD_NO_UNROLL
    for (int x = run * kRun; x < lesser((run + 1) * kRun, target.width); ++x) {
      const int luma_x = (x << scale.shift_x) + (1 << scale.shift_x) / 2;
      if ((nearest_in(mask, luma_x / kCellSide, cell_y) & bit_at(luma_x % kCellSide, row)) == 0) continue;
      const ShiftPair pair = shifts.data != nullptr ? nearest_in(shifts, luma_x / kCellSide, cell_y) : ShiftPair{};
      const auto seen = [&](int i) {
        return interpolated(others[i], Split(static_cast<float>(x) + pair[i].dx / (1 << scale.shift_x)),
                            Split(static_cast<float>(y) + pair[i].dy / (1 << scale.shift_y)));
      };
      // One of the others may have dirt of its own here, so the mean is held near the median of all three.
      const float first = seen(0);
      const float second = seen(1);
      const float median = source.row(y)[x] - milder(source.row(y)[x] - first, source.row(y)[x] - second);
      const float slack = dirt_tuning::kFillSlack * kSamplesPerLevel;
      target.row(y)[x] = to_sample(clamped((first + second) / 2, median - slack, median + slack));
    }
  }
};

}  // namespace avdenoise
