#pragma once

#include "kernels/common/noise_sample.hpp"
#include "kernels/common/noise_window.hpp"

namespace avdenoise {

/// Falls from 1 to a half as `difference` grows to `width`.
AVD_SHARED float likeness(float difference, float width) { return 1 / (1 + square(square(difference / width))); }

/// Scratch space that the team shares. Levels are logarithms of variances, relative to the spectrum.
struct NoiseMapState {
  CellValues levels;    ///< Of each cell's block.
  CellValues trust;     ///< From 0 to 1, how much that block's differences look like the noise.
  CellValues residual;  ///< The level less the curve's.
  CellValues smooth;    ///< The residual that the block's neighbours bear out.
  CellValues belief;    ///< From 0 to 1, how surely that is the noise's level. Otherwise it is an upper bound.
  CellValues offsets;   ///< The map, as a logarithm.
  float usual;          ///< The commonest smooth residual that is believed.
  float coarseness;     ///< From 0 to 1, how far the noise's spectrum is like a picture's.
  float unevenness;     ///< From 0 to 1, how clear it is that the frame needs a map.
};

/// Finds where one frame's noise is above or below its usual level. The team is that of `NoiseFit`.
///
/// Moving picture also raises a block's differences, but never lowers them. It seldom has the noise's spectrum, and is
/// patchy where noise is smooth. So a rise counts only where a whole neighbourhood looks like noise. The thresholds lie
/// between what vignettes and what water and foliage gave, with generated noise over moving footage.
template <class Team>
class NoiseMapper {
 public:
  AVD_SHARED NoiseMapper(const NoiseSamples& samples, Team& team, NoiseMapState& state)
      : samples_(samples), grid_(samples.grid), team_(team), state_(state) {}

  /// Reads each block's level and trust. `inverse_spectrum` has 1 over the noise's variance at each frequency.
  AVD_SHARED void read_blocks(const std::array<float, kPatchArea>& inverse_spectrum, float temporal_correlation) {
    team_.each(kNoiseBlocks / Team::kRun, [&](int run) {
      const int first = run * Team::kRun;
      std::array<std::array<float, Team::kRun>, kBands> near{};
      std::array<float, Team::kRun> far{};
      std::array<float, Team::kRun> shown{};
      float low_variance = 0;
      float high_variance = 0;
      AVD_UNROLL
      for (int band = 0; band < kBands; ++band) {
        for (int frequency = 1; frequency < kPatchArea; ++frequency) {
          if (band_of(frequency) != band) continue;
          const float scale = inverse_spectrum[frequency] / band_size(band);
          if (band == 0) low_variance += 1 / (inverse_spectrum[frequency] * band_size(band));
          if (band == 2) high_variance += 1 / (inverse_spectrum[frequency] * band_size(band));
          for (int i = 0; i < Team::kRun; ++i) {
            near[band][i] += samples_.near[frequency][first + i] * scale;
            far[i] += samples_.far[frequency][first + i] * inverse_spectrum[frequency] * (1.F / (kPatchArea - 1));
            if (band == 0) shown[i] += samples_.signal[frequency][first + i] * scale;
          }
        }
      }
      if (run == 0) state_.coarseness = ramp(low_variance * safe_reciprocal(high_variance), 2, 4);
      for (int i = 0; i < Team::kRun; ++i) {
        read_block(first + i, {near[0][i] + kTiny, near[1][i] + kTiny, near[2][i] + kTiny}, far[i], shown[i],
                   temporal_correlation);
      }
    });
  }

  /// Smooths what `curve` leaves unexplained, and makes that the offsets for now.
  AVD_SHARED void smooth(const BrightnessCurve& curve) {
    team_.each(kNoiseBlocks, [&](int cell) {
      state_.residual[cell] =
          samples_.is_usable(cell) ? state_.levels[cell] - std::log(curve_at(curve, samples_.brightness[cell])) : 0;
    });
    team_.each(kNoiseBlocks, [&](int cell) {
      state_.offsets[cell] = state_.smooth[cell] = cell < grid_.count() ? smoothed(cell) : 0;
    });
  }

  /// How much a block says of the curve. One that its neighbours contradict lies at an edge of the map, or moves.
  [[nodiscard]] AVD_SHARED float say_of(int cell) const {
    return state_.trust[cell] * likeness(state_.residual[cell] - state_.smooth[cell], 0.5F);
  }

