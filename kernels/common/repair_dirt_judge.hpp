#pragma once

#include "kernels/common/repair_dirt_blob.hpp"

// Dirt lies outside the range of the two other frames, where those agree. So does whatever their motion failed to
// follow. Each cell's strongest such blob is weighed.
namespace avdenoise {

/// An item is a cell.
struct JudgeJob {
  Overlay overlay;
  Unwarped unwarped;
  Plane<const Misfit> spots;
  Plane<const Misfit> tiles;
  bool is_one_sided = false;
  float keenness = 1;
  Plane<Suspect> suspects;
  Plane<Verdict> verdicts;

  [[nodiscard]] AVD_SHARED Extent items() const { return suspects; }

  AVD_SHARED void work(int cell_x, int cell_y) const {
    const int left = cell_x * kCellSide;
    const int top = cell_y * kCellSide;
    const Misfit broad = nearest_in(tiles, cell_x / 2, cell_y / 2);
    const float caution = 1 / std::sqrt(std::sqrt(keenness));
    Suspect suspect;
    CellBits strong = 0;
    Blob blob;
    float blob_bar = 0;
    AVD_NO_UNROLL
    for (int spot = 0; spot < 4; ++spot) {
      const int first_x = spot % 2 * kSpotSide;
      const int first_y = spot / 2 * kSpotSide;
      const float doubt = greater(doubt_round(left + first_x, top + first_y), 0.85F * broad.doubt);
      const float bar = lesser(caution * (1.5F + 0.4F * doubt + 0.7F * broad.own), 30.F);
      for (int y = first_y; y < lesser(first_y + kSpotSide, overlay.own.height - top); ++y) {
        for (int x = first_x; x < lesser(first_x + kSpotSide, overlay.own.width - left); ++x) {
          const float outside = overlay.inside(left + x, top + y).outside();
          if (magnitude(outside) <= bar) continue;
          suspect.body |= bit_at(x, y);
          if (magnitude(outside) <= 2 * bar) continue;
          strong |= bit_at(x, y);
          if (magnitude(outside) <= magnitude(blob.peak)) continue;
          blob = {.x = left + x, .y = top + y, .peak = outside};
          blob_bar = bar;
        }
      }
    }
    CellBits seeds = 0;
    if (strong != 0) {
      outline(blob, blob_bar);
      if (is_dirt(blob, cell_x, cell_y, broad)) {
        // A fat blob is looked for by a wider window, which takes in its edge.
        while (count_of(blob.pixels) >= 22 && blob.step < 8) {
          blob.step *= 2;
          outline(blob, blob_bar);
        }
        suspect.blob = blob;
        for (; strong != 0; strong &= strong - 1) {
          const int bit = first_of(strong);
          const float outside = overlay.inside(left + bit % kCellSide, top + bit / kCellSide).outside();
          if (magnitude(outside) > 0.4F * magnitude(blob.peak)) seeds |= CellBits{1} << bit;
        }
      }
    }
    suspects.row(cell_y)[cell_x] = suspect;
    verdicts.row(cell_y)[cell_x] = {.dirt = seeds};
  }

 private:
  /// By how much the other frames disagree within about six pixels.
  [[nodiscard]] AVD_SHARED float doubt_round(int x, int y) const {
    float sum = 0;
    AVD_UNROLL
    for (int i = 0; i < 9; ++i) sum += nearest_in(spots, x / kSpotSide + i % 3 - 1, y / kSpotSide + i / 3 - 1).doubt;
    return sum / 9;
  }

  [[nodiscard]] AVD_SHARED Overlay::Pixel pixel_of(const Blob& blob, int bit) const {
    return overlay.at(blob.x_of(bit), blob.y_of(bit));
  }

  /// Fills in the pixels and the energy of a blob whose peak is known.
  AVD_SHARED void outline(Blob& blob, float bar) const {
    const float least = greater(bar, 0.3F * magnitude(blob.peak)) * magnitude(blob.peak);
    CellBits alike = 0;
    AVD_NO_UNROLL
    for (int bit = 0; bit < square(kCellSide); ++bit)
      alike |= CellBits{pixel_of(blob, bit).outside() * blob.peak > least} << bit;
    blob.pixels = flooded(bit_at(Blob::kPeak, Blob::kPeak), alike);
    blob.energy = 0;
    for (CellBits rest = blob.pixels; rest != 0; rest &= rest - 1)
      blob.energy += square(pixel_of(blob, first_of(rest)).outside());
  }

