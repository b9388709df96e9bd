#pragma once

#include "kernels/frame/ingest.hpp"
#include "kernels/repair/alignment.hpp"

// Lays the two frames nearest to a dirty one over it, and measures how well they fit.
namespace avdenoise {

using ShiftPair = std::array<Shift, 2>;

/// Picks each cell's vectors to the two other frames, from its own and those of cells nearby. A blotch drags its cell's
/// own, so what counts is above all that the two frames agree with each other. An item is a cell.
struct ShiftChoiceJob {
  struct Other {
    ProxyPlane proxy;
    ShiftPath path;
    Light light;  ///< Brings this frame to the center's light.
  };

  ProxyPlane center;
  std::array<Other, 2> others;
  float black_level = 0;
  Plane<ShiftPair> chosen;

  [[nodiscard]] AVD_SHARED Extent items() const { return chosen; }

  AVD_SHARED void work(int cell_x, int cell_y) const {
    const std::array<LocalLight, 2> lights{LocalLight(others[0].light, black_level, chosen, cell_x, cell_y),
                                           LocalLight(others[1].light, black_level, chosen, cell_x, cell_y)};
    ShiftPair best;
    ShiftPair shifts = candidate(cell_x, cell_y, 0);
    float best_cost = 0;
    AVD_NO_UNROLL
    for (int index = 0; index < kCandidates;) {
      const float found = cost(cell_x, cell_y, shifts, lights);
      if (index == 0 || found < dirt_tuning::kBetterCost * best_cost) {
        best = shifts;
        best_cost = found;
      }
      // Skipping has a loop of its own, so that on a GPU a thread that skips does not sit out the others' turn.
      const ShiftPair latest = shifts;
      AVD_NO_UNROLL
      while (++index < kCandidates) {
        shifts = candidate(cell_x, cell_y, index);
        if (!is_close(shifts, best) && !is_close(shifts, latest)) break;
      }
    }
    chosen.row(cell_y)[cell_x] = best;
  }

 private:
  static constexpr int kColumns = 16;
  static constexpr int kRows = 12;
  static constexpr int kCandidates = 13;
  using Row = std::array<float, kColumns>;

  /// The vectors of the cell itself, and then of those 1, 2 and 5 away in each of the four directions.
  [[nodiscard]] AVD_SHARED ShiftPair candidate(int cell_x, int cell_y, int index) const {
    const int distance = square((index - 1) / 4) + (index > 0);
    const int step = index % 2 == 0 ? distance : -distance;
    const int x = cell_x + (index % 4 < 2 ? step : 0);
    const int y = cell_y + (index % 4 < 2 ? 0 : step);
    return {others[0].path.from_cell(x, y), others[1].path.from_cell(x, y)};
  }

  static AVD_SHARED bool is_close(const ShiftPair& a, const ShiftPair& b) {
    const auto gap = [&](int i) { return greater(magnitude(a[i].dx - b[i].dx), magnitude(a[i].dy - b[i].dy)); };
    return greater(gap(0), gap(1)) < dirt_tuning::kSameShift;
  }

  /// A shifted window of a proxy, kept within its border. It is read row by row, since each of the proxy's rows serves
  /// two.
  class Window {
   public:
    AVD_SHARED Window(const ProxyPlane& proxy, int left, int top, Shift shift, const LocalLight& light)
        : stride_(proxy.stride), bias_(light.bias * kLevelsPerSample) {
      const Split x(static_cast<float>(left) + shift.dx);
      const Split y(static_cast<float>(top) + shift.dy);
      pixels_ = proxy.row(clamped(y.whole, -kRows, proxy.height)) + clamped(x.whole, -kColumns, proxy.width);
      const float left_share = greater(1 - x.part, 1e-6F);
      right_to_left_ = x.part / left_share;
      upper_ = light.gain * left_share * (1 - y.part);
      lower_ = light.gain * left_share * y.part;
      next_row();
    }

    AVD_SHARED Row next_row() {
      const ProxyRun run(pixels_);
      pixels_ += stride_;
      Row row;
      AVD_VECTOR_LOOP
      for (int x = 0; x < kColumns; ++x) {
        const float across = run[x] + right_to_left_ * run[x + 1];
        row[x] = begun_[x] + lower_ * across;
        begun_[x] = upper_ * across + bias_;
      }
      return row;
    }

   private:
    const std::uint8_t* pixels_;
    int stride_;
    float bias_;
    // The left pixel's weight is folded into the rows' weights, which saves a multiplication.
    float right_to_left_;
    float upper_;
    float lower_;
    Row begun_{};
  };

