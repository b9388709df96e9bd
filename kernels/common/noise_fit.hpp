#pragma once

#include "kernels/common/noise_map.hpp"

namespace avdenoise {

/// Fits variance = spectrum(frequency) x curve(brightness) x map(place) to each plane's sampled blocks.
struct NoiseFitJob {
  const NoiseSamples* samples = nullptr;
  int plane_count = 0;
  int other_count = 0;  ///< As in the job that took the samples.
  NoiseMeasurement* measurements = nullptr;
};

/// One fit, and how well the blocks bear it out.
struct NoiseCandidate {
  NoiseFigures figures;
  float support;  ///< The share of the blocks that it effectively rests on.
  float spread;   ///< The standard deviation of their log levels about it.
};

/// Scratch space that the team shares.
struct NoiseFitState {
  std::array<float, kNoiseBlocks> weights;     ///< 0 for a block that is left out.
  std::array<float, kNoiseBlocks> log_levels;  ///< Of the block's differences, relative to the spectrum.
  std::array<float, kNoiseBlocks> gains;       ///< The curve at the block's brightness, times the map.
  std::array<float, kPatchArea> near;
  std::array<float, kPatchArea> far;
  std::array<float, kPatchArea> signal;
  std::array<float, kPatchArea> inverse_near;
  BrightnessCurve curve;
  NoiseMapState map;
  std::array<std::array<float, 2>, 2> flicker;  ///< For each other frame, an offset and a slope over brightness.
  float mean_variance;                          ///< Of the blocks' means, beyond the flicker.
  float linearity;                              ///< From 0 to 1, how clearly the noise is that of linear light.
  float shadow_linearity;                       ///< The same, by the shadows alone.
  float shot_noise;                             ///< The log level of that noise at a brightness of 1.
  float shadow_brightness;                      ///< The typical brightness of the flat blocks.
  float mean_gain;
  float mean_curve;
  float held_blocks;
  float enclosed_blocks;
  float unchanged_blocks;
  float usable_blocks;
  float sparse_blocks;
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
/// Both are made first as if the noise were even. Only if a map then proves necessary are they made again, beneath it.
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
    start();
    AVD_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      fit_given_map();
      // One frame cannot tell a noisier part from a part with fine texture.
      if (turn > 0 || other_count_ == 0 || !fit_map()) break;
    }
    choose();
    write_map();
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

  // Chosen on generated noise over moving footage, and on compressed low-light and film footage.
  static AVD_SHARED Strictness lenient() { return {3, 0.3F, false, 4, 0.05F}; }
  static AVD_SHARED Strictness strict() { return {0.5F, 1, true, 1.5F, 0.4F}; }

  static constexpr float kTiny = 1e-6F;

  [[nodiscard]] AVD_SHARED bool is_usable(int block) const { return samples_.is_usable(block); }
  /// For sums of weights, which can be far smaller than any variance.
  static AVD_SHARED float inverse_of(float weight) { return weight > 1e-30F ? 1 / weight : 0; }

  /// A straight line through the point (x, y).
  struct Line {
    float x;
    float y;
    float slope;
  };
  /// From the weighted sums of 1, x, y, x^2 and xy. `ridge` is added to the variance of x.
  static AVD_SHARED Line fit_line(const std::array<float, 5>& sums, float ridge) {
    const float inverse = inverse_of(sums[0]);
    const float x = sums[1] * inverse;
    const float y = sums[2] * inverse;
    return {x, y, (sums[4] * inverse - x * y) / (greater(sums[3] * inverse - x * x, 0.F) + ridge)};
  }

  /// Within 0.06 of the logarithm of a positive value: its bits, read as an integer.
  static AVD_SHARED float rough_log(float value) {
    return static_cast<float>(__builtin_bit_cast(std::int32_t, value) - 0x3F7A0000) * (0.69314718F / (1 << 23));
  }