  /// Sets `unevenness` from the share of the cells whose smooth level is clearly not the usual one.
  AVD_SHARED void judge() {
    team_.each(kNoiseBlocks, [&](int cell) { state_.belief[cell] = cell < grid_.count() ? belief_in(cell) : 0; });
    find_usual();
    team_.sum_blocks(
        1,
        [&](int, int cell) {
          const float belief = state_.belief[cell];
          const float offset = state_.smooth[cell] - state_.usual;
          const float is_lower = samples_.is_usable(cell) ? ramp(-offset, 0.8F, 1.1F) : 0;
          return std::array{belief, greater(is_lower, belief * ramp(magnitude(offset), 0.5F, 0.8F))};
        },
        [&](int, const std::array<float, 2>& sums) {
          const float per_cell = 1 / static_cast<float>(greater(grid_.count(), 1));
          const float least_believed = mixed(0.015F, 0.06F, state_.coarseness);
          state_.unevenness =
              ramp(sums[0] * per_cell, least_believed, 2 * least_believed) * ramp(sums[1] * per_cell, 0.04F, 0.08F);
        });
  }

  /// Makes the offsets final, at this share of what the evidence bears out.
  AVD_SHARED void settle(float unevenness) {
    team_.each(kNoiseBlocks, [&](int cell) {
      state_.offsets[cell] = unevenness > 0 && cell < grid_.count() ? unevenness * offset_of(cell) : 0;
    });
    team_.each(1, [&](int) { state_.unevenness = unevenness; });
  }

  /// Whether the cell and all eight round it have noise.
  [[nodiscard]] AVD_SHARED bool is_enclosed(int cell) const { return cell < grid_.count() && census(cell).noisy == 9; }

  /// Whether the cell lies in a part of the picture that recurs with no noise at all.
  [[nodiscard]] AVD_SHARED bool is_clean(int cell) const {
    const Census near = census(cell);
    if (samples_.is_usable(cell)) return near.unchanged > 2 * near.noisy;
    // A bar or a clipped highlight has nothing to lose, so beside noise it takes the noise's level.
    return near.unchanged > near.noisy || (near.noisy == 0 && near.blank > 0);
  }

 private:
  static constexpr float kTiny = 1e-6F;
  /// Low, middle and high frequencies, without the block's mean.
  static constexpr int kBands = 3;
  using Bands = std::array<float, kBands>;

  static AVD_SHARED int band_of(int frequency) {
    const int height = frequency / kPatchSide + frequency % kPatchSide;
    return (height > 4) + (height > 7);
  }
  static AVD_SHARED float band_size(int band) { return static_cast<float>(14 + 7 * band); }

  /// The arguments are mean energies over the spectrum's. `shown` is that of the picture in the low band.
  AVD_SHARED void read_block(int cell, const Bands& near, float far, float shown, float temporal_correlation) {
    const float least = lesser(near[0], lesser(near[1], near[2]));
    float level = 0;
    float whole = 0;
    AVD_UNROLL
    for (int band = 0; band < kBands; ++band) {
      // Chance alone seldom sets a band this far above the quietest.
      level += lesser(near[band], 1.8F * least) * band_size(band) / (kPatchArea - 1);
      whole += near[band] * band_size(band) / (kPatchArea - 1);
    }
    const float has_spectrum = likeness(std::log(greater(near[0], greater(near[1], near[2])) / least), 0.65F);
    const float is_flat = 1 / (1 + square(shown / (8 * level)));
    // A poor match grows worse over two frames.
    const float is_steady = 1 / (1 + square(5 * greater(far / whole - temporal_correlation - 1.1F, 0.F)));
    state_.levels[cell] = samples_.is_usable(cell) ? std::log(level) : 0;
    state_.trust[cell] = samples_.is_usable(cell) ? has_spectrum * is_flat * is_steady : 0;
  }

  /// Calls `visit(other, squared distance)` for a square of cells round one, `step` apart. Distances are in steps.
  template <class Visit>
  AVD_SHARED void around(int cell, int radius, int step, Visit visit) const {
    const int column = cell % grid_.columns;
    const int row = cell / grid_.columns;
    const int left = lesser(radius, column / step);
    const int right = lesser(radius, (grid_.columns - 1 - column) / step);
    const int below = lesser(radius, (grid_.rows - 1 - row) / step);
    for (int y = -lesser(radius, row / step); y <= below; ++y) {
      for (int x = -left; x <= right; ++x)
        visit(cell + (y * grid_.columns + x) * step, static_cast<float>(x * x + y * y));
    }
  }

