#pragma once

#include "kernels/repair/dirt_blob.hpp"
#include "kernels/repair/dirt_network.hpp"

namespace avdenoise {

/// All that is known of three frames before any blob is looked at.
struct DirtEvidence {
  Overlay overlay;
  Unwarped unwarped;
  Plane<const Misfit> spots;
  Plane<const Misfit> tiles;
  Spikes spikes;
  /// The second frame's distance in time, as a multiple of the first's. It is -1 where they lie on both sides.
  int time_ratio = -1;

  /// By how much the other frames disagree within about six pixels.
  [[nodiscard]] AVD_SHARED float disagreement_round(int x, int y) const {
    float sum = 0;
    AVD_UNROLL
    for (int i = 0; i < 9; ++i)
      sum += nearest_in(spots, x / kSpotSide + i % 3 - 1, y / kSpotSide + i / 3 - 1).disagreement;
    return sum / 9;
  }
  /// By how many pixels a cell's second vector misses the straight track through its first.
  [[nodiscard]] AVD_SHARED float bend_of(const ShiftPair& shifts) const {
    return magnitude(shifts[1].dx - time_ratio * shifts[0].dx) + magnitude(shifts[1].dy - time_ratio * shifts[0].dy);
  }
  [[nodiscard]] AVD_SHARED Overlay::Pixel pixel_of(const Blob& blob, int bit) const {
    return overlay.at(blob.x_of(bit), blob.y_of(bit));
  }
};

/// Describes a blob to `DirtNetwork`. The features' scales and floors belong to the weights, so any change here needs
/// a new fit. Strengths are relative to the blob's peak, with its sign.
template <SearchTeam Team>
class DirtFeatures {
 public:
  AVD_SHARED DirtFeatures(const Team& team, const DirtEvidence& evidence, const Blob& blob)
      : team_(team),
        evidence_(evidence),
        blob_(blob),
        cell_x_(blob.x / kCellSide),
        cell_y_(blob.y / kCellSide),
        per_peak_(1 / blob.peak) {}

  /// Those that cost little.
  [[nodiscard]] AVD_SHARED Vector<DirtNetwork::kQuickFeatures> quick() const {
    const Extent& frame = evidence_.overlay.own;
    const int margin = lesser(lesser(blob_.x, frame.width - 1 - blob_.x), lesser(blob_.y, frame.height - 1 - blob_.y));
    return joined(of_blob(), std::array{log_of(static_cast<float>(lesser(margin, 24)))}, of_vectors(), of_crowd());
  }

  [[nodiscard]] AVD_SHARED Vector<DirtNetwork::kFeatures> all(const Vector<DirtNetwork::kQuickFeatures>& first) const {
    return joined(first, of_rim(), of_edge(), of_surroundings(1), of_surroundings(2), of_surroundings(4), of_spikes(),
                  of_density());
  }

  /// Whether either frame matches the blob and its rim a few pixels off, with less error than `allowed`.
  [[nodiscard]] AVD_SHARED bool has_match(float allowed) const {
    constexpr int kReach = 5;
    const CellBits rim = with_rim(with_rim(blob_.pixels)) & ~blob_.pixels;
    AVD_NO_UNROLL
    for (int other = 0; other < 2; ++other) {
      const MovedFrame frame(evidence_.unwarped, other, cell_x_, cell_y_);
      const auto matches = [&](int i) {
        const int right = i % (2 * kReach + 1) - kReach;
        const int down = i / (2 * kReach + 1) - kReach;
        return magnitude(frame.gap(blob_.x, blob_.y, right, down)) <= 0.6F * magnitude(blob_.peak) &&
               frame.matches(blob_, rim, right, down, allowed, [](float gap) { return square(gap) / 2; });
      };
      if (team_.any(square(2 * kReach + 1), matches)) return true;
    }
    return false;
  }

 private:
  /// The levels that limited range leaves beyond black. In full range dirt reaches 0, and must look no different there.
  static constexpr float kLeastRoom = 16;

  static AVD_SHARED float log_of(float value) { return std::log(1 + value); }
  /// For a ratio from about 0.03 up.
  static AVD_SHARED float log_of_ratio(float ratio) { return std::log(0.03F + ratio); }

