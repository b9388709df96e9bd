#pragma once

#include "kernels/noise/measure.hpp"

namespace avdenoise {

/// Builds each plane's model from the measurements of a window of frames.
struct NoiseModelJob {
  std::array<const NoiseMeasurement*, kNoiseWindowFrames> measurements{};  ///< Each holds all planes.
  int measurement_count = 0;
  int center = 0;  ///< The place of the frame that is modelled.
  int plane_count = 0;
  Subsampling chroma_scale{};
  std::array<float, kColorPlanes> fixed_sigma{};  ///< 0 where sigma is measured.
  const NoiseNetwork* network = nullptr;
  NoiseModel* models = nullptr;
};

/// Scratch space that the team shares.
struct NoiseWindowState {
  /// One frame's weights in the window's means, and the corrections to its log variances.
  struct Pooling {
    float noise_weight;
    float codec_weight;
    float noise_step;
    float codec_step;
    float correlation;
  };

  std::array<Pooling, kNoiseWindowFrames> frames;
  std::array<Vector<NoiseNetwork::kComparison>, kNoiseWindowFrames> comparisons;
  std::array<Vector<NoiseNetwork::kHidden>, kNoiseWindowFrames> hidden;
  Vector<kPatchArea> spectrum;
  BrightnessCurve curve;
  CellValues map;
  float clean_variance;
  float noise_variance;
  float mean_curve;
};

/// The network compares each frame's measurement with the center's, and with that of another plane. It gives each a
/// weight and a correction, so steady noise is averaged over the window and a change of sigma stays sharp.
template <NoiseTeam Team>
class NoiseWindow {
 public:
  AVD_SHARED NoiseWindow(const NoiseModelJob& job, int plane, Team& team, NoiseWindowState& state)
      : job_(job), plane_(plane), team_(team), state_(state), own_(job.measurements[job.center][plane]) {}

  AVD_SHARED void run() {
    if (own_.is_blank) return write_model(0, 0, 0);
    weigh_frames();
    pool_shapes();
    find_noise_variance();
    const float log_codec = pooled(&Pooling::codec_weight, [&](int frame) {
      return measurement(frame).log_codec + state_.frames[frame].codec_step;
    });
    write_model(state_.noise_variance, std::exp(log_codec),
                pooled(&Pooling::noise_weight, [&](int frame) { return state_.frames[frame].correlation; }));
  }

 private:
  using Pooling = NoiseWindowState::Pooling;

  [[nodiscard]] AVD_SHARED const NoiseMeasurement& measurement(int frame) const {
    return job_.measurements[frame][plane_];
  }

  /// The weighted mean of `pick(frame)` over the frames that are not blank.
  template <class Pick>
  [[nodiscard]] AVD_SHARED float pooled(float Pooling::* weight, Pick pick) const {
    float sum = 0;
    float total = 0;
    for (int frame = 0; frame < job_.measurement_count; ++frame) {
      if (measurement(frame).is_blank) continue;
      sum += state_.frames[frame].*weight * pick(frame);
      total += state_.frames[frame].*weight;
    }
    return sum / total;
  }

  AVD_SHARED void compare(int frame, Vector<NoiseNetwork::kComparison>& inputs) const {
    inputs.fill(0);
    const NoiseMeasurement& other = measurement(frame);
    if (other.is_blank) return;
    // Luma is compared with U, and chroma with luma.
    const NoiseMeasurement* partner = job_.plane_count > 1 ? &job_.measurements[frame][plane_ == 0 ? 1 : 0] : nullptr;
    const bool has_partner = partner != nullptr && !partner->is_blank;
    for (int i = 0; i < kEmbeddingSize; ++i) {
      inputs[i] = other.embedding[i];
      inputs[kEmbeddingSize + i] = own_.embedding[i];
      if (has_partner) inputs[2 * kEmbeddingSize + i] = partner->embedding[i];
    }
    float* next = &inputs[3 * kEmbeddingSize];
    *next++ = squashed(2 * (other.log_noise - own_.log_noise));
    *next++ = squashed(other.log_codec - own_.log_codec);
    *next++ = squashed((other.log_codec - other.log_noise) / 2);
    *next++ = has_partner ? squashed((partner->log_noise - other.log_noise) / 2) : 0;
    *next++ = has_partner ? squashed((partner->log_codec - other.log_codec) / 2) : 0;
    *next++ = has_partner ? 1 : 0;
    *next++ = frame == job_.center ? 1 : 0;
    *next = plane_ > 0 ? 1 : 0;
  }

  AVD_SHARED void weigh_frames() {
    constexpr int kHidden = NoiseNetwork::kHidden;
    const NoiseNetwork& network = *job_.network;
    team_.each(job_.measurement_count, [&](int frame) { compare(frame, state_.comparisons[frame]); });
    team_.each(job_.measurement_count * kHidden, [&](int i) {
      state_.hidden[i / kHidden][i % kHidden] =
          greater(network.from_comparison.output(i % kHidden, state_.comparisons[i / kHidden]), 0.F);
    });
    team_.each(job_.measurement_count, [&](int frame) {
      const Vector<8> outputs = network.to_pooling(state_.hidden[frame]);
      state_.frames[frame] = {std::exp(2 * squashed(outputs[0])), std::exp(2 * squashed(outputs[1])),
                              squashed(outputs[2]), 2 * squashed(outputs[3]), outputs[4]};
    });
  }