  /// The kinds of blocks in a cell and the eight round it.
  struct Census {
    int noisy = 0;
    int unchanged = 0;
    int blank = 0;
  };
  [[nodiscard]] AVD_SHARED Census census(int cell) const {
    Census counts;
    around(cell, 1, 1, [&](int other, float) {
      counts.noisy += samples_.is_usable(other);
      counts.unchanged += samples_.brightness[other] == NoiseSamples::kUnchanged;
      counts.blank += samples_.brightness[other] == NoiseSamples::kBlank;
    });
    return counts;
  }

  /// Starts from the nearest blocks, and takes in more distant ones that agree with them, which keeps edges. Trust
  /// counts only in the last pass, or it would move an edge into the side that has less.
  [[nodiscard]] AVD_SHARED float smoothed(int cell) const {
    constexpr int kLastRadius = 3;
    float level = 0;
    AVD_NO_UNROLL
    for (int radius = 1; radius <= kLastRadius; ++radius) {
      float sum = 0;
      float weights = 0;
      around(cell, radius, 1, [&](int other, float distance) {
        const float agreement = radius == 1 ? 1 : likeness(state_.residual[other] - level, 0.7F);
        const float say = radius == kLastRadius ? (state_.trust[other] + 0.05F) / (2 + distance) : 1 / (1 + distance);
        const float weight = samples_.is_usable(other) ? say * agreement : 0;
        sum += weight * state_.residual[other];
        weights += weight;
      });
      level = sum * safe_reciprocal(weights);
    }
    return level;
  }

  /// The blocks round a cell are noise if each looks like it, and they differ by little more than the 0.13 that chance
  /// gives. Coarse noise must show that more clearly, since water has its spectrum.
  [[nodiscard]] AVD_SHARED float belief_in(int cell) const {
    float count = 0;
    float trust = 0;
    float deviation = 0;
    around(cell, 2, 1, [&](int other, float) {
      const float weight = samples_.is_usable(other) ? likeness(state_.smooth[other] - state_.smooth[cell], 1) : 0;
      count += weight;
      trust += weight * state_.trust[other];
      deviation += weight * lesser(magnitude(state_.residual[other] - state_.smooth[other]), 1.F);
    });
    const float least_trust = mixed(0.12F, 0.25F, state_.coarseness);
    const float most_deviation = mixed(0.3F, 0.23F, state_.coarseness);
    return ramp(count, 3, 6) * ramp(trust * safe_reciprocal(count), least_trust, 1.7F * least_trust) *
           ramp(deviation * safe_reciprocal(count), most_deviation, 0.75F * most_deviation);
  }

  AVD_SHARED void find_usual() {
    AVD_NO_UNROLL
    for (int pass = 0; pass < 3; ++pass) {
      team_.sum_blocks(
          1,
          [&](int, int cell) {
            const float agreement = pass == 0 ? 1 : likeness(state_.smooth[cell] - state_.usual, 0.5F);
            return std::array{state_.belief[cell] * agreement, state_.belief[cell] * agreement * state_.smooth[cell]};
          },
          [&](int, const std::array<float, 2>& sums) { state_.usual = sums[1] * safe_reciprocal(sums[0]); });
    }
  }

  /// A cell that is not believed takes after the nearest that are, as far as its own blocks allow.
  [[nodiscard]] AVD_SHARED float offset_of(int cell) const {
    constexpr float kPictureShare = 0.4F;  // What moving picture has probably added to such a cell's level.
    float sum = 0;
    float weights = 0.01F;
    around(cell, 4, 3, [&](int other, float distance) {
      const float weight = state_.belief[other] / square(1 + distance);
      sum += weight * (state_.smooth[other] - state_.usual);
      weights += weight;
    });
    const float own = state_.smooth[cell] - state_.usual;
    const float borrowed = census(cell).noisy > 0 ? lesser(own - kPictureShare, sum / weights) : sum / weights;
    return mixed(borrowed, own, state_.belief[cell]);
  }

  const NoiseSamples& samples_;
  NoiseGrid grid_;
  Team& team_;
  NoiseMapState& state_;
};

}  // namespace avdenoise