  template <std::size_t... kCounts>
  static AVD_SHARED Vector<(kCounts + ...)> joined(const std::array<float, kCounts>&... parts) {
    Vector<(kCounts + ...)> features;
    std::size_t next = 0;
    const auto append = [&](const auto& part) {
      AVD_UNROLL
      for (std::size_t i = 0; i < part.size(); ++i) features[next++] = part[i];
    };
    (append(parts), ...);
    return features;
  }

  /// The blob's strength and shape, and how well the frames fit round it.
  [[nodiscard]] AVD_SHARED Vector<16> of_blob() const {
    const Misfit broad = nearest_in(evidence_.tiles, cell_x_ / 2, cell_y_ / 2);
    const Overlay::Pixel peak = evidence_.overlay.inside(blob_.x, blob_.y);
    const Shift shift = evidence_.unwarped.shifts.row(cell_y_)[cell_x_][0];
    const auto [wide_disagreement, wide_own] = team_.sums(25, [&](int i) {
      const Misfit tile = nearest_in(evidence_.tiles, cell_x_ / 2 + 3 * (i % 5 - 2), cell_y_ / 2 + 3 * (i / 5 - 2));
      return std::array{tile.disagreement / 25, tile.own / 25};
    });
    CellBits columns = blob_.pixels | blob_.pixels >> 32, rows = blob_.pixels | blob_.pixels >> 4;
    columns |= columns >> 16;
    rows |= rows >> 2;
    return {std::log(magnitude(blob_.peak)),
            std::log(blob_.energy * square(per_peak_)),
            log_of(static_cast<float>(count_of(blob_.pixels & ~with_rim(~blob_.pixels)))),
            log_of(static_cast<float>(count_of((columns | columns >> 8) & 0xFF))),
            log_of(static_cast<float>(count_of((rows | rows >> 1) & kLeftColumn))),
            log_of(evidence_.disagreement_round(blob_.x, blob_.y)),
            log_of(peak.disagreement()),
            log_of(broad.own),
            log_of(broad.disagreement),
            log_of(wide_own),
            log_of(wide_disagreement),
            log_of(magnitude(shift.dx) + magnitude(shift.dy)),
            log_of(greater(blob_.peak > 0 ? 256 - peak.own : peak.own, kLeastRoom)),
            blob_.peak > 0 ? 1.F : 0.F,
            leaves_frame() ? 1.F : 0.F,
            evidence_.time_ratio > 0 ? 1.F : 0.F};
  }

  /// How the strongest spike of the blob's cell stands out from its others, and from those of the cells within 2 and 4.
  [[nodiscard]] AVD_SHARED Vector<4> of_crowd() const {
    const Plane<TopSpike>& spikes = evidence_.spikes.top;
    const TopSpike own = spikes.row(cell_y_)[cell_x_];
    const float per_strength = safe_reciprocal(own.strength);
    const auto [close, wide, failed] = team_.sums(25, [&](int i) {
      const auto at = [&](int step) {
        return nearest_in(spikes, cell_x_ + step * (i % 5 - 2), cell_y_ + step * (i / 5 - 2));
      };
      const auto height = [&](int step) { return square(lesser(at(step).strength * per_strength, 1.F)); };
      return std::array{height(1), height(2), height(1) * ramp(at(1).isolation, 2, 1)};
    });
    return {log_of(own.isolation), log_of(close), log_of(wide), log_of(failed)};
  }

