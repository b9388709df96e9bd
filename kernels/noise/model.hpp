#pragma once

#include "kernels/frame/plane.hpp"
#include "kernels/noise/tuning.hpp"

namespace avdenoise {

/// The curve has knots at 0, 1, 2, 4, 8, 16 and 32, since the shadows of linear light span only a few levels, and then
/// at every `kKnotSpacing` levels up to 256.
inline constexpr int kKnotSpacing = 32;
inline constexpr int kShadowKnots = 5;
inline constexpr int kEvenKnots = 256 / kKnotSpacing + 1;
inline constexpr int kCurveKnots = kEvenKnots + kShadowKnots;
using BrightnessCurve = std::array<float, kCurveKnots>;

/// Where a brightness of 0 to 255 lies on the curve, in knots.
AVD_SHARED float knot_position(int brightness) {
  const auto level = static_cast<float>(brightness);
  // A float's bits, read as an integer, grow by 2^23 in each octave, and evenly within it.
  const float octaves = static_cast<float>(__builtin_bit_cast(std::int32_t, level) - 0x3F000000) / (1 << 23);
  return brightness >= kKnotSpacing ? kShadowKnots + level / kKnotSpacing : greater(octaves, 0.F);
}

AVD_SHARED int knot_brightness(int knot) {
  return knot > kShadowKnots ? (knot - kShadowKnots) * kKnotSpacing : (1 << knot) / 2;
}

/// `brightness` is 0 to 255.
AVD_SHARED float curve_at(const BrightnessCurve& curve, int brightness) {
  const float position = knot_position(brightness);
  const int knot = static_cast<int>(position);
  return mixed(curve[knot], curve[knot + 1], position - static_cast<float>(knot));
}

/// The curve at every `kKnotSpacing` levels, as the public `NoiseEstimate` has it.
inline std::array<float, kEvenKnots> even_knots(const BrightnessCurve& curve) {
  std::array<float, kEvenKnots> knots{curve[0]};
  std::copy(curve.begin() + kShadowKnots + 1, curve.end(), knots.begin() + 1);
  return knots;
}

/// The most cells of a map. One block of each is sampled in every frame, which fixes a frequency's variance to about
/// 5%, before frames are pooled.
inline constexpr int kNoiseBlocks = 1024;
/// One value for each cell, row by row.
using CellValues = std::array<float, kNoiseBlocks>;

/// Equal and nearly square cells that cover a plane.
struct NoiseGrid {
  int columns = 0;
  int rows = 0;
  float columns_per_pixel = 0;
  float rows_per_pixel = 0;