  [[nodiscard]] AVD_SHARED float cost(int cell_x, int cell_y, const ShiftPair& shifts,
                                      const std::array<LocalLight, 2>& lights) const {
    const int left = cell_x * kCellSide + (kCellSide - kColumns) / 2;
    const int top = cell_y * kCellSide + (kCellSide - kRows) / 2;
    Window first(others[0].proxy, left, top, shifts[0], lights[0]);
    Window second(others[1].proxy, left, top, shifts[1], lights[1]);
    std::array<float, 2 * kSumLanes> sums{};
    AVD_NO_UNROLL
    for (int y = 0; y < kRows; ++y) {
      const ProxyRun own(center.row(top + y) + left);
      const Row a = first.next_row();
      const Row b = second.next_row();
      AVD_VECTOR_LOOP
      for (int x = 0; x < kColumns; ++x)
        sums[x % (2 * kSumLanes)] += lesser(magnitude(a[x] - b[x]), dirt_tuning::kMostOthersCost) +
                                     lesser(magnitude(2 * own[x] - a[x] - b[x]), dirt_tuning::kMostCenterCost);
    }
    float total = 0;
    for (const float sum : sums) total += sum;
    return total;
  }
};

/// The luma of the three frames as they came, and what lays the other two over the center.
struct Unwarped {
  struct Other {
    Plane<const Sample> luma;
    Light light;
  };

  Plane<const Sample> own;
  std::array<Other, 2> others;
  Plane<const ShiftPair> shifts;
  float black_level = 0;
};

/// Moves the two frames' luma onto the center's, by cubic interpolation. An item is one row of a cell, of one frame.
struct WarpJob {
  Unwarped frames;
  std::array<Plane<Sample>, 2> warped;

  [[nodiscard]] AVD_SHARED Extent items() const { return {frames.shifts.width, 2 * frames.own.height}; }

  AVD_SHARED void work(int cell_x, int item_y) const {
    const Unwarped::Other& other = frames.others[item_y % 2];
    const Plane<const Sample>& luma = other.luma;
    const int y = item_y / 2;
    const Shift shift = frames.shifts.row(y / kCellSide)[cell_x][item_y % 2];
    const Split left(static_cast<float>(cell_x * kCellSide - 1) + shift.dx);
    const Split top(static_cast<float>(y - 1) + shift.dy);
    const Taps down = taps(top.part);
    const auto row = [&](int tap) { return luma.row(clamped(top.whole + tap, 0, luma.height - 1)); };
    const std::array<const Sample*, 4> rows{row(0), row(1), row(2), row(3)};
    const auto column = [&](int x) {
      return down[0] * rows[0][x] + down[1] * rows[1][x] + down[2] * rows[2][x] + down[3] * rows[3][x];
    };
    std::array<float, kCellSide + 4> columns;
    if (left.whole >= 0 && left.whole + kCellSide + 4 <= luma.width) {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kCellSide + 4; ++x) columns[x] = column(left.whole + x);
    } else {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kCellSide + 4; ++x) columns[x] = column(clamped(left.whole + x, 0, luma.width - 1));
    }
    const Taps across = taps(left.part);
    const LocalLight light(other.light, frames.black_level, frames.shifts, cell_x, y / kCellSide);
    Sample* target = warped[item_y % 2].row(y) + cell_x * kCellSide;
    AVD_VECTOR_LOOP
    for (int x = 0; x < kCellSide; ++x) {
      target[x] = to_sample(light.of(across[0] * columns[x] + across[1] * columns[x + 1] + across[2] * columns[x + 2] +
                                     across[3] * columns[x + 3]));
    }
  }

 private:
  using Taps = std::array<float, 4>;

  /// Catmull and Rom's, for a place that lies `part` of the way from the second tap to the third.
  static AVD_SHARED Taps taps(float part) {
    const float rest = 1 - part;
    const float bend = part * rest / 2;
    return {-bend * rest, rest + bend * (3 * rest - 1), part + bend * (3 * part - 1), -bend * part};
  }
};

/// A frame's luma, and that of the two other frames laid over it.
struct Overlay {
  Plane<const Sample> own;
  std::array<Plane<const Sample>, 2> others;

  struct Pixel {
    float own;
    float first;
    float second;

    /// By how much the pixel lies outside the range of the other two, with the sign.
    [[nodiscard]] AVD_SHARED float outside() const { return milder(own - first, own - second); }
    [[nodiscard]] AVD_SHARED float disagreement() const { return magnitude(first - second); }
    [[nodiscard]] AVD_SHARED float misfit() const { return magnitude(own - (first + second) / 2); }
  };

  /// In levels. The place must be within the frame, or its padding.
  [[nodiscard]] AVD_SHARED Pixel inside(int x, int y) const {
    return {own.row(y)[x] * kLevelsPerSample, others[0].row(y)[x] * kLevelsPerSample,
            others[1].row(y)[x] * kLevelsPerSample};
  }
  [[nodiscard]] AVD_SHARED Pixel at(int x, int y) const {
    return inside(clamped(x, 0, own.width - 1), clamped(y, 0, own.height - 1));
  }
};

