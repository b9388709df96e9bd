#include <numbers>

#include "kernels/common/noise_fit.hpp"
#include "src/library/frames/bases.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

double dct_entry(int frequency, int position) {
  return std::sqrt((frequency == 0 ? 1 : 2) / 8.0) * std::cos(std::numbers::pi * frequency * (position + 0.5) / 8);
}

double true_spectrum(int frequency) { return 12.0 / (1 + square(frequency / 8) + square(frequency % 8)); }

class NoiseStages : public StageTest {
 protected:
  /// Samples as Gaussian noise of `variance(frequency, block)` would give them, over picture energy `picture(block)`.
  template <class Variance, class Content>
  NoiseMeasurement fit(double temporal_correlation, Variance variance, Content picture, const Extent& plane = {}) {
    auto* samples = buffer<NoiseSamples>(1);
    if (plane.width > 0) samples->grid = noise_grid(plane);
    for (int block = 0; block < kNoiseBlocks; ++block) {
      samples->brightness[block] = block % 16 == 0 ? -1 : block / 4;
      for (int f = 0; f < kPatchArea; ++f) {
        const double sigma = std::sqrt(variance(f, block));
        const double fresh = std::sqrt(1 - square(temporal_correlation)) * sigma;
        const double a = gaussian(sigma);
        const double b = temporal_correlation * a + gaussian(fresh);
        // The picture is matched only in part.
        const double detail = gaussian(std::sqrt(picture(block)));
        const double c = temporal_correlation * b + gaussian(fresh) + detail / 3;
        samples->near[f][block] = (square(a - b) + square(b - c)) / 4;
        samples->far[f][block] = square(a - c) / 2;
        samples->signal[f][block] = square(a + b + c + 3 * detail) / 3;
      }
    }
    const NoiseFitJob job{samples, 1, 2, buffer<NoiseMeasurement>(1)};
    run(job);
    return *job.measurements;
  }

  static double mean_ratio(const NoiseMeasurement& measured, double scale) {
    double sum = 0;
    for (int f = 1; f < kPatchArea; ++f) sum += measured.variances[f] / (scale * true_spectrum(f)) / 63;
    return sum;
  }
};

TEST_P(NoiseStages, SamplesAreTheDctEnergiesOfSumsAndDifferencesAlongMotion) {
  const Extent extent = aligned_extent(45, 35);
  NoiseSampleJob job{.plane_count = 1,
                     .other_count = 2,
                     .luma = proxy(45, 35, [](int x, int) { return x / 8 * 40; }),
                     .bases = copy_of(make_bases()),
                     .samples = buffer<NoiseSamples>(1)};
  // Frame t moves by t - 1 pixels. The top row of blocks is a clean bar. The differences are noise that is opposite
  // in the outer frames, over a flat mean, so there is no shift for the stage to cancel.
  std::array<Plane<Sample>, 3> frames;
  const auto level = [](int t, int x, int y) {
    return y < 8 ? 16 : 100 + (t - 1) * std::round(9 * gaussian_at(1, 0, 0, x, y));
  };
  for (int t = 0; t < 3; ++t) {
    frames[t] = plane<Sample>(extent);
    for_each_pixel(extent, [&](int x, int y) { frames[t].row(y)[x] = 256 * level(t, x - (t - 1), y); });
    if (t == 1) continue;
    const Plane<Match> field = plane<Match>({6, 5, 6});
    for_each_pixel(field, [&](int x, int y) { field.row(y)[x].dx = t - 1; });
    job.fields[t / 2] = field;
  }
  job.targets[0] = {extent, {}, frames[1].data, {frames[0].data, frames[2].data}};
  run(job);

  const NoiseGrid& grid = job.samples->grid;
  ASSERT_EQ(grid.count(), 20);
  for (int block = grid.count(); block < kNoiseBlocks; ++block) ASSERT_FALSE(job.samples->is_usable(block));
  int checked = 0;
  for (int block = 0; block < grid.count(); ++block) {
    const noise_sample::Point at = noise_sample::choose_block(extent, grid, job.seed, block);
    const bool stays_inside = at.x > 0 && at.x < extent.width - 8;
    if (!stays_inside || at.y == 0) {
      ASSERT_EQ(job.samples->brightness[block], stays_inside ? NoiseSamples::kBlank : NoiseSamples::kSaysNothing);
    }
    if (!stays_inside || at.y < 8) continue;
    ++checked;
    ASSERT_EQ(job.samples->brightness[block], at.x * 5) << block;
    for (int f = 1; f < kPatchArea; ++f) {
      double step = 0;
      for_each_pixel({8, 8}, [&](int x, int y) {
        step += dct_entry(f / 8, y) * dct_entry(f % 8, x) * level(2, at.x + x, at.y + y);
      });
      ASSERT_NEAR(job.samples->near[f][block], square(step) / 2, 0.02);
      ASSERT_NEAR(job.samples->far[f][block], square(2 * step) / 2, 0.08);
      ASSERT_NEAR(job.samples->signal[f][block], 0, 0.01);
    }
  }
  EXPECT_GE(checked, 8);
}