  /// A flat curve and map, and a spectrum from geometric means, which a minority of bad blocks cannot move far.
  AVD_SHARED void start() {
    team_.each(kNoiseBlocks, [&](int block) {
      state_.gains[block] = 1;
      state_.map.offsets[block] = 0;
      if (block == 0) state_.map.unevenness = state_.linearity = 0;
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

  AVD_SHARED void fit_given_map() {
    constexpr int kLenientRounds = 2;
    constexpr int kRounds = 6;
    AVD_NO_UNROLL
    for (int round = 1; round <= kRounds; ++round) {
      const Strictness strictness = round <= kLenientRounds ? lenient() : strict();
      weigh_blocks(strictness);
      fit_curve(state_.log_levels, state_.weights, round > kLenientRounds ? state_.linearity : 0);
      if (round == kLenientRounds && other_count_ > 0) {
        detect_linear_light();
        if (state_.shadow_linearity > 0) {
          confirm_linear_light();
          raise_curve_to_shot_noise();
        }
      }
      fit_spectrum(strictness);
      if (round == kLenientRounds || round == kRounds) record(round == kRounds ? state_.floor : state_.typical);
    }
  }

  /// A floor that few blocks carry may lie in a quiet part of the frame, where picture distorts the spectrum. Then the
  /// spectrum is read anew, from the blocks that are flattest for their own level.
  AVD_SHARED void free_spectrum_from_floor() {
    const float has_sunk = ramp(state_.floor.support, 0.05F, 0.025F);
    AVD_NO_UNROLL
    for (int round = 0; round < 2 && has_sunk > 0; ++round) {
      team_.each(kNoiseBlocks, [&](int block) {
        if (!is_usable(block)) return;
        const float log_curve = std::log(curve_at(state_.curve, samples_.brightness[block]));
        state_.gains[block] = std::exp(mixed(log_curve, state_.log_levels[block], has_sunk));
      });
      weigh_blocks(strict());
      fit_spectrum(strict());
    }
  }

  /// Returns whether the frame needs a map, which it does where brightness cannot explain the levels. Then the map goes
  /// first, and the curve is read from blocks that lie close together, or it would mistake their place for brightness.
  AVD_SHARED bool fit_map() {
    free_spectrum_from_floor();
    NoiseMapper mapper(samples_, team_, state_.map);
    mapper.read_blocks(state_.inverse_near, state_.floor.figures.temporal_correlation);
    mapper.smooth(state_.curve);
    mapper.judge();
    const float suspicion = state_.map.unevenness;
    if (suspicion > 0) {
      team_.each(kCurveKnots, [&](int knot) { state_.curve[knot] = 1; });
      mapper.smooth(state_.curve);
      team_.each(kNoiseBlocks, [&](int block) { state_.weights[block] = mapper.say_of(block); });
      fit_curve(state_.map.levels, state_.weights);
      mapper.smooth(state_.curve);
      mapper.judge();
    }
    const float unevenness = lesser(suspicion, state_.map.unevenness);
    mapper.settle(unevenness);
    if (unevenness > 0) fit_curve(state_.map.levels, state_.weights);
    return unevenness > 0;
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
        // Where the map is too high, as just across an edge, a block is no floor for the rest.
        const float is_placed = mixed(1, likeness(gain / (levels[i] + kTiny), 2), state_.map.unevenness);
        state_.weights[first + i] =
            is_usable(first + i) ? (strictness.is_steep ? square(flatness) : flatness) * fit * is_placed : 0;
        state_.log_levels[first + i] = std::log(levels[i] + kTiny);
      }
    });
  }

  /// A local straight line through the log levels at each knot. Its kernel has long tails, to reach empty ranges.
  /// The curve stays as it was by `kept_share`.
  AVD_SHARED void fit_curve(const CellValues& log_levels, const CellValues& weights, float kept_share = 0) {
    team_.sum_blocks(
        kCurveKnots,
        [&](int knot, int block) {
          const float x = knot_position(samples_.brightness[block] & 255) - static_cast<float>(knot);
          const float y = log_levels[block] - state_.map.offsets[block];
          const float w = weights[block] / square(1 + square(x));
          return std::array{w, w * x, w * y, w * x * x, w * x * y};
        },
        [&](int knot, const std::array<float, 5>& sums) {
          const Line line = fit_line(sums, 0.2F);
          const float fitted = clamped(line.y - line.slope * clamped(line.x, -2.F, 2.F), -20.F, 20.F);
          state_.curve[knot] =
              std::exp(kept_share > 0 ? mixed(fitted, std::log(state_.curve[knot]), kept_share) : fitted);
        });
    update_gains();
  }

