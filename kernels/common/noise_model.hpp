#pragma once

#include "kernels/common/plane.hpp"

namespace avdenoise {

inline constexpr int kCurveKnots = 9;
inline constexpr int kKnotSpacing = 32;
using BrightnessCurve = std::array<float, kCurveKnots>;

/// `brightness` is 0 to 255.
AVD_SHARED float curve_at(const BrightnessCurve& curve, int brightness) {
  const int knot = brightness / kKnotSpacing;
  const float fraction = static_cast<float>(brightness % kKnotSpacing) / kKnotSpacing;
  return curve[knot] + (curve[knot + 1] - curve[knot]) * fraction;
}

/// The noise that the filters assume for one plane of one frame. The public `NoiseEstimate` is copied from it, so this
/// layout is free to change.
struct NoiseModel {
  float sigma_8bit = 0;
  std::array<float, kPatchArea> spectrum{};  ///< Relative variance of each DCT frequency, row by row. Its mean is 1.
  BrightnessCurve brightness_curve{};        ///< Relative variance at each knot. Its mean over the picture is 1.
  float temporal_correlation = 0;            ///< Between the noise of one frame and the next.
};

/// The smooth factor on `sigma_8bit` squared at a pixel of the model's plane, where luma is `brightness`, 0 to 255.
AVD_SHARED float relative_variance(const NoiseModel& model, int /*x*/, int /*y*/, int brightness) {
  return curve_at(model.brightness_curve, brightness);
}

/// What one frame shows of one plane's noise.
struct NoiseMeasurement {
  std::array<float, kPatchArea> variances;  ///< In levels squared. All zero where nothing could be measured.
  BrightnessCurve curve;
  float temporal_correlation;
};

/// The model of a frame is the median of the measurements within this many frames of it, in its scene.
inline constexpr int kNoiseWindowRadius = 4;
inline constexpr int kNoiseWindowFrames = 2 * kNoiseWindowRadius + 1;
/// The lowest level that is ever assumed. It is below the rounding noise of 10-bit video.
inline constexpr float kMinSigma = 0.05F;

struct NoiseModelJob {
  std::array<const NoiseMeasurement*, kNoiseWindowFrames> measurements;  ///< Each holds all planes.
  int measurement_count = 0;
  int plane_count = 0;
  std::array<float, kColorPlanes> fixed_sigma{};  ///< 0 where the level is measured.
  NoiseModel* models = nullptr;
};

/// The median of `pick(measurement)` over the job's window.
template <class Pick>
AVD_SHARED float window_median(const NoiseModelJob& job, int plane, Pick pick) {
  constexpr float kAbsent = 3e38F;
  std::array<float, kNoiseWindowFrames> values{};
  AVD_UNROLL
  for (int i = 0; i < kNoiseWindowFrames; ++i) {
    values[i] = i < job.measurement_count ? pick(job.measurements[i][plane]) : kAbsent;
  }
  float median = 0;
  AVD_UNROLL
  for (int i = 0; i < kNoiseWindowFrames; ++i) {
    int rank = 0;
    AVD_UNROLL
    for (int j = 0; j < kNoiseWindowFrames; ++j) rank += values[j] < values[i] || (values[j] == values[i] && j < i);
    if (rank == (job.measurement_count - 1) / 2) median += values[i] / 2;
    if (rank == job.measurement_count / 2) median += values[i] / 2;
  }
  return median;
}

/// Builds one plane's model. `team.each(n, f)` calls f(0) to f(n - 1) in any order and returns when all are done.
/// `medians` is scratch space that the team shares.
template <class Team>
AVD_SHARED void build_noise_model(const NoiseModelJob& job, int plane, Team& team, NoiseMeasurement& medians) {
  team.each(kPatchArea + kCurveKnots + 1, [&](int i) {
    const auto field = [i](auto& measurement) -> auto& {
      if (i < kPatchArea) return measurement.variances[i];
      return i < kPatchArea + kCurveKnots ? measurement.curve[i - kPatchArea] : measurement.temporal_correlation;
    };
    field(medians) = window_median(job, plane, field);
  });
  team.each(kPatchArea, [&](int i) {
    float measured = 0;
    for (const float variance : medians.variances) measured += variance / kPatchArea;
    // A level far above the measured one says nothing of its shape, so what scaling does not supply is white.
    constexpr float kMaxScaling = 4;
    const bool is_fixed = job.fixed_sigma[plane] > 0;
    const float level = is_fixed ? square(job.fixed_sigma[plane]) : greater(measured, square(kMinSigma));
    const float shaped_share = lesser(measured * kMaxScaling * safe_reciprocal(level), 1.F) * 0.999F;
    const auto blended = [&](float shape) { return 1 + (shape - 1) * shaped_share; };
    NoiseModel& model = job.models[plane];
    model.spectrum[i] = blended(medians.variances[i] * safe_reciprocal(measured));
    if (i < kCurveKnots) model.brightness_curve[i] = blended(medians.curve[i]);
    if (i == 0) {
      model.sigma_8bit = is_fixed ? job.fixed_sigma[plane] : std::sqrt(level);
      model.temporal_correlation = medians.temporal_correlation * shaped_share;
    }
  });
}

}  // namespace avdenoise