  /// Dirt stands out from its rim in its own frame alone. Ground that two moving things uncover stands out in the
  /// others.
  [[nodiscard]] AVD_SHARED Vector<6> of_rim() const {
    const CellBits rim = with_rim(with_rim(blob_.pixels)) & ~blob_.pixels;
    const float in_blob = 1 / static_cast<float>(count_of(blob_.pixels));
    const float in_rim = 1 / static_cast<float>(greater(count_of(rim), 1));
    const float origin = evidence_.overlay.inside(blob_.x, blob_.y).own;
    const auto [own, others, blob_disagreement, rim_disagreement, opposite, own_spread] =
        team_.sums(square(kCellSide), [&](int bit) {
          const float inner = (blob_.pixels >> bit & 1) != 0 ? in_blob : 0;
          const float outer = (rim >> bit & 1) != 0 ? in_rim : 0;
          if (inner + outer == 0) return Vector<6>{};
          const Overlay::Pixel pixel = evidence_.pixel_of(blob_, bit);
          const float disagreement = magnitude(pixel.disagreement() * per_peak_);
          const float above = (pixel.own - origin) * per_peak_;
          return Vector<6>{(inner - outer) * above,
                           (inner - outer) * ((pixel.first + pixel.second) / 2 - origin) * per_peak_,
                           inner * disagreement,
                           outer * disagreement,
                           outer * greater(-pixel.outside() * per_peak_, 0.F),
                           inner * magnitude(above)};
        });
    return {clamped(own, -1.F, 2.F),        clamped(others, -2.F, 2.F), log_of_ratio(blob_disagreement),
            log_of_ratio(rim_disagreement), log_of_ratio(4 * opposite), log_of_ratio(own_spread)};
  }

  /// Follows rays from the peak to the blob's edge, however far that is. Dirt ends all round, where its own frame has
  /// an edge and the others agree. A piece of a thing that the motion lost ends partly where the others have their
  /// edges.
  [[nodiscard]] AVD_SHARED Vector<10> of_edge() const {
    constexpr int kRays = 16;
    constexpr float kFurthest = 30;
    const Overlay::Pixel peak = evidence_.overlay.inside(blob_.x, blob_.y);
    const auto sums = team_.sums(kRays, [&](int ray) {
      // The rays go through the rim of a square of 5x5, and steps grow with the distance.
      const int along = ray % 4 - 2, side = ray < 8 ? 1 : -1;
      const float across = static_cast<float>(side * (ray % 8 < 4 ? along : 2)) / 2;
      const float down = static_cast<float>(side * (ray % 8 < 4 ? -2 : along)) / 2;
      Overlay::Pixel inner = peak;
      Overlay::Pixel outer = peak;
      int radius = 0;
      bool is_open = true;
      AVD_NO_UNROLL
      while (is_open && radius < kFurthest) {
        inner = outer;
        radius += 1 + radius / 4;
        outer = evidence_.overlay.at(blob_.x + static_cast<int>(across * radius),
                                     blob_.y + static_cast<int>(down * radius));
        is_open = outer.outside() * per_peak_ > 0.25F;
      }
      const float fall = greater((inner.outside() - outer.outside()) * per_peak_, 0.1F);
      const float own_share = clamped((inner.own - outer.own) * per_peak_ / fall, -0.5F, 1.5F);
      const float contrast = clamped((peak.own - outer.own) * per_peak_, -0.5F, 1.5F);
      const float disagreement = lesser(outer.disagreement(), 40.F);
      return Vector<10>{log_of(radius),
                        static_cast<float>(square(radius)),
                        is_open ? 1.F : 0.F,
                        own_share,
                        ramp(own_share, 0.5F, 0.2F),
                        contrast,
                        ramp(contrast, 0.5F, 0.2F),
                        disagreement,
                        lesser(disagreement * magnitude(per_peak_), 1.F),
                        lesser(magnitude((peak.own - inner.own) * per_peak_), 1.F)};
    });
    const auto mean = [&](int i) { return sums[i] / kRays; };
    return {mean(0),
            std::log(mean(1)),
            log_of_ratio(mean(2)),
            mean(3),
            log_of_ratio(mean(4)),
            mean(5),
            log_of_ratio(mean(6)),
            log_of(mean(7)),
            log_of_ratio(mean(8)),
            log_of_ratio(mean(9))};
  }