  [[nodiscard]] AVD_SHARED int count() const { return columns * rows; }
};

/// The finest grid whose cells each hold a patch.
AVD_SHARED NoiseGrid noise_grid(const Extent& extent) {
  const int most_columns = extent.width / kPatchSide;
  const int most_rows = extent.height / kPatchSide;
  int rows = 0;
  for (int step = kNoiseBlocks; step > 0; step /= 2) {
    const int more = rows + step;
    if (more <= lesser(most_rows, kNoiseBlocks) && more * more <= kNoiseBlocks * most_rows / most_columns) rows = more;
  }
  rows = greater(rows, 1);
  const int columns = lesser(most_columns, kNoiseBlocks / rows);
  return {columns, rows, static_cast<float>(columns) / static_cast<float>(extent.width),
          static_cast<float>(rows) / static_cast<float>(extent.height)};
}

/// The relative variance of the noise at the middle of each cell. A map without cells is 1 everywhere.
struct NoiseMap {
  NoiseGrid grid;
  CellValues factors{};
};

/// The map between its cells' middles, at any pixel in or near the plane.
AVD_SHARED float map_at(const NoiseMap& map, int x, int y) {
  const NoiseGrid& grid = map.grid;
  if (grid.columns == 0) return 1;
  const auto place = [](int pixel, float cells_per_pixel, int cells) {
    return clamped((static_cast<float>(pixel) + 0.5F) * cells_per_pixel - 0.5F, 0.F, static_cast<float>(cells - 1));
  };
  const float across = place(x, grid.columns_per_pixel, grid.columns);
  const float down = place(y, grid.rows_per_pixel, grid.rows);
  const int left = static_cast<int>(across);
  const int top = static_cast<int>(down);
  const auto along = [&](int row) {
    return mixed(map.factors[row * grid.columns + left],
                 map.factors[row * grid.columns + lesser(left + 1, grid.columns - 1)],
                 across - static_cast<float>(left));
  };
  return mixed(along(top), along(lesser(top + 1, grid.rows - 1)), down - static_cast<float>(top));
}

/// The error that the filters assume for one plane of one frame: its noise, and what a codec did to it. The public
/// `NoiseEstimate` is copied from it, so this layout is free to change.
///
///     variance = sigma^2 x spectrum(frequency) x (codec_share + (1 - codec_share) x curve(brightness) x map(place))
struct NoiseModel {
  float sigma_8bit = 0;                      ///< Over the parts of the picture that have noise.
  std::array<float, kPatchArea> spectrum{};  ///< Relative variance of each DCT frequency, row by row. Its mean is 1.
  BrightnessCurve brightness_curve{};        ///< Relative variance at each knot. Its mean over those parts is 1.
  float temporal_correlation = 0;            ///< Between the error of one frame and the next.
  NoiseMap map{};                            ///< What the curve does not explain.
  float codec_share = 0;
  float measured_sigma_8bit = 0;  ///< What `sigma_8bit` would be had none been given.
  float noise_sigma_8bit = 0;     ///< The noise alone, or the given sigma.
  float codec_sigma_8bit = 0;     ///< All of the codec's error, of which `sigma_8bit` holds a part.
  /// The factor, at least 1, that would bring the variance of a dim or flat picture to that of ordinary video.
  float contrast_gain = 1;
  float site_share = 1;  ///< Of the variance, what is left in the mean over 2x2 pixels of luma.
  /// Half the log of how many times its share of the variance lies in the lowest frequencies: 0 for white noise, and
  /// 2 for broad blotches. For chroma, that is after the mean over 2x2 pixels of luma.
  float coarseness = 0;
};

/// The smooth factor on `sigma_8bit` squared at a pixel of the model's plane, where luma is `brightness`, 0 to 255.
AVD_SHARED float relative_variance(const NoiseModel& model, int x, int y, int brightness) {
  return mixed(curve_at(model.brightness_curve, brightness) * map_at(model.map, x, y), 1, model.codec_share);
}

/// A variance as the filters' networks are told of it. They have learned that an error of about a level is mostly the
/// picture's own texture, which holds for video of ordinary contrast only. So in dim data, in log footage and in the
/// shadows of linear light, a small variance is scaled up as the picture would have to be.
AVD_SHARED float apparent_variance(const NoiseModel& model, float variance) {
  using namespace noise_tuning;
  const float shade = clamped(variance / square(model.sigma_8bit), kDeepestShade, 1.F);
  return lesser(variance * model.contrast_gain / shade, greater(variance, kPlainlyNoise));
}

/// The model of a frame comes from the measurements within this many frames of it, in its scene.
inline constexpr int kNoiseWindowRadius = 3;
inline constexpr int kNoiseWindowFrames = 2 * kNoiseWindowRadius + 1;
/// The lowest sigma that is ever assumed: the rounding noise of the working samples.
inline constexpr float kMinSigma = 0.29F / kSamplesPerLevel;

/// The assumed sigma over the measured one, which is 1 unless a sigma was given.
AVD_SHARED float given_over_measured(const NoiseModel& model) {
  return model.sigma_8bit / greater(model.measured_sigma_8bit, kMinSigma);
}

}  // namespace avdenoise