TEST_P(NoiseStages, FitRecoversSpectrumCurveAndTemporalCorrelationPastTexture) {
  const auto curve = [](int brightness) { return std::exp((128.0 - brightness) / 128) / 1.175; };
  const NoiseMeasurement measured = fit(
      0.35, [&](int f, int block) { return 9 * true_spectrum(f) * curve(block / 4); },
      [](int block) { return block % 3 == 0 ? 0 : 300; });
  EXPECT_NEAR(mean_ratio(measured, 9), 1, 0.12);
  for (int f = 1; f < kPatchArea; ++f) EXPECT_NEAR(measured.variances[f] / (9 * true_spectrum(f)), 1, 0.35) << f;
  for (int level = 32; level < 256; level += 32) EXPECT_NEAR(curve_at(measured.curve, level) / curve(level), 1, 0.12);
  EXPECT_NEAR(measured.temporal_correlation, 0.35, 0.08);
}

TEST_P(NoiseStages, FitFindsTheTypicalLevelOfUnevenNoise) {
  std::array<double, kNoiseBlocks> gains{};
  for (double& gain : gains) gain = std::exp(gaussian(0.8));
  const NoiseMeasurement measured =
      fit(0, [&](int f, int block) { return true_spectrum(f) * gains[block]; }, [](int) { return 0; });
  EXPECT_NEAR(mean_ratio(measured, 1), 1.05, 0.35);
}

TEST_P(NoiseStages, NothingToMeasureIsNoNoise) {
  auto* samples = buffer<NoiseSamples>(1);
  samples->brightness.fill(-1);
  const NoiseFitJob fit_job{samples, 1, 2, buffer<NoiseMeasurement>(1)};
  run(fit_job);
  const NoiseModelJob job{.measurements = {fit_job.measurements},
                          .measurement_count = 1,
                          .plane_count = 1,
                          .models = buffer<NoiseModel>(1)};
  run(job);
  EXPECT_NEAR(job.models->sigma_8bit, kMinSigma, 1e-6);
  for (const float value : job.models->spectrum) EXPECT_FLOAT_EQ(value, 1);
  for (const float value : job.models->brightness_curve) EXPECT_FLOAT_EQ(value, 1);
}

TEST_P(NoiseStages, ModelIsTheMedianAndAFixedSigmaSetsOnlyItsLevel) {
  NoiseModelJob job{.plane_count = 2, .fixed_sigma = {0, 7}, .models = buffer<NoiseModel>(2)};
  for (const float level : {900.F, 30.F, 0.F, 42.F}) {
    auto* planes = buffer<NoiseMeasurement>(2);
    for (int i = 0; i < kPatchArea; ++i) planes[0].variances[i] = level * (i % 2 == 0 ? 1.5F : 0.5F);
    planes[0].curve.fill(level / 18);
    planes[0].temporal_correlation = level / 100;
    planes[1] = planes[0];
    job.measurements[job.measurement_count++] = planes;
  }
  run(job);
  for (int plane = 0; plane < 2; ++plane) {
    const NoiseModel& model = job.models[plane];
    EXPECT_NEAR(model.sigma_8bit, plane == 0 ? 6 : 7, 1e-4);
    EXPECT_NEAR(model.spectrum[0], 1.5, 2e-3);
    EXPECT_NEAR(model.spectrum[63], 0.5, 2e-3);
    EXPECT_NEAR(model.brightness_curve[8], 2, 2e-3);
    EXPECT_NEAR(model.temporal_correlation, 0.36, 2e-3);
  }
}

TEST_P(NoiseStages, FitMapsAStepAndLeavesEvenNoiseWithoutAMap) {
  const auto no_picture = [](int) { return 0; };
  EXPECT_EQ(fit(0, [](int, int) { return 9.0; }, no_picture, {256, 256}).map.grid.count(), 0);
  const NoiseMeasurement step =
      fit(0, [](int, int block) { return block % 32 < 12 ? 4.0 : 64.0; }, no_picture, {256, 256});
  for (const int x : {4, 84, 108, 250}) {
    // The blocks' brightness grows down the plane.
    const float variance = step.level() * curve_at(step.curve, 128) * map_at(step.map, x, 128);
    EXPECT_NEAR(variance / (x < 96 ? 4 : 64), 1, 0.25) << x;
  }
}

TEST(NoiseGrid, EveryCellHoldsAPatchAtEverySize) {
  for (const int width : {10, 17, 256, 1920, 16384}) {
    for (const int height : {10, 33, 1080, 16384}) {
      const NoiseGrid grid = noise_grid({width, height});
      EXPECT_LE(grid.count(), kNoiseBlocks);
      EXPECT_GE(2 * grid.count(), lesser(width / 8 * (height / 8), kNoiseBlocks)) << width << "x" << height;
      EXPECT_LE(grid.columns * kPatchSide, width);
      EXPECT_LE(grid.rows * kPatchSide, height);
    }
  }
}

TEST(NoiseCurve, HasAKnotAtEachOctaveOfTheShadows) {
  BrightnessCurve curve{0, 1, 2, 4, 8, 16, 32, 64, 96, 128, 160, 192, 224, 256};
  for (int level = 0; level < 256; ++level) EXPECT_FLOAT_EQ(curve_at(curve, level), level);
  for (int knot = 0; knot < kEvenKnots; ++knot) EXPECT_EQ(even_knots(curve)[knot], 32 * knot);
}

AVD_ON_EACH_DEVICE(NoiseStages);

}  // namespace
}  // namespace avdenoise::test