  /// Over 9x9 pixels with this step, leaving out what may be the same dirt: how badly the frames fit, and how much of
  /// each is as bright or dark as the blob. Lettering and outlines have their own level nearby, and dirt seldom has.
  [[nodiscard]] AVD_SHARED Vector<6> of_surroundings(int step) const {
    const float origin = evidence_.overlay.inside(blob_.x, blob_.y).own;
    const auto alike = [&](float level) { return ramp((level - origin) * per_peak_, -0.5F, -0.1F); };
    const auto [count, misfit, disagreement, own, first, second] = team_.sums(81, [&](int i) {
      const Overlay::Pixel pixel = evidence_.overlay.at(blob_.x + step * (i % 9 - 4), blob_.y + step * (i / 9 - 4));
      const float clear = pixel.outside() * per_peak_ > 0.2F ? 0 : 1;
      return Vector<6>{clear,
                       clear * lesser(pixel.misfit(), 40.F),
                       clear * lesser(pixel.disagreement(), 40.F),
                       clear * alike(pixel.own),
                       alike(pixel.first),
                       alike(pixel.second)};
    });
    return {log_of(81 - count), log_of(misfit / (count + 1)),  log_of(disagreement / (count + 1)),
            log_of(own),        log_of(lesser(first, second)), log_of(greater(first, second))};
  }

  /// How many cells within 1, 3 and 8 of the blob's have spikes like it. A thing that moves leaves one in each other
  /// frame, on a line through the blob, even if it changes shape. Where such spikes are everywhere, that line may be
  /// chance.
  [[nodiscard]] AVD_SHARED Vector<12> of_spikes() const {
    constexpr int kReach = 8;
    const auto& spikes = evidence_.spikes.of;
    const Extent& cells = evidence_.spikes.top;
    const int sign = blob_.peak > 0 ? 0 : 1;
    const float per_strength = safe_reciprocal(spikes[0][sign].row(cell_y_)[cell_x_]);
    // The fourth power of this is 1 for an equal spike, 0.4 for one of half or twice the strength, and 0.05 for a
    // quarter.
    const auto nearness = [&](const Plane<float>& plane, int x, int y) {
      const float ratio =
          plane.data[clamped(y, 0, cells.height - 1) * cells.stride + clamped(x, 0, cells.width - 1)] * per_strength;
      return 2 * ratio / (1 + square(ratio));
    };
    const auto is_within = [&](int x, int y, int margin) {
      return x >= -margin && y >= -margin && x < cells.width + margin && y < cells.height + margin;
    };
    const auto likeness = [&](const Plane<float>& plane, int dx, int dy) {
      const float found = nearness(plane, cell_x_ + dx, cell_y_ + dy);
      return is_within(cell_x_ + dx, cell_y_ + dy, 0) ? square(square(found)) : 0;
    };
    auto sums = team_.sums(square(2 * kReach + 1), [&](int i) {
      const int dx = i % (2 * kReach + 1) - kReach, dy = i / (2 * kReach + 1) - kReach;
      const int distance = greater(magnitude(dx), magnitude(dy));
      const float own = likeness(spikes[0][sign], dx, dy), first = likeness(spikes[1][sign], dx, dy),
                  second = likeness(spikes[2][sign], dx, dy);
      const int x = cell_x_ + evidence_.time_ratio * dx, y = cell_y_ + evidence_.time_ratio * dy;
      float partner = 0;
      if (first > 0.2F && is_within(x, y, 1)) {
        AVD_UNROLL
        for (int k = 0; k < 9; ++k) partner = greater(partner, nearness(spikes[2][sign], x + k % 3 - 1, y + k / 3 - 1));
      }
      const float within_1 = distance <= 1 ? 1 : 0, within_3 = distance <= 3 ? 1 : 0;
      const float line = square(first * square(square(partner)));
      return Vector<12>{within_1 * first,
                        within_1 * second,
                        within_3 * square(first),
                        within_3 * square(second),
                        square(first),
                        square(second),
                        within_1 * own,
                        within_3 * square(own),
                        square(own),
                        0,
                        within_3 * line,
                        line};
    });
    // Those of the other sign are counted within one cell only, in all three frames.
    sums[9] = team_.sums(
        27, [&](int i) { return std::array{likeness(spikes[i / 9][1 - sign], i % 3 - 1, i / 3 % 3 - 1)}; })[0];
    Vector<12> features;
    AVD_UNROLL
    for (int i = 0; i < 12; ++i) {
      // The two other frames' sums are given as the lesser and the greater.
      const float sum = i >= 6 ? sums[i] : i % 2 == 0 ? lesser(sums[i], sums[i ^ 1]) : greater(sums[i], sums[i ^ 1]);
      features[i] = std::log(0.2F + sum);
    }
    return features;
  }