  AVD_SHARED void pool_shapes() {
    const auto exp_of = [&](auto pick) { return std::exp(clamped(pooled(&Pooling::noise_weight, pick), -30.F, 15.F)); };
    team_.each(kNoiseBlocks, [&](int i) {
      if (i < kPatchArea) state_.spectrum[i] = exp_of([&](int frame) { return measurement(frame).spectrum[i]; });
      if (i < kCurveKnots) state_.curve[i] = exp_of([&](int frame) { return measurement(frame).curve[i]; });
      const auto level = [&](int frame) { return measurement(frame).map[i] + state_.frames[frame].noise_step; };
      state_.map[i] = i < own_.grid.count() ? exp_of(level) : 0;
    });
  }

  /// The mean variance of the parts that have noise, so that clean text round an inset does not lower it. A speck
  /// of noise does not make a clean picture noisy, though.
  AVD_SHARED void find_noise_variance() {
    const auto curve_of = [&](int block) {
      return own_.brightness[block] >= 0 ? curve_at(state_.curve, own_.brightness[block]) : 0;
    };
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float deviation = std::sqrt(curve_of(block) * state_.map[block]);
          return std::array{deviation, deviation * square(deviation)};
        },
        [&](int, const Vector<2>& sums) { state_.clean_variance = noise_tuning::kCleanShare * sums[1] / sums[0]; });
    team_.sum_blocks(
        1,
        [&](int, int block) {
          const float variance = curve_of(block) * state_.map[block];
          const float weight = 1 / (1 + square(state_.clean_variance / (variance + 1e-30F)));
          return std::array{weight, weight * variance, weight * curve_of(block), variance > 0 ? 1.F : 0.F};
        },
        [&](int, const Vector<4>& sums) {
          const float speckiness = square(square(noise_tuning::kSpeckShare * sums[3] / sums[0]));
          state_.noise_variance = sums[1] / sums[0] / (1 + speckiness);
          state_.mean_curve = sums[2] / sums[0];
        });
  }

  /// The share of a frequency's variance that the mean of two pixels keeps.
  static AVD_SHARED float kept_by_halving(int frequency) {
    return square(std::cos((static_cast<float>(frequency) + 0.5F) * (3.14159265F / (2 * kPatchSide))));
  }

  AVD_SHARED void write_model(float noise_variance, float codec_variance, float correlation) {
    using namespace noise_tuning;
    const float log_contrast = job_.measurements[job_.center][0].log_contrast;
    const float contrast_gain = greater(square(kOrdinaryContrast) * std::exp(-log_contrast), 1.F);
    const float apparent = codec_variance * contrast_gain;
    const float removable = codec_variance * kCodecShare * apparent / (apparent + kFaintCodecVariance);
    const float measured = noise_variance + removable;
    const float given = job_.fixed_sigma[plane_];
    const float variance = given > 0 ? square(given) : greater(measured, square(kMinSigma));
    const float whole_share = lesser(measured * kMostScaling / variance, 1.F);
    const float shaped_share = whole_share * 0.999F;  // No variance may be zero.
    const auto shaped = [&](float value, float mean, float share) {
      return share > 0 ? mixed(1, value / mean, share) : 1;
    };
    const float codec_share = measured > 0 ? removable / measured : 0;
    NoiseModel& model = job_.models[plane_];
    team_.each(kNoiseBlocks, [&](int i) {
      if (i < kPatchArea) {
        const float mean =
            own_.is_blank ? 1 : noise_block::mean<LaneGroup<1>>([&](int j) { return state_.spectrum[j]; });
        model.spectrum[i] = shaped(state_.spectrum[i], mean, shaped_share);
      }
      if (i < kCurveKnots) model.brightness_curve[i] = shaped(state_.curve[i], state_.mean_curve, shaped_share);
      model.map.factors[i] = greater(shaped(state_.map[i], noise_variance / state_.mean_curve, whole_share), 1e-4F);
    });
    team_.each(1, [&](int) {
      model.sigma_8bit = given > 0 ? given : std::sqrt(variance);
      model.measured_sigma_8bit = given > 0 ? std::sqrt(measured) : model.sigma_8bit;
      model.noise_sigma_8bit = given > 0 ? given : std::sqrt(noise_variance);
      model.codec_sigma_8bit = std::sqrt(codec_variance);
      model.codec_share = codec_share;
      model.temporal_correlation = clamped(correlation, 0.F, kMostCorrelation) * (1 - codec_share) * shaped_share;
      model.map.grid = own_.is_blank ? NoiseGrid{} : own_.grid;
      model.contrast_gain = contrast_gain;
      const Subsampling scale = plane_ == 0 ? Subsampling{} : job_.chroma_scale;
      std::array<float, kPatchSide> kept;
      for (int i = 0; i < kPatchSide; ++i) kept[i] = kept_by_halving(i);
      model.site_share = noise_block::mean<LaneGroup<1>>([&](int i) {
        return model.spectrum[i] * (scale.shift_x == 0 ? kept[i % kPatchSide] : 1) *
               (scale.shift_y == 0 ? kept[i / kPatchSide] : 1);
      });
      const float lowest = (2 * model.spectrum[0] + model.spectrum[1] + model.spectrum[kPatchSide]) / 4;
      const float white_share = static_cast<float>(1 << (scale.shift_x + scale.shift_y)) / 4;
      model.coarseness =
          clamped(std::log(plane_ == 0 ? lowest : lowest * white_share / model.site_share) / 2, -3.F, 3.F);
    });
  }

  const NoiseModelJob& job_;
  int plane_;
  Team& team_;
  NoiseWindowState& state_;
  const NoiseMeasurement& own_;
};

}  // namespace avdenoise
