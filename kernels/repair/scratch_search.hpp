#pragma once

#include "kernels/repair/alignment.hpp"

// A scratch is a thin ridge that runs down much of the frame, and that most frames nearby do not show at that place of
// the picture. The search works on profiles across the frame: one for each band of rows, and one for each zone.
namespace avdenoise {

inline constexpr int kStripeRows = kCellSide;
/// The frame's height is cut into this many zones.
inline constexpr int kZones = 12;

AVD_SHARED int zone_of_band(int band, int bands) { return (2 * band + 1) * kZones / (2 * bands); }

/// Averages each band's rows. An item is a column of a band.
struct ColumnMeanJob {
  Plane<const Sample> luma;
  Plane<float> means;  ///< In levels.

  [[nodiscard]] AVD_SHARED Extent items() const { return means; }
  AVD_SHARED void work(int x, int band) const {
    int sum = 0;
    for (int y = 0; y < kStripeRows; ++y) sum += luma.row(lesser(band * kStripeRows + y, luma.height - 1))[x];
    means.row(band)[x] = static_cast<float>(sum) * (kLevelsPerSample / kStripeRows);
  }
};

/// How far each column of a zone stands out from both its sides, in levels.
struct RidgeJob {
  Plane<const float> means;
  int unit = 1;  ///< The size of the finest damage, in pixels. Lines up to four times as wide are found.
  Plane<float> ridges;

  [[nodiscard]] AVD_SHARED Extent items() const { return ridges; }
  AVD_SHARED void work(int x, int zone) const {
    const int first = zone * means.height / kZones;
    const int end = greater((zone + 1) * means.height / kZones, first + 1);
    float sum = 0;
    for (int band = first; band < end; ++band) {
      const auto above = [&](int side) {
        return means.row(band)[x] -
               (nearest_in(means, x + 2 * side, band) + 2 * nearest_in(means, x + 3 * side, band)) / 3;
      };
      sum += clamped(milder(above(-unit), above(unit)), -scratch_tuning::kMostRidgeLevels,
                     scratch_tuning::kMostRidgeLevels);
    }
    ridges.row(zone)[x] = sum / static_cast<float>(end - first);
  }
};

/// The sideways motion of each zone at each column of cells. It is a median over a wide area, which no line can drag.
struct DriftJob {
  std::array<ShiftField, 2> shifts;
  int unit = 1;
  std::array<Plane<float>, 2> drifts;

  [[nodiscard]] AVD_SHARED Extent items() const { return {drifts[0].width, 2 * kZones}; }
  AVD_SHARED void work(int cell_x, int item_y) const {
    const ShiftField& field = shifts[item_y / kZones];
    const int zone = item_y % kZones;
    std::array<float, 21> values;
    AVD_UNROLL
    for (int i = 0; i < 21; ++i) {
      const int cell_y = (2 * zone + i / 7) * field.height / (2 * kZones);
      values[i] = nearest_in(field, cell_x + (i % 7 - 3) * 2 * unit, cell_y).dx;
    }
    drifts[item_y / kZones].row(zone)[cell_x] = ranked(values, 21, 10);
  }
};

/// The part of each ridge that is new to the picture, with its sign.
struct NoveltyJob {
  static constexpr int kMostOthers = 8;
  struct Other {
    Plane<const float> ridges;
    Plane<const float> drift;  ///< To this frame from the one before it in the list, or from the center.
    bool is_next_to_center = false;
  };

  Plane<const float> ridges;
  std::array<Other, kMostOthers> others;
  int other_count = 0;
  Plane<float> novelty;

