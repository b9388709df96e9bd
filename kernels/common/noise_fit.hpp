#pragma once

#include "kernels/common/noise_model.hpp"
#include "kernels/common/noise_sample.hpp"

namespace avdenoise {

/// Fits variance = spectrum(frequency) x curve(brightness) to each plane's sampled blocks.
struct NoiseFitJob {
  const NoiseSamples* samples = nullptr;
  int plane_count = 0;
  int other_count = 0;  ///< As in the job that took the samples.
  NoiseMeasurement* measurements = nullptr;
};

/// One fit, and how well the blocks bear it out.
struct NoiseCandidate {
  NoiseMeasurement measurement;
  float support;  ///< The share of the blocks that it effectively rests on.
  float spread;   ///< The standard deviation of their log levels about it.
};

/// Scratch space that the team shares.
struct NoiseFitState {
  std::array<float, kNoiseBlocks> weights;     ///< 0 for a block that is left out.
  std::array<float, kNoiseBlocks> log_levels;  ///< Of the block's differences, relative to the spectrum.
  std::array<float, kNoiseBlocks> gains;       ///< The curve at the block's brightness.
  std::array<float, kPatchArea> near;
  std::array<float, kPatchArea> far;
  std::array<float, kPatchArea> signal;
  std::array<float, kPatchArea> inverse_near;
  BrightnessCurve curve;
  float mean_gain;
  float usable_blocks;
  float noiseless_blocks;
  NoiseCandidate typical;
  NoiseCandidate floor;
};

/// Iteratively reweighted least squares. A block counts for less the more picture it shows, since motion error grows
/// with that, and for much less where it differs by more than the model allows, as at an occlusion.
///
/// There are two fits. A strict one finds the floor under the flattest blocks, which is right for noise that is even
/// over the picture, however much of it is moving texture. A codec leaves noise in some blocks and none in others, and
/// there the strict fit sinks until a handful of blocks carry it. A lenient fit, of the typical block, then takes over.
///
/// `team.each(n, f)` calls f(0) to f(n - 1) in any order and returns when all are done. `team.sum_blocks(n, term,
/// done)` does the same for `done(i, sums)`, where `sums` adds up the array `term(i, block)` over all blocks. One
/// thread is best given `Team::kRun` blocks that lie side by side.
template <class Team>
class NoiseFit {
 public:
  AVD_SHARED NoiseFit(const NoiseFitJob& job, int plane, Team& team, NoiseFitState& state)
      : samples_(job.samples[plane]),
        result_(job.measurements[plane]),
        other_count_(job.other_count),
        team_(team),
        state_(state) {}

  AVD_SHARED void run() {
    constexpr int kLenientRounds = 2;
    constexpr int kRounds = 6;
    start();
    AVD_NO_UNROLL
    for (int round = 1; round <= kRounds; ++round) {
      // Chosen on generated noise over moving footage, and on compressed low-light and film footage.
      const Strictness strictness =
          round <= kLenientRounds ? Strictness{3, 0.3F, false, 4, 0.05F} : Strictness{0.5F, 1, true, 1.5F, 0.4F};
      weigh_blocks(strictness);
      fit_curve();
      fit_spectrum(strictness);
      if (round == kLenientRounds || round == kRounds) record(round == kRounds ? state_.floor : state_.typical);
    }
    choose();
  }

 private:
  /// Energies are relative to the model's variance.
  struct Strictness {
    float free_picture;     ///< A block's picture energy counts against it above this,
    float picture_penalty;  ///< at this rate.
    bool is_steep;
    float outlier_level;        ///< The energy of differences at which a block's weight halves.
    float coefficient_penalty;  ///< The inverse of the picture energy at which one coefficient's weight halves.
  };

  static constexpr float kTiny = 1e-6F;

  [[nodiscard]] AVD_SHARED bool is_usable(int block) const { return samples_.brightness[block] >= 0; }
  /// For sums of weights, which can be far smaller than any variance.
  static AVD_SHARED float inverse_of(float weight) { return weight > 1e-30F ? 1 / weight : 0; }
  /// From 0 at `from` to 1 at `to`.
  static AVD_SHARED float ramp(float value, float from, float to) {
    return clamped((value - from) / (to - from), 0.F, 1.F);
  }

  /// Within 0.06 of the logarithm of a positive value: its bits, read as an integer.
  static AVD_SHARED float rough_log(float value) {
    return static_cast<float>(__builtin_bit_cast(std::int32_t, value) - 0x3F7A0000) * (0.69314718F / (1 << 23));
  }

  /// A flat curve, and a spectrum from geometric means, which a minority of bad blocks cannot move far.
  AVD_SHARED void start() {
    team_.each(kNoiseBlocks, [&](int block) {
      state_.gains[block] = 1;
      state_.weights[block] = is_usable(block) ? 1 : 0;
    });
    team_.sum_blocks(
        kPatchArea,
        [&](int frequency, int block) {
          const float weight = state_.weights[block];
          return std::array{weight, weight * rough_log(samples_.near[frequency][block] + kTiny)};
        },
        [&](int frequency, const std::array<float, 2>& sums) {
          state_.near[frequency] = 2 * std::exp(sums[1] * inverse_of(sums[0]));
          state_.inverse_near[frequency] = 1 / (state_.near[frequency] + kTiny);
          if (frequency == 0) state_.usable_blocks = sums[0];
        });
  }