  /// How dirty the film looks within 16 cells: the shares of cells, of any frame, with spikes that stand more or less
  /// alone, and of those where the frames fit so well that dirt would be plain. It takes every other cell, which finds
  /// most dirt, since that often lies in two.
  [[nodiscard]] AVD_SHARED Vector<6> of_density() const {
    constexpr int kSide = 33;
    const Plane<TopSpike>& spikes = evidence_.spikes.top;
    const int columns = lesser(kSide, spikes.width), rows = lesser(kSide, spikes.height);
    const int left = clamped(cell_x_ - kSide / 2, 0, spikes.width - columns),
              top = clamped(cell_y_ - kSide / 2, 0, spikes.height - rows);
    const int pairs = columns / 2;
    const auto sums = team_.sums(kSide / 2 * kSide, [&](int i) {
      const int pair = i % (kSide / 2), row = i / (kSide / 2);
      const int x = left + pair * 2 + row % 2, y = top + row;
      const TopSpike cell = nearest_in(spikes, x, y);
      // The blob's own cells are no evidence of other dirt.
      const bool is_far = greater(magnitude(x - cell_x_), magnitude(y - cell_y_)) > 2;
      const float other = is_far && pair < pairs && row < rows ? 1 : 0;
      const float alone = other * ramp(cell.isolation, 2.5F, 4.5F), strong = other * ramp(cell.strength, 20, 60);
      const float misfit = nearest_in(evidence_.tiles, x / 2, y / 2).own;
      return Vector<6>{other * ramp(cell.isolation, 1.3F, 2.5F),
                       alone,
                       alone * strong,
                       strong * ramp(cell.isolation, 1.5F, 1),
                       alone * ramp(cell.strength / (1 + misfit), 8, 20),
                       other * ramp(misfit, 8, 3)};
    });
    const auto share = [&](float sum) { return std::log(0.003F + sum / static_cast<float>(pairs * rows)); };
    return {share(sums[0]), share(sums[1]), share(sums[2]), share(sums[3]), share(sums[4]), share(sums[5])};
  }

  /// In pixels, how much the vectors differ from those of the cells nearby and further off, and how far their tracks
  /// bend. Things come into view where they differ, and a search that failed gives no straight track.
  [[nodiscard]] AVD_SHARED Vector<3> of_vectors() const {
    const Plane<const ShiftPair>& shifts = evidence_.unwarped.shifts;
    const ShiftPair own = shifts.row(cell_y_)[cell_x_];
    const auto distance = [](Shift a, Shift b) { return magnitude(a.dx - b.dx) + magnitude(a.dy - b.dy); };
    const auto shear = [&](const ShiftPair& other) { return distance(other[0], own[0]) + distance(other[1], own[1]); };
    const auto [close, wide, bend] = team_.sums(25, [&](int i) {
      const auto at = [&](int step) {
        return nearest_in(shifts, cell_x_ + step * (i % 5 - 2), cell_y_ + step * (i / 5 - 2));
      };
      const ShiftPair other = at(1);
      return std::array{lesser(shear(other), 12.F), lesser(shear(at(3)), 40.F), lesser(evidence_.bend_of(other), 20.F)};
    });
    return {log_of(3 * close / 25), log_of(wide / 25), log_of(bend / 25)};
  }

  [[nodiscard]] AVD_SHARED bool leaves_frame() const {
    const Extent& frame = evidence_.overlay.own;
    bool result = false;
    for (const Shift shift : evidence_.unwarped.shifts.row(cell_y_)[cell_x_]) {
      const int x = blob_.x + Split(shift.dx + 0.5F).whole;
      const int y = blob_.y + Split(shift.dy + 0.5F).whole;
      result |= x < 0 || y < 0 || x >= frame.width || y >= frame.height;
    }
    return result;
  }

  const Team& team_;
  const DirtEvidence& evidence_;
  const Blob& blob_;
  int cell_x_;
  int cell_y_;
  float per_peak_;
};

}  // namespace avdenoise