/// Means over an area, in levels, with each pixel capped so that dirt counts for little.
struct alignas(8) Misfit {
  float disagreement = 0;  ///< Between the two other frames. The center's dirt has no part in it.
  float own = 0;           ///< Between their mean and the center.
};

inline constexpr int kSpotSide = 4;

/// Measures how well the frames fit. An item is a spot, which is a quarter of a cell.
struct MisfitJob {
  Overlay overlay;
  Plane<Misfit> spots;

  [[nodiscard]] AVD_SHARED Extent items() const { return spots; }
  AVD_SHARED void work(int spot_x, int spot_y) const {
    const int left = lesser(spot_x * kSpotSide, overlay.own.width - kSpotSide);
    const int top = lesser(spot_y * kSpotSide, overlay.own.height - kSpotSide);
    std::array<float, kSpotSide> disagreements{};
    std::array<float, kSpotSide> misfits{};
    for (int y = top; y < top + kSpotSide; ++y) {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kSpotSide; ++x) {
        const Overlay::Pixel pixel = overlay.inside(left + x, y);
        disagreements[x] += lesser(pixel.disagreement(), dirt_tuning::kMostDisagreement);
        misfits[x] += lesser(pixel.misfit(), dirt_tuning::kMostMisfit);
      }
    }
    const auto mean = [](const auto& sums) { return (sums[0] + sums[1] + sums[2] + sums[3]) / square(kSpotSide); };
    spots.row(spot_y)[spot_x] = {mean(disagreements), mean(misfits)};
  }
};

/// The misfit over the 48 pixels round each pair of cells each way. Its disagreement is a harmonic mean, which stays
/// near what grain alone would give.
struct BroadMisfitJob {
  static constexpr int kTileSpots = 4;

  Plane<const Misfit> spots;
  Plane<Misfit> tiles;

  [[nodiscard]] AVD_SHARED Extent items() const { return tiles; }
  AVD_SHARED void work(int tile_x, int tile_y) const {
    Misfit sum;
    float count = 0;
    for (int y = greater(tile_y - 1, 0) * kTileSpots; y < lesser((tile_y + 2) * kTileSpots, spots.height); ++y) {
      for (int x = greater(tile_x - 1, 0) * kTileSpots; x < lesser((tile_x + 2) * kTileSpots, spots.width); ++x) {
        sum = {sum.disagreement + 1 / (spots.row(y)[x].disagreement + 1), sum.own + spots.row(y)[x].own};
        ++count;
      }
    }
    tiles.row(tile_y)[tile_x] = {count / sum.disagreement - 1, sum.own / count};
  }
};

/// The strongest of a cell's six spikes.
struct alignas(8) TopSpike {
  /// Its strength over 5 more than the next one's. It is high for dirt in any one frame, and low where the motion
  /// failed.
  float isolation = 0;
  float strength = 0;
};

/// How far each of the three frames, the center first, lies above both the others in each cell, and how far below. A
/// spike is the 4-norm over the cell's pixels, in levels, so it grows with a blob's strength and a little with its
/// size.
struct Spikes {
  /// A blob is compared with hundreds of spikes of one sign, so each has a plane of its own. All have one stride.
  std::array<std::array<Plane<float>, 2>, 3> of;
  Plane<TopSpike> top;
};

/// An item is a cell.
struct SpikeJob {
  Overlay overlay;
  Spikes spikes;

  [[nodiscard]] AVD_SHARED Extent items() const { return spikes.top; }
  AVD_SHARED void work(int cell_x, int cell_y) const {
    const int left = lesser(cell_x * kCellSide, overlay.own.width - kCellSide);
    const int top = lesser(cell_y * kCellSide, overlay.own.height - kCellSide);
    std::array<std::array<float, kSumLanes>, 6> sums{};
    AVD_NO_UNROLL
    for (int y = top; y < top + kCellSide; ++y) {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kCellSide; ++x) {
        const auto add = [&](int frame, float value, float a, float b) {
          sums[2 * frame][x % kSumLanes] += square(square(greater(value - greater(a, b), 0.F)));
          sums[2 * frame + 1][x % kSumLanes] += square(square(greater(lesser(a, b) - value, 0.F)));
        };
        const auto [own, first, second] = overlay.inside(left + x, y);
        add(0, own, first, second);
        add(1, first, own, second);
        add(2, second, own, first);
      }
    }
    float strongest = 0;
    float second = 0;
    AVD_UNROLL
    for (int i = 0; i < 6; ++i) {
      float sum = 0;
      for (const float part : sums[i]) sum += part;
      const float spike = spikes.of[i / 2][i % 2].row(cell_y)[cell_x] = std::sqrt(std::sqrt(sum));
      second = greater(second, lesser(spike, strongest));
      strongest = greater(strongest, spike);
    }
    spikes.top.row(cell_y)[cell_x] = {strongest / (second + 5), strongest};
  }
};

}  // namespace avdenoise