  AVD_SHARED void weigh_blocks(const Strictness& strictness) {
    team_.each(kNoiseBlocks / Team::kRun, [&](int run) {
      const int first = run * Team::kRun;
      std::array<float, Team::kRun> levels{};
      std::array<float, Team::kRun> pictures{};
      for (int frequency = 1; frequency < kPatchArea; ++frequency) {
        // Picture shows first in the nine lowest frequencies, so those get an extra quarter of the say.
        const bool is_low = frequency / kPatchSide + frequency % kPatchSide <= 3;
        const float level_share = state_.inverse_near[frequency] * (1.F / (kPatchArea - 1));
        const float picture_share = level_share * (is_low ? 2.5F : 0.75F);
        for (int i = 0; i < Team::kRun; ++i) {
          levels[i] += samples_.near[frequency][first + i] * level_share;
          pictures[i] += samples_.signal[frequency][first + i] * picture_share;
        }
      }
      for (int i = 0; i < Team::kRun; ++i) {
        const float gain = state_.gains[first + i];
        const float excess = greater(pictures[i] / gain - strictness.free_picture, 0.F);
        const float flatness = 1 / square(1 + excess * strictness.picture_penalty);
        const float fit = 1 / (1 + square(square(levels[i] / gain / strictness.outlier_level)));
        state_.weights[first + i] =
            is_usable(first + i) ? (strictness.is_steep ? square(flatness) : flatness) * fit : 0;
        state_.log_levels[first + i] = std::log(levels[i] + kTiny);
      }
    });
  }

  /// A local straight line through the log levels at each knot. Its kernel has long tails, to reach empty ranges.
  AVD_SHARED void fit_curve() {
    team_.sum_blocks(
        kCurveKnots,
        [&](int knot, int block) {
          const float x = static_cast<float>(samples_.brightness[block]) / kKnotSpacing - static_cast<float>(knot);
          const float y = state_.log_levels[block];
          const float w = state_.weights[block] / square(1 + square(x));
          return std::array{w, w * x, w * y, w * x * x, w * x * y};
        },
        [&](int knot, const std::array<float, 5>& sums) {
          constexpr float kRidge = 0.2F;
          const float inverse = inverse_of(sums[0]);
          const float x = sums[1] * inverse;
          const float y = sums[2] * inverse;
          const float slope = (sums[4] * inverse - x * y) / (greater(sums[3] * inverse - x * x, 0.F) + kRidge);
          state_.curve[knot] = std::exp(clamped(y - slope * clamped(x, -2.F, 2.F), -20.F, 20.F));
        });
    team_.each(kNoiseBlocks, [&](int block) {
      state_.gains[block] = is_usable(block) ? curve_at(state_.curve, samples_.brightness[block]) : 1;
    });
  }

  AVD_SHARED void fit_spectrum(const Strictness& strictness) {
    // In a single frame, a coefficient's picture is its noise.
    const float penalty = other_count_ > 0 ? strictness.coefficient_penalty : 0;
    team_.sum_blocks(
        kPatchArea,
        [&](int frequency, int block) {
          constexpr float kCap = 12;  // It trims 0.1% of Gaussian noise's energy, and most of a speck of dirt's.
          const float scale = 1 / state_.gains[block];
          const float cap = kCap * state_.near[frequency] + kTiny;
          const float signal = samples_.signal[frequency][block] * scale;
          const float w = state_.weights[block] / (1 + square(signal * penalty * state_.inverse_near[frequency]));
          return std::array{w, w * lesser(samples_.near[frequency][block] * scale, cap),
                            w * lesser(samples_.far[frequency][block] * scale, 2 * cap), state_.weights[block],
                            state_.weights[block] * signal};
        },
        [&](int frequency, const std::array<float, 5>& sums) {
          state_.near[frequency] = sums[1] * inverse_of(sums[0]);
          state_.inverse_near[frequency] = 1 / (state_.near[frequency] + kTiny);
          state_.far[frequency] = sums[2] * inverse_of(sums[0]);
          state_.signal[frequency] = sums[4] * inverse_of(sums[3]);
        });
  }

  /// The correlation between frames, if it falls off geometrically with distance.
  [[nodiscard]] AVD_SHARED float temporal_correlation() const {
    if (other_count_ < 2) return 0;
    float growth = 0;
    float weight = 0;
    for (int frequency = 1; frequency < kPatchArea; ++frequency) {
      const float w = std::sqrt(state_.near[frequency]);
      growth += w * state_.far[frequency] * state_.inverse_near[frequency];
      weight += w;
    }
    // Motion error alone makes differences grow by a few percent. Past the cap, noise cannot be told from picture.
    return clamped((growth * inverse_of(weight) - 1 - 0.03F), 0.F, 0.6F);
  }