  AVD_SHARED void update_gains() {
    team_.each(kNoiseBlocks, [&](int block) {
      state_.gains[block] =
          is_usable(block) ? curve_at(state_.curve, samples_.brightness[block]) * std::exp(state_.map.offsets[block])
                           : 1;
    });
  }

  /// A brightness of 0 stands for the middle of the range that rounds to it.
  static AVD_SHARED float log_of(int brightness) { return rough_log(greater(static_cast<float>(brightness), 0.25F)); }

  /// How far a block's log level lies above that of shot noise.
  [[nodiscard]] AVD_SHARED float above_shot_noise(int block) const {
    return state_.log_levels[block] - state_.map.offsets[block] - state_.shot_noise -
           log_of(samples_.brightness[block]);
  }

  /// Linear light has shot noise, whose variance is in proportion to the brightness. The flat blocks must show that
  /// law in the shadows, over an octave or so.
  AVD_SHARED void detect_linear_light() {
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float w = samples_.brightness[block] > 0 ? state_.weights[block] : 0;
          const float x = log_of(samples_.brightness[block]);
          const float y = state_.log_levels[block] - state_.map.offsets[block];
          return std::array{w, w * x, w * y, w * x * x, w * x * y};
        },
        [&](int, const std::array<float, 5>& sums) {
          const Line line = fit_line(sums, 1e-3F);
          const float breadth = sums[3] * inverse_of(sums[0]) - square(line.x);
          state_.shadow_brightness = std::exp(line.x);
          state_.shot_noise = line.y - line.x;
          state_.linearity = 0;
          state_.shadow_linearity = ramp(magnitude(line.slope - 1), 0.45F, 0.3F) * ramp(breadth, 0.08F, 0.16F) *
                                    ramp(state_.shadow_brightness, 24, 16);
        });
  }

  /// The brighter blocks must lie on the same line, and scatter by little more than chance would. Otherwise the noise
  /// is only clipped at black, or motion is followed too poorly for texture to show its level.
  AVD_SHARED void confirm_linear_light() {
    const auto say_of = [&](int block, float width) {
      const bool is_brighter = static_cast<float>(samples_.brightness[block]) > 2 * state_.shadow_brightness;
      return is_brighter ? likeness(above_shot_noise(block), width) : 0;
    };
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float w = say_of(block, 0.5F);
          return std::array{w, w * above_shot_noise(block)};
        },
        [&](int, const std::array<float, 2>& sums) {
          state_.shot_noise += clamped(sums[1] * inverse_of(sums[0]), -0.5F, 0.5F);
        });
    team_.sum_blocks(
        1,
        // A block that is far off, as at an occlusion, counts neither way.
        [&](int, int block) { return std::array{say_of(block, 1.5F), say_of(block, 0.3F)}; },
        [&](int, const std::array<float, 2>& sums) {
          state_.linearity = state_.shadow_linearity * ramp(sums[1] * inverse_of(sums[0]), 0.72F, 0.8F);
        });
  }

  /// In linear light only the shadows have flat blocks, since the picture grows faster than its noise. So the curve is
  /// raised to that of shot noise, as far as the blocks of each brightness, however textured, differ by so much.
  AVD_SHARED void raise_curve_to_shot_noise() {
    team_.sum_blocks(
        kCurveKnots,
        [&](int knot, int block) {
          const float excess = above_shot_noise(block);
          const float x = knot_position(samples_.brightness[block] & 255) - static_cast<float>(knot);
          const float w = is_usable(block) ? likeness(greater(excess, 0.F), 0.7F) / square(1 + square(x)) : 0;
          return std::array{w, w * excess};
        },
        [&](int knot, const std::array<float, 2>& sums) {
          const float lawful = state_.shot_noise + log_of(knot_brightness(knot));
          const float rise = lawful + lesser(sums[1] * inverse_of(sums[0]), 0.F) - std::log(state_.curve[knot]);
          state_.curve[knot] *= std::exp(state_.linearity * greater(rise, 0.F));
        });
    update_gains();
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

  /// Flicker and fades change the means of all blocks alike, or in step with their brightness. The rest is noise.
  AVD_SHARED void fit_means() {
    const auto brightness = [&](int block) { return static_cast<float>(samples_.brightness[block] - 128) / 128; };
    team_.sum_blocks(
        2,
        [&](int other, int block) {
          const float w = state_.weights[block] / state_.gains[block];
          const float x = brightness(block);
          const float y = samples_.mean_changes[other][block];
          return std::array{w, w * x, w * y, w * x * x, w * x * y};
        },
        [&](int other, const std::array<float, 5>& sums) {
          const Line line = fit_line(sums, 1e-3F);
          state_.flicker[other] = {line.y - line.slope * line.x, line.slope};
        });
    team_.sum_blocks(
        1,
        [&](int, int block) {
          float energy = 0;
          AVD_UNROLL
          for (int other = 0; other < 2; ++other) {
            const std::array<float, 2>& flicker = state_.flicker[other];
            energy += square(samples_.mean_changes[other][block] - flicker[0] - flicker[1] * brightness(block));
          }
          return std::array{state_.weights[block], state_.weights[block] * energy / state_.gains[block]};
        },
        [&](int, const std::array<float, 2>& sums) {
          state_.mean_variance = sums[1] * inverse_of(sums[0] * 2 * static_cast<float>(other_count_));
        });
  }

  /// The variance of the lowest frequency. A dissolve or a local flicker would pass for noise there, so the
  /// measurement is believed only as far as the spectrum already rises towards it.
  [[nodiscard]] AVD_SHARED float lowest_variance(float carried) const {
    const float across = variance_at(1, carried);
    const float down = variance_at(kPatchSide, carried);
    const float inverse_diagonal = safe_reciprocal(variance_at(kPatchSide + 1, carried));
    const float beside = (across + down) / 2;
    const float cautious = beside * clamped(beside * inverse_diagonal, 1.F, 2.F);
    if (other_count_ == 0) return cautious;
    // This is exact for noise that was filtered along rows and columns in turn.
    const float trend = greater(across * down * inverse_diagonal, beside);
    const float most = trend * clamped(trend * inverse_diagonal, 1.F, 4.F);
    const float measured = lesser(state_.mean_variance / (1 - carried), most);
    // Water, which changes most in the blocks' means, explains up to about twice the cautious figure, but not so steep
    // a trend.
    const float per_cautious = safe_reciprocal(cautious);
    const float share =
        greater(ramp(measured * per_cautious, 1.8F, 2.8F), ramp(lesser(measured, trend) * per_cautious, 1.4F, 1.9F));
    return mixed(cautious, measured, share);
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
    fit_means();
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float w = state_.weights[block];
          const float misfit = state_.log_levels[block] - std::log(state_.gains[block]);
          const float gain = is_usable(block) ? state_.gains[block] : 0;
          return std::array{gain, w, w * w, w * square(misfit), gain * std::exp(-state_.map.offsets[block])};
        },
        [&](int, const std::array<float, 5>& sums) {
          state_.mean_gain = sums[0] * inverse_of(state_.usable_blocks);
          state_.mean_curve = sums[4] * inverse_of(state_.usable_blocks);
          candidate.support = square(sums[1]) * inverse_of(sums[2] * state_.usable_blocks);
          candidate.spread = std::sqrt(sums[3] * inverse_of(sums[1]));
        });
    team_.each(kPatchArea, [&](int frequency) {
      NoiseFigures& figures = candidate.figures;
      const float carried = temporal_correlation();
      if (frequency == 0) figures.temporal_correlation = carried;
      figures.variances[frequency] =
          (frequency == 0 ? lowest_variance(carried) : variance_at(frequency, carried)) * state_.mean_gain;
      if (frequency < kCurveKnots) {
        figures.curve[frequency] = clamped(state_.curve[frequency] * safe_reciprocal(state_.mean_curve), 1.F / 1024,
                                           mixed(32, 1024, state_.linearity));
      }
    });
  }

  AVD_SHARED void count_blocks() {
    const NoiseMapper mapper(samples_, team_, state_.map);
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const int kind = samples_.brightness[block];
          return std::array{kind == NoiseSamples::kUnchanged ? 1.F : 0.F, kind == NoiseSamples::kSparse ? 1.F : 0.F,
                            samples_.is_held[block] ? 1.F : 0.F, mapper.is_enclosed(block) ? 1.F : 0.F};
        },
        [&](int, const std::array<float, 4>& sums) {
          state_.unchanged_blocks = sums[0];
          state_.sparse_blocks = sums[1];
          state_.held_blocks = sums[2];
          state_.enclosed_blocks = sums[3];
        });
  }

  /// Of the blocks that show picture or noise.
  [[nodiscard]] AVD_SHARED float share_of(float blocks) const {
    return blocks * inverse_of(state_.usable_blocks + state_.unchanged_blocks + state_.sparse_blocks);
  }

  /// From 0 to 1, how surely the usable blocks are noise, and not the densest of what moves in a clean picture. They
  /// must be many, or else fill a part of the frame and agree closely, as in an inset.
  [[nodiscard]] AVD_SHARED float presence() const {
    const float per_usable = inverse_of(state_.usable_blocks);
    const float is_widespread = square(square(ramp(share_of(state_.usable_blocks), 0.1F, 0.35F))) *
                                ramp(state_.sparse_blocks * per_usable, 1.5F, 0.75F);
    const float is_inset = ramp(state_.typical.spread, 0.4F, 0.3F) * ramp(state_.enclosed_blocks, 2, 6) *
                           ramp(state_.enclosed_blocks * per_usable, 0.1F, 0.25F);
    return greater(is_widespread, is_inset);
  }

  AVD_SHARED void choose() {
    count_blocks();
    team_.each(kPatchArea, [&](int i) {
      const NoiseFigures& typical = state_.typical.figures;
      const NoiseFigures& floor = state_.floor.figures;
      const float typical_level = typical.level() + kTiny / kPatchArea;
      const float floor_level = floor.level() + kTiny / kPatchArea;
      const float renewal =
          ramp(share_of(state_.usable_blocks), 0.6F, 0.75F) * ramp(share_of(state_.unchanged_blocks), 0.05F, 0.02F);
      const float is_keyframe = renewal * holding(share_of(state_.held_blocks));
      // Compressed noise spreads by 0.5 to 0.85. Beyond that the typical block is clean picture that motion cannot
      // follow, such as water, so the level is drawn back towards the floor. A single frame's is picture too.
      const float doubt = other_count_ == 0 ? 1 : 0.65F * ramp(state_.typical.spread, 0.85F, 1.05F) * (1 - is_keyframe);
      // In linear light the floor is only the darkest of the blocks that round to one brightness.
      const float linearity = state_.linearity;
      const float typical_scale = std::pow(lesser(floor_level / typical_level, 1.F), doubt * (1 - linearity));
      // Even noise spreads by under 0.25 about its floor. Where the fits nearly agree, the strict one is the better.
      const float is_patchy =
          greater(ramp(state_.floor.support, 0.04F, 0.01F), ramp(state_.floor.spread, 0.32F, 0.42F));
      // A map's own errors spread the blocks too, and a codec's noise is too patchy to get a map.
      const float share =
          greater(is_patchy * (1 - state_.map.unevenness) * ramp(typical_level / floor_level, 1.3F, 2), linearity);
      const auto blend = [&](float strict, float lenient) { return strict + (lenient - strict) * share; };

      const bool is_measured = state_.usable_blocks > 0;
      result_.variances[i] =
          is_measured ? presence() * blend(floor.variances[i], typical.variances[i] * typical_scale) : 0;
      if (i < kCurveKnots) result_.curve[i] = is_measured ? blend(floor.curve[i], typical.curve[i]) : 1;
      if (i > 0) return;
      result_.temporal_correlation = blend(floor.temporal_correlation, typical.temporal_correlation);
      result_.held_share = share_of(state_.held_blocks);
      result_.renewal = renewal;
    });
  }

  AVD_SHARED void write_map() {
    const bool is_needed = state_.usable_blocks > 0 && (state_.map.unevenness > 0 || state_.unchanged_blocks > 0);
    const NoiseMapper mapper(samples_, team_, state_.map);
    team_.each(is_needed ? samples_.grid.count() : 0, [&](int cell) {
      const float factor = std::exp(state_.map.offsets[cell]) * state_.mean_curve * safe_reciprocal(state_.mean_gain);
      result_.map.factors[cell] = mapper.is_clean(cell) ? 0 : factor;
    });
    team_.each(1, [&](int) { result_.map.grid = is_needed ? samples_.grid : NoiseGrid{}; });
  }

  const NoiseSamples& samples_;
  NoiseMeasurement& result_;
  int other_count_;
  Team& team_;
  NoiseFitState& state_;
};

}  // namespace avdenoise
