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

/// Scratch space that the team shares.
struct NoiseFitState {
  std::array<float, kNoiseBlocks> weights;     ///< 0 for a block that is left out.
  std::array<float, kNoiseBlocks> log_levels;  ///< Of the block's differences, relative to the spectrum.
  std::array<float, kNoiseBlocks> gains;       ///< The curve at the block's brightness.
  std::array<float, kPatchArea> near;
  std::array<float, kPatchArea> far;
  std::array<float, kPatchArea> signal;
  BrightnessCurve curve;
  float mean_gain;
  float usable_blocks;
};

/// Iteratively reweighted least squares. A block counts for less the more picture it shows, since motion error grows
/// with that, and for much less where it differs by more than the model allows, as at an occlusion.
///
/// `team.each(n, f)` calls f(0) to f(n - 1) in any order and returns when all are done. `team.sum_blocks(n, term,
/// done)` does the same for `done(i, sums)`, where `sums` adds up the array `term(i, block)` over all blocks.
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
    start();
    AVD_NO_UNROLL
    for (int round = 0; round < TUNE("rounds", 3); ++round) {
      weigh_blocks();
      fit_curve();
      fit_spectrum();
    }
    finish();
  }

 private:
  static constexpr float kTiny = 1e-6F;
  /// With fewer usable blocks than this, the plane is taken to be clean.
  static constexpr float kFewestBlocks = 1;

  [[nodiscard]] AVD_SHARED bool is_usable(int block) const { return samples_.brightness[block] >= 0; }

  /// A flat curve, and a spectrum from geometric means, which a minority of bad blocks cannot move far.
  AVD_SHARED void start() {
    team_.each(kNoiseBlocks, [&](int block) { state_.gains[block] = 1; });
    team_.sum_blocks(
        kPatchArea,
        [&](int frequency, int block) {
          const float usable = is_usable(block) ? 1 : 0;
          return std::array{usable, usable * rough_log(samples_.near[frequency][block] + kTiny)};
        },
        [&](int frequency, const std::array<float, 2>& sums) {
          state_.near[frequency] = 2 * std::exp(sums[1] * safe_reciprocal(sums[0]));
          state_.signal[frequency] = state_.near[frequency];
          if (frequency == 0) state_.usable_blocks = sums[0];
        });
  }

  /// Within 0.06 of the logarithm of a positive value: its bits, read as an integer.
  static AVD_SHARED float rough_log(float value) {
    return static_cast<float>(__builtin_bit_cast(std::int32_t, value) - 0x3F7A0000) * (0.69314718F / (1 << 23));
  }

  AVD_SHARED void weigh_blocks() {
    team_.each(kPatchArea, [&](int frequency) { state_.far[frequency] = safe_reciprocal(state_.near[frequency]); });
    team_.each(kNoiseBlocks, [&](int block) {
      float level = kTiny;
      float picture = 0;
      for (int frequency = 1; frequency < kPatchArea; ++frequency) {
        const float share = state_.far[frequency] / (kPatchArea - 1);
        level += samples_.near[frequency][block] * share;
        picture += samples_.signal[frequency][block] * share;
      }
      const float gain = state_.gains[block];
      const float flatness = 1 / (1 + greater(picture / gain - TUNE("flat0", 1.2F), 0.F) * TUNE("flat", 1.F));
      const float fit = 1 / (1 + square(square(level / gain / TUNE("out", 2.F))));
      state_.weights[block] = is_usable(block) ? square(flatness) * fit : 0;
      state_.log_levels[block] = is_usable(block) ? std::log(level) : 0;
    });
  }

  /// A local straight line through the log levels at each knot. Its kernel has long tails, to reach empty ranges.
  AVD_SHARED void fit_curve() {
    team_.sum_blocks(
        kCurveKnots,
        [&](int knot, int block) {
          const float x = static_cast<float>(samples_.brightness[block]) / kKnotSpacing - static_cast<float>(knot);
          const float y = state_.log_levels[block];
          const float w = state_.weights[block] / square(1 + square(x / TUNE("band", 1.F)));
          return std::array{w, w * x, w * y, w * x * x, w * x * y};
        },
        [&](int knot, const std::array<float, 5>& sums) {
          const float inverse = sums[0] > 1e-30F ? 1 / sums[0] : 0;
          const float x = sums[1] * inverse;
          const float y = sums[2] * inverse;
          const float slope =
              (sums[4] * inverse - x * y) / (greater(sums[3] * inverse - x * x, 0.F) + TUNE("sridge", 0.2F));
          state_.curve[knot] = std::exp(clamped(y - slope * clamped(x, -2.F, 2.F), -20.F, 20.F));
        });
    team_.each(kNoiseBlocks, [&](int block) {
      state_.gains[block] = is_usable(block) ? curve_at(state_.curve, samples_.brightness[block]) : 1;
    });
  }

  AVD_SHARED void fit_spectrum() {
    const float picture_penalty = other_count_ > 0 ? TUNE("coef", 0.15F) : 0;
    team_.sum_blocks(
        kPatchArea,
        [&](int frequency, int block) {
          const float scale = 1 / state_.gains[block];
          const float expected = state_.near[frequency] + kTiny;
          const float signal = samples_.signal[frequency][block] * scale;
          const float w = state_.weights[block] / (1 + square(signal * picture_penalty / expected));
          const float cap = TUNE("cap", 12.F) * expected;
          return std::array{w, w * lesser(samples_.near[frequency][block] * scale, cap),
                            w * lesser(samples_.far[frequency][block] * scale, 2 * cap), state_.weights[block],
                            state_.weights[block] * signal};
        },
        [&](int frequency, const std::array<float, 5>& sums) {
          const float inverse = sums[0] > 1e-30F ? 1 / sums[0] : 0;
          state_.near[frequency] = sums[1] * inverse;
          state_.far[frequency] = sums[2] * inverse;
          state_.signal[frequency] = sums[3] > 1e-30F ? sums[4] / sums[3] : 0;
        });
  }

  /// The correlation between frames, if it falls off geometrically with distance.
  [[nodiscard]] AVD_SHARED float carry_over() const {
    float growth = 0;
    float weight = 0;
    for (int frequency = 1; frequency < kPatchArea; ++frequency) {
      const float w = std::sqrt(state_.near[frequency]);
      growth += w * state_.far[frequency] * safe_reciprocal(state_.near[frequency]);
      weight += w;
    }
    return clamped((growth * safe_reciprocal(weight) - 1 - TUNE("rho0", 0.03F)) * TUNE("rhogain", 1.F), 0.F,
                   TUNE("rhomax", 0.6F));
  }

  [[nodiscard]] AVD_SHARED float variance_at(int frequency, float carried) const {
    if (other_count_ > 0) {
      // Noise cannot be stronger than all that the flattest blocks show.
      return lesser(state_.near[frequency] / (1 - carried), greater(state_.near[frequency], state_.signal[frequency]));
    }
    // One frame cannot tell coarse noise from texture, so only a part of what stands above the finest is believed.
    float finest = 0;
    for (int i = 0; i < 16; ++i) finest += state_.near[(4 + i / 4) * kPatchSide + 4 + i % 4] / 16;
    const float variance = state_.near[frequency];
    return lesser(variance, greater(finest, lesser(variance * TUNE("still", 0.5F), finest * TUNE("stillcap", 4.F))));
  }

  AVD_SHARED void finish() {
    team_.sum_blocks(
        1, [&](int, int block) { return std::array{is_usable(block) ? state_.gains[block] : 0.F}; },
        [&](int, const std::array<float, 1>& sums) {
          state_.mean_gain = sums[0] * safe_reciprocal(state_.usable_blocks);
        });
    team_.each(kPatchArea, [&](int frequency) {
      const bool is_measured = state_.usable_blocks >= kFewestBlocks;
      const float carried = other_count_ == 2 && is_measured ? carry_over() : 0;
      float variance = variance_at(frequency, carried);
      if (frequency == 0) {
        // Flicker and fades would pass for noise in a block's mean, so its variance continues the trend next to it.
        const float beside = (variance_at(1, carried) + variance_at(kPatchSide, carried)) / 2;
        variance = beside * clamped(beside * safe_reciprocal(variance_at(kPatchSide + 1, carried)), 1.F, 2.F);
      }
      result_.variances[frequency] = is_measured ? variance * state_.mean_gain : 0;
      if (frequency < kCurveKnots) {
        result_.curve[frequency] =
            is_measured ? clamped(state_.curve[frequency] * safe_reciprocal(state_.mean_gain), 1.F / 32, 32.F) : 1;
      }
      if (frequency == 0) result_.carry_over = carried;
    });
  }

  const NoiseSamples& samples_;
  NoiseMeasurement& result_;
  int other_count_;
  Team& team_;
  NoiseFitState& state_;
};

}  // namespace avdenoise