  [[nodiscard]] AVD_SHARED Extent items() const { return novelty; }
  AVD_SHARED void work(int x, int zone) const {
    const float own = ridges.row(zone)[x];
    const float sign = own < 0 ? -1.F : 1.F;
    std::array<float, kMostOthers> seen{};
    float place = 0;
    AVD_UNROLL
    for (int i = 0; i < kMostOthers; ++i) {
      if (i >= other_count) continue;
      const Other& other = others[i];
      if (other.is_next_to_center) place = static_cast<float>(x);
      place += nearest_in(other.drift, Split(place / kCellSide).whole, zone);
      const Split at(place);
      seen[i] =
          sign * mixed(nearest_in(other.ridges, at.whole, zone), nearest_in(other.ridges, at.whole + 1, zone), at.part);
      // What has left the frame cannot be told from a scratch, so it is taken for picture.
      if (at.whole < 0 || at.whole >= ridges.width - 1) seen[i] = sign * own;
    }
    // A scratch that wanders slowly is in the same place in some of the other frames, so a low quantile stands for all.
    const float fresh = sign * own - greater(ranked(seen, other_count, other_count / 4), 0.F);
    novelty.row(zone)[x] = other_count >= 2 && 2 * fresh > sign * own ? sign * fresh : 0;
  }
};

/// Bit z is set where a line runs through zone z of a column.
struct LineZones {
  std::uint16_t bright = 0;
  std::uint16_t dark = 0;
  /// Whether the column shows enough to carry on a line that other frames have.
  bool may_be_bright = false;
  bool may_be_dark = false;
  /// Whether so much beside its line is new too that the motion may have failed there.
  bool is_doubtful = false;
};

/// Finds the zones in which a column is new often enough to be a line. An item is a column.
struct LineJob {
  Plane<const float> novelty;
  int unit = 1;
  float least_levels = 0;  ///< For a line that runs down nearly all of the frame.
  LineZones* lines = nullptr;

  [[nodiscard]] AVD_SHARED Extent items() const { return {novelty.width, 1}; }
  AVD_SHARED void work(int x, int /*y*/) const {
    const Column bright = column_at(x, 1);
    const Column dark = column_at(x, -1);
    // Few columns get past this, and the crowding is slow to find.
    if (!may_be_line(bright) && !may_be_line(dark)) return void(lines[x] = {});
    using namespace scratch_tuning;
    const float crowd = crowding(x);
    const float least_if_faint = kFaintShare * least_levels + kFaintCrowdingFactor * crowd;
    const float least_if_alone = least_levels + kCrowdingFactor * crowd;
    lines[x] = {zones(bright, crowd), zones(dark, crowd), has_zones(bright, least_if_faint),
                has_zones(dark, least_if_faint),
                (runs<kShortZones>(bright, least_if_alone) | runs<kShortZones>(dark, least_if_alone)) == 0};
  }

 private:
  /// A column's novelty in each zone, and the most that is within a unit of it.
  struct Column {
    std::array<float, kZones> own;
    std::array<float, kZones> near;
  };

  [[nodiscard]] AVD_SHARED Column column_at(int x, float sign) const {
    Column column{};
    AVD_UNROLL
    for (int zone = 0; zone < kZones; ++zone) {
      column.own[zone] = sign * novelty.row(zone)[x];
      for (int dx = -unit; dx <= unit; ++dx)
        column.near[zone] = greater(column.near[zone], sign * nearest_in(novelty, x + dx, zone));
    }
    return column;
  }

  [[nodiscard]] AVD_SHARED bool may_be_line(const Column& column) const {
    return has_zones(column, scratch_tuning::kFaintShare * least_levels) || zones(column, 0) != 0;
  }
  static AVD_SHARED bool has_zones(const Column& column, float levels) {
    using namespace scratch_tuning;
    int count = 0;
    float sum = 0;
    AVD_UNROLL
    for (int zone = 0; zone < kZones; ++zone) {
      count += column.near[zone] > levels;
      sum += column.own[zone];
    }
    return count >= kFaintZones && sum > kFaintZones * levels;
  }

  [[nodiscard]] AVD_SHARED std::uint16_t zones(const Column& column, float crowd) const {
    using namespace scratch_tuning;
    // The picture has many more short uprights than long ones, so a shorter line must be stronger, and stand alone.
    return static_cast<std::uint16_t>(runs<kLongZones>(column, least_levels) |
                                      runs<kShortZones>(column, kShortFactor * least_levels + kCrowdingFactor * crowd));
  }

