#include <numbers>

#include "src/library/frame/bases.hpp"
#include "src/library/stages/noise/network.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

double dct_entry(int frequency, int position) {
  return std::sqrt((frequency == 0 ? 1 : 2) / 8.0) * std::cos(std::numbers::pi * frequency * (position + 0.5) / 8);
}

class NoiseStages : public StageTest {
 protected:
  /// Samples and measures three frames of `scene`, which stands still, as one plane or as two that are alike.
  const NoiseMeasurement* measure(const Scene& scene, int plane_count = 1) {
    const Extent extent = aligned_extent(128, 96);
    std::array<const Sample*, 3> frames{};
    for (int t = 0; t < 3; ++t) {
      const Plane<Sample> frame = plane<Sample>(extent);
      for_each_pixel(extent, [&](int x, int y) { frame.row(y)[x] = std::lround(256 * scene(t, 0, x, y)); });
      frames[t] = frame.data;
    }
    const MotionField still = plane<Match>({16, 12, 16});
    NoiseSampleJob job{.plane_count = plane_count,
                       .other_count = 2,
                       .fields = {still, still},
                       .luma = proxy(128, 96, [](int, int) { return 128; }),
                       .bases = copy_of(make_bases()),
                       .samples = buffer<NoiseSamples>(plane_count)};
    job.targets.fill({extent, {}, frames[1], {frames[0], frames[2]}});
    run(job);
    auto* measurements = buffer<NoiseMeasurement>(plane_count);
    run(NoiseMeasureJob{job.samples, plane_count, copy_of(trained_noise_network()),
                        buffer<NoiseMeasureJob::Scratch>(plane_count), measurements});
    return measurements;
  }

  /// `job` is completed with the window.
  const NoiseModel* model(const std::vector<const NoiseMeasurement*>& window, NoiseModelJob job = {.plane_count = 1}) {
    std::ranges::copy(window, job.measurements.begin());
    job.measurement_count = static_cast<int>(window.size());
    job.network = copy_of(trained_noise_network());
    job.models = buffer<NoiseModel>(job.plane_count);
    run(job);
    return job.models;
  }

  const Scene picture_ = panning(1, 0, 0);
  const Scene flat_ = [](int, int, int, int) { return 16; };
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
  for (int block = grid.count(); block < kNoiseBlocks; ++block)
    ASSERT_EQ(job.samples->brightness[block], NoiseSamples::kBlank);
  int checked = 0;
  for (int block = 0; block < grid.count(); ++block) {
    const noise_block::Point at = noise_block::choose(extent, grid, job.seed, block);
    const bool stays_inside = at.x > 0 && at.x < extent.width - 8;
    ASSERT_EQ(job.samples->brightness[block] == NoiseSamples::kBlank, at.y == 0) << block;
    if (!stays_inside || at.y < 8) continue;
    ++checked;
    ASSERT_EQ(job.samples->brightness[block], at.x * 5) << block;
    for (int f = 1; f < kPatchArea; ++f) {
      double step = 0;
      for_each_pixel({8, 8}, [&](int x, int y) {
        step += dct_entry(f / 8, y) * dct_entry(f % 8, x) * level(2, at.x + x, at.y + y);
      });
      const double near = square(job.samples->magnitudes[f][block]) * std::exp(job.samples->log_energies[block]);
      ASSERT_NEAR(near, square(step) / 2, 0.02);
      ASSERT_NEAR(job.samples->magnitudes[kPatchArea + f][block], 0, 0.01);
    }
    // In every band, the outer frames differ by twice as much as adjacent ones.
    for (int band = 0; band < noise_block::kBands; ++band) {
      const auto& features = job.samples->features;
      ASSERT_NEAR(features[noise_block::kBands + band][block] - features[band][block], std::log(4) / 3, 1e-3);
    }
  }
  EXPECT_GE(checked, 8);
}