  /// Adds up the logarithms of the odds that each measure gives. docs/repair.md says how their weights were chosen.
  [[nodiscard]] AVD_SHARED bool is_dirt(const Blob& blob, int cell_x, int cell_y, const Misfit& broad) const {
    const auto by_sides = [&](float with_both, float with_one) { return is_one_sided ? with_one : with_both; };
    const Misfit wide = wide_misfit(cell_x, cell_y);
    const Shift shift = unwarped.shifts.row(cell_y)[cell_x][0];
    const float unrest = 1 + unrest_round(blob);
    float odds = by_sides(-3.1F, -2.3F) + 3 * std::log(keenness);
    // Dirt is strong, long for its bulk, and lies on a picture that fits.
    odds += by_sides(3.15F, 2.85F) * std::log(magnitude(blob.peak));
    odds += by_sides(1.4F, 1.45F) * std::log(blob.energy / square(blob.peak));
    odds -= by_sides(0.45F, 0.3F) * std::log(static_cast<float>(1 + count_of(blob.pixels & ~with_rim(~blob.pixels))));
    odds -= by_sides(0.9F, 0.85F) * std::log(unrest);
    odds -= by_sides(0.6F, 1.35F) * std::log(1 + doubt_round(blob.x, blob.y));
    odds -= by_sides(3.4F, 2.8F) * std::log(1 + broad.own);
    odds -= by_sides(3.35F, 6.3F) * std::log(wide.own / wide.doubt);
    // A restless spot in a quiet picture is something that moves on its own, such as a hand.
    odds -= 2.5F * std::log(greater(unrest / (greater(2.5F, 0.8F * wide.doubt) * wide.doubt), 1.F));
    // Things come into view at the frame's edge, and where the vectors differ by much for their length.
    odds -= by_sides(0.95F, 1.9F) * static_cast<float>(leaves_frame(blob.x, blob.y));
    odds -= by_sides(1.15F, 1.F) * std::log(0.3F + shear(cell_x, cell_y));
    odds += 0.3F * std::log(1 + magnitude(shift.dx) + magnitude(shift.dy));
    // The dearest measure is taken only where it can matter.
    const auto with_rematch = [&](float error) { return odds + by_sides(1.7F, 1.35F) * std::log(0.05F + error); };
    return with_rematch(1) > 0 && (with_rematch(0) > 0 || with_rematch(rematch(blob, cell_x, cell_y)) > 0);
  }

  /// One level more than the mean misfit within 100 pixels.
  [[nodiscard]] AVD_SHARED Misfit wide_misfit(int cell_x, int cell_y) const {
    Misfit sum{25, 25};
    AVD_NO_UNROLL
    for (int i = 0; i < 25; ++i) {
      const Misfit tile = nearest_in(tiles, cell_x / 2 + 3 * (i % 5 - 2), cell_y / 2 + 3 * (i / 5 - 2));
      sum = {sum.doubt + tile.doubt, sum.own + tile.own};
    }
    return {sum.doubt / 25, sum.own / 25};
  }

  /// How badly the frames fit near a blob, leaving out what may be the same dirt.
  [[nodiscard]] AVD_SHARED float unrest_round(const Blob& blob) const {
    float sum = 0;
    float count = 1;
    AVD_NO_UNROLL
    for (int y = blob.y - 8; y <= blob.y + 8; y += 2) {
      for (int x = blob.x - 8; x <= blob.x + 8; x += 2) {
        const Overlay::Pixel pixel = overlay.at(x, y);
        if (pixel.outside() * blob.peak > 0.2F * square(blob.peak)) continue;
        sum += lesser(pixel.misfit(), 40.F) + lesser(pixel.doubt(), 40.F);
        ++count;
      }
    }
    return sum / count;
  }

  /// How much the vectors differ among the cells nearby, in pixels.
  [[nodiscard]] AVD_SHARED float shear(int cell_x, int cell_y) const {
    const ShiftPair own = unwarped.shifts.row(cell_y)[cell_x];
    float sum = 0;
    AVD_NO_UNROLL
    for (int i = 0; i < 25; ++i) {
      const ShiftPair other = nearest_in(unwarped.shifts, cell_x + i % 5 - 2, cell_y + i / 5 - 2);
      const auto gap = [&](int to) {
        return magnitude(other[to].dx - own[to].dx) + magnitude(other[to].dy - own[to].dy);
      };
      sum += lesser(gap(0) + gap(1), 12.F);
    }
    return sum / 25;
  }

  /// The error of the best match of the blob and its rim that is a few pixels off in either frame, over its energy.
  [[nodiscard]] AVD_SHARED float rematch(const Blob& blob, int cell_x, int cell_y) const {
    constexpr int kReach = 5;
    const CellBits rim = with_rim(with_rim(blob.pixels)) & ~blob.pixels;
    float best = blob.energy;
    AVD_NO_UNROLL
    for (int other = 0; other < 2; ++other) {
      const MovedFrame frame(unwarped, other, cell_x, cell_y);
      AVD_NO_UNROLL
      for (int i = 0; i < square(2 * kReach + 1); ++i) {
        const int right = i % (2 * kReach + 1) - kReach;
        const int down = i / (2 * kReach + 1) - kReach;
        if (magnitude(frame.gap(blob, Blob::kPeak * (kCellSide + 1), right, down)) > 0.6F * magnitude(blob.peak))
          continue;
        const float own = frame.error(blob, blob.pixels, right, down, best);
        best = lesser(best, own + frame.error(blob, rim, right, down, 2 * (best - own)) / 2);
      }
    }
    return best / blob.energy;
  }

  [[nodiscard]] AVD_SHARED bool leaves_frame(int x, int y) const {
    bool result = false;
    for (const Shift shift : unwarped.shifts.row(y / kCellSide)[x / kCellSide]) {
      const int there_x = x + Split(shift.dx + 0.5F).whole;
      const int there_y = y + Split(shift.dy + 0.5F).whole;
      result |= there_x < 0 || there_y < 0 || there_x >= overlay.own.width || there_y >= overlay.own.height;
    }
    return result;
  }
};

}  // namespace avdenoise