  /// The mean novelty beside a line. Where the motion has slipped on a row of uprights, they all look new.
  [[nodiscard]] AVD_SHARED float crowding(int x) const {
    constexpr int kNearest = 4;
    constexpr int kColumns = 20;
    float sum = 0;
    AVD_NO_UNROLL
    for (int step = kNearest * unit; step < (kNearest + kColumns) * unit; step += unit) {
      AVD_UNROLL
      for (int zone = 0; zone < kZones; ++zone)
        sum += magnitude(nearest_in(novelty, x - step, zone)) + magnitude(nearest_in(novelty, x + step, zone));
    }
    return sum / (2 * kColumns * kZones);
  }

  /// The zones of the lines that show in all but one of `kLength` zones in a row.
  template <int kLength>
  static AVD_SHARED int runs(const Column& column, float levels) {
    using namespace scratch_tuning;
    int result = 0;
    AVD_UNROLL
    for (int first = 0; first + kLength <= kZones; ++first) {
      int count = 0;
      float sum = 0;
      AVD_UNROLL
      for (int zone = first; zone < first + kLength; ++zone) {
        count += column.near[zone] > levels;
        sum += column.own[zone];
      }
      if (count < kLength - 1 || sum < kOwnColumnShare * kLength * levels) continue;
      result |= ((1 << (kLength + 2 * kFadingZones)) - 1) << first >> kFadingZones;
    }
    return result;
  }
};

/// For each column of each zone: 1 on a bright scratch, -1 on a dark one, and else 0.
using ScratchMask = Plane<const std::int8_t>;

/// Widens the lines to take in their soft edges. A scratch lasts, so a faint line counts where two other frames have
/// one near it, and a doubtful one only where some other frame has.
struct LineMaskJob {
  const LineZones* lines = nullptr;
  int unit = 1;
  Plane<std::int8_t> mask;
  std::array<const LineZones*, 2 * ShiftPath::kMostHops> others{};
  int other_count = 0;

  [[nodiscard]] AVD_SHARED Extent items() const { return mask; }
  AVD_SHARED void work(int x, int zone) const {
    int votes = 0;
    for (int column = greater(x - unit, 0); column <= lesser(x + unit, mask.width - 1); ++column) {
      const int weight = column == x ? 2 : 1;
      const LineZones line = with_lasting(column);
      votes += weight * ((line.bright >> zone & 1) - (line.dark >> zone & 1));
    }
    mask.row(zone)[x] = static_cast<std::int8_t>(clamped(votes, -1, 1));
  }

 private:
  [[nodiscard]] AVD_SHARED LineZones within(const LineZones* frame, int column, int reach) const {
    LineZones all;
    for (int x = greater(column - reach, 0); x <= lesser(column + reach, mask.width - 1); ++x) {
      all.bright |= frame[x].bright;
      all.dark |= frame[x].dark;
    }
    return all;
  }

  [[nodiscard]] AVD_SHARED LineZones with_lasting(int column) const {
    LineZones line = lines[column];
    if (!line.may_be_bright && !line.may_be_dark && !line.is_doubtful) return line;
    // These are the zones that one other frame has, and that two have.
    LineZones once;
    LineZones twice;
    AVD_NO_UNROLL
    for (int i = 0; i < other_count; ++i) {
      const LineZones other = within(others[i], column, scratch_tuning::kWanderUnits * unit);
      twice.bright |= once.bright & other.bright;
      twice.dark |= once.dark & other.dark;
      once.bright |= other.bright;
      once.dark |= other.dark;
    }
    if (line.is_doubtful && other_count > 0) {
      if (once.bright == 0) line.bright = 0;
      if (once.dark == 0) line.dark = 0;
    }
    // The soft edge of a plain line is faint too, and must not widen it.
    const LineZones beside = within(lines, column, 2 * unit);
    if (line.may_be_bright) line.bright |= twice.bright & ~beside.bright;
    if (line.may_be_dark) line.dark |= twice.dark & ~beside.dark;
    return line;
  }
};

}  // namespace avdenoise