  [[nodiscard]] AVD_SHARED float variance_at(int frequency, float carried) const {
    const float variance = state_.near[frequency];
    if (other_count_ > 0) {
      // Even the best matches leave a few percent of the picture in their differences. And noise cannot
      // be stronger than all that the blocks show.
      const float shown = greater(variance, state_.signal[frequency]);
      const float noise = greater(variance - 0.05F * (shown - variance), 0.8F * variance);
      return lesser(noise / (1 - carried), shown);
    }
    // One frame cannot tell coarse noise from texture, so only a part of what stands above the finest is believed.
    float finest = 0;
    for (int i = 0; i < 16; ++i) finest += state_.near[(4 + i / 4) * kPatchSide + 4 + i % 4] / 16;
    return lesser(variance, greater(finest, lesser(variance * 0.5F, finest * 4.F)));
  }

  AVD_SHARED void record(NoiseCandidate& candidate) {
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float w = state_.weights[block];
          const float misfit = state_.log_levels[block] - std::log(state_.gains[block]);
          return std::array{is_usable(block) ? state_.gains[block] : 0.F, w, w * w, w * square(misfit)};
        },
        [&](int, const std::array<float, 4>& sums) {
          state_.mean_gain = sums[0] * inverse_of(state_.usable_blocks);
          candidate.support = square(sums[1]) * inverse_of(sums[2] * state_.usable_blocks);
          candidate.spread = std::sqrt(sums[3] * inverse_of(sums[1]));
        });
    team_.each(kPatchArea, [&](int frequency) {
      NoiseMeasurement& measurement = candidate.measurement;
      const float carried = temporal_correlation();
      float variance = variance_at(frequency, carried);
      if (frequency == 0) {
        // Flicker and fades would pass for noise in a block's mean, so its variance continues the trend next to it.
        const float beside = (variance_at(1, carried) + variance_at(kPatchSide, carried)) / 2;
        variance = beside * clamped(beside * safe_reciprocal(variance_at(kPatchSide + 1, carried)), 1.F, 2.F);
        measurement.temporal_correlation = carried;
      }
      measurement.variances[frequency] = variance * state_.mean_gain;
      if (frequency < kCurveKnots) {
        measurement.curve[frequency] =
            clamped(state_.curve[frequency] * safe_reciprocal(state_.mean_gain), 1.F / 32, 32.F);
      }
    });
  }

  AVD_SHARED void choose() {
    team_.sum_blocks(
        1,
        [&](int, int block) { return std::array{samples_.brightness[block] == NoiseSamples::kNoiseless ? 1.F : 0.F}; },
        [&](int, const std::array<float, 1>& sums) { state_.noiseless_blocks = sums[0]; });
    team_.each(kPatchArea, [&](int i) {
      const NoiseMeasurement& typical = state_.typical.measurement;
      const NoiseMeasurement& floor = state_.floor.measurement;
      float typical_level = kTiny;
      float floor_level = kTiny;
      for (int frequency = 0; frequency < kPatchArea; ++frequency) {
        typical_level += typical.variances[frequency];
        floor_level += floor.variances[frequency];
      }
      // Compressed noise spreads by 0.5 to 0.85. Beyond that the typical block is clean picture that motion cannot
      // follow, such as water, so the level is drawn back towards the floor. A single frame's is picture too.
      const float doubt = other_count_ == 0 ? 1 : 0.65F * ramp(state_.typical.spread, 0.85F, 1.05F);
      const float typical_scale = std::pow(lesser(floor_level / typical_level, 1.F), doubt);
      // Even noise spreads by under 0.25 about its floor. Where the fits nearly agree, the strict one is the better.
      const float is_uneven =
          greater(ramp(state_.floor.support, 0.04F, 0.01F), ramp(state_.floor.spread, 0.32F, 0.42F));
      const float share = is_uneven * ramp(typical_level / floor_level, 1.3F, 2);
      const auto blend = [&](float strict, float lenient) { return strict + (lenient - strict) * share; };

      const bool is_measured = state_.usable_blocks > 0;
      // Noise in a small part of a clean picture, as in an inset, must not set the level for all of it.
      const float noisy_share = state_.usable_blocks * inverse_of(state_.usable_blocks + state_.noiseless_blocks);
      const float presence = square(square(ramp(noisy_share, 0.1F, 0.35F)));
      result_.variances[i] =
          is_measured ? presence * blend(floor.variances[i], typical.variances[i] * typical_scale) : 0;
      if (i < kCurveKnots) result_.curve[i] = is_measured ? blend(floor.curve[i], typical.curve[i]) : 1;
      if (i == 0) result_.temporal_correlation = blend(floor.temporal_correlation, typical.temporal_correlation);
    });
  }

  const NoiseSamples& samples_;
  NoiseMeasurement& result_;
  int other_count_;
  Team& team_;
  NoiseFitState& state_;
};

}  // namespace avdenoise