TEST_P(NoiseStages, CoarsenessTellsTheShareOfTheLowestFrequencies) {
  const Scene blotchy = [&](int frame, int, int x, int y) {
    return picture_(frame, 0, x, y) + 6 * blurred_gaussian_at(4, 1, frame, 0, x, y);
  };
  // The mean of 4x4 pixels has about 9 times its share there. After a mean over 2x2, a quarter as many samples hold it.
  const NoiseMeasurement* coarse = measure(blotchy, 2);
  const NoiseModel* halved = model({coarse}, {.plane_count = 2, .chroma_scale = {1, 1}});
  for (const int plane : {0, 1}) EXPECT_NEAR(halved[plane].coarseness, std::log(9) / 2, 0.2);
  EXPECT_NEAR(model({coarse}, {.plane_count = 2})[1].coarseness, std::log(9 / 4.0 / 0.77) / 2, 0.2);
  const NoiseModel* white = model({measure(noisy(picture_, 6), 2)}, {.plane_count = 2});
  for (const int plane : {0, 1}) EXPECT_NEAR(white[plane].coarseness, 0, 0.2);
}

TEST_P(NoiseStages, NothingToMeasureIsNoNoise) {
  const NoiseModel& blank = *model({measure(flat_), measure(noisy(picture_, 5))});
  EXPECT_NEAR(blank.sigma_8bit, kMinSigma, 1e-6);
  EXPECT_EQ(blank.codec_sigma_8bit, 0);
  for (const float value : blank.spectrum) EXPECT_FLOAT_EQ(value, 1);
  for (const float value : blank.brightness_curve) EXPECT_FLOAT_EQ(value, 1);
}

TEST_P(NoiseStages, BlankFramesAndOtherLevelsInTheWindowHardlyCount) {
  const NoiseMeasurement* quiet = measure(noisy(picture_, 4));
  const NoiseMeasurement* loud = measure(noisy(picture_, 12));
  EXPECT_NEAR(model({quiet, measure(flat_), quiet, quiet})->sigma_8bit, 4, 0.3);
  EXPECT_NEAR(model({quiet, quiet, quiet, quiet, loud, loud, loud}, {.center = 3, .plane_count = 1})->sigma_8bit, 4,
              0.8);
}

TEST_P(NoiseStages, ScalingAndLiftingThePictureOnlyScalesTheEstimate) {
  const Scene whole = [scene = noisy(picture_, 5)](int t, int, int x, int y) { return std::round(scene(t, 0, x, y)); };
  const NoiseModel& usual = *model({measure(whole)});
  for (const double scale : {1.0 / 4, 1.0 / 256}) {
    const NoiseModel& dim =
        *model({measure([&](int t, int, int x, int y) { return 100 + scale * whole(t, 0, x, y); })});
    EXPECT_NEAR(dim.noise_sigma_8bit / usual.noise_sigma_8bit / scale, 1, 1e-3);
    EXPECT_NEAR(dim.codec_sigma_8bit / usual.codec_sigma_8bit / scale, 1, 1e-3);
    for (int i = 0; i < kPatchArea; ++i) EXPECT_NEAR(dim.spectrum[i], usual.spectrum[i], 1e-3);
  }
}

TEST_P(NoiseStages, AFixedSigmaSetsOnlyTheLevel) {
  const Scene streaks = [](int t, int, int x, int y) { return 128 + 6 * gaussian_at(1, t, 0, x / 2, y); };
  const NoiseMeasurement* planes = measure(streaks, 2);
  const NoiseModel* measured = model({planes}, {.plane_count = 2});
  const NoiseModel* fixed = model({planes}, {.plane_count = 2, .fixed_sigma = {0, 7}});
  EXPECT_EQ(fixed[0].sigma_8bit, measured[0].sigma_8bit);
  EXPECT_EQ(fixed[1].sigma_8bit, 7);
  EXPECT_FLOAT_EQ(fixed[1].measured_sigma_8bit, measured[1].sigma_8bit);
  EXPECT_EQ(fixed[1].spectrum, measured[1].spectrum);
  EXPECT_GT(fixed[1].spectrum[7 * kPatchSide], 3 * fixed[1].spectrum[7]);
}

TEST_P(NoiseStages, AStepInTheLevelIsMappedAndEvenNoiseIsNot) {
  for (const double left_sigma : {2.0, 8.0}) {
    const NoiseModel& step = *model({measure(
        [&](int t, int, int x, int y) { return 128 + (x < 48 ? left_sigma : 8) * gaussian_at(1, t, 0, x, y); })});
    for (const int x : {4, 28, 68, 122}) {
      const double sigma = step.sigma_8bit * std::sqrt(relative_variance(step, x, 48, 128));
      EXPECT_NEAR(sigma / (x < 48 ? left_sigma : 8), 1, 0.2) << x;
    }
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
