#include "kernels/repair/floats.hpp"

#include "tests/library/stages/repair/repair_jobs.hpp"
#include "tests/support/damage.hpp"

// Repairs of floats, whose light may be far above white.
namespace avdenoise::test {
namespace {

class FloatRepairJobs : public RepairJobTest {
 protected:
  static constexpr int kWidth = 45;
  static constexpr int kHeight = 13;
  static constexpr float kStep = 1.F / (255 * kSamplesPerLevel);

  template <class T>
  static Channel channel(const Plane<T>& plane) {
    return {reinterpret_cast<std::byte*>(plane.data), plane.stride * static_cast<std::ptrdiff_t>(sizeof(T)), 1,
            plane.width, plane.height};
  }
  /// It adds `change` to every plane, and has marked the pixels of each run that are set in `marks`.
  FloatRepairJob::Pass pass(float change, std::uint8_t marks) {
    const Plane<Sample> before = uniform<Sample>(kWidth, kHeight, 30000);
    const Plane<Sample> after = uniform(kWidth, kHeight, static_cast<Sample>(std::lround(30000 + change / kStep)));
    return {{before, before}, {after, after}, uniform(divide_up(kWidth, kRun), kHeight, marks)};
  }
};

TEST_P(FloatRepairJobs, LightAboveWhiteTakesTheChangeOfItsRootAndTheRestThePlainOne) {
  const auto light = [](int x, int y) { return x < 16 ? 0.05 * y : 2 + 0.5 * y; };
  const Plane<float> luma = filled<float>(kWidth, kHeight, light);
  const Plane<float> chroma = uniform(divide_up(kWidth, 2), divide_up(kHeight, 2), -0.25F);
  const Plane<std::uint8_t> mask =
      filled<std::uint8_t>(kWidth, kHeight, [](int, int y) { return y < 4 ? 51 * y : 255; });
  const FloatRepairJob job{.components = {{{channel(luma), 0, {kStep}}, {channel(chroma), -0.5F, {0, kStep}, {1, 1}}}},
                           .component_count = 2,
                           .clipped = pass(0.1F, 1),
                           .root = pass(0.02F, 3),
                           .mask = channel(mask),
                           .counts = zeros<FloatRepairCounts>(1, 1).data};
  run(job);
  for_each_pixel(luma, [&](int x, int y) {
    const double share = mask.row(y)[x] / 255.0;
    const double repaired = x < 16 ? light(x, y) + 0.1 : 16 * square(std::sqrt(light(x, y) / 16) + 0.02);
    ASSERT_NEAR(luma.row(y)[x], std::lerp(light(x, y), repaired, share), share * 1e-3) << x << " " << y;
    if (x % 2 != 0 || y % 2 != 0) return;
    const double color = x < 16 ? -0.15 : -64 * square(std::sqrt(0.25 / 64) - 0.02);
    ASSERT_NEAR(chroma.row(y / 2)[x / 2], std::lerp(-0.25, color, share), 1e-3) << x << " " << y;
  });
  EXPECT_EQ(job.counts->retouched, (2 * 1 + 4 * 2) * kHeight);
  EXPECT_EQ(job.counts->bright_probes, 4 * 2);
}

AVD_ON_EACH_DEVICE(FloatRepairJobs);

class FloatRepair : public DeviceTest {
 protected:
  static constexpr VideoFormat kRgb{
      .width = 144, .height = 96, .color_model = ColorModel::rgb, .bit_depth = kFloatDepth};

  /// The scene's luma in every component, with its black at 0 and so many times the light.
  static Scene lit(const Scene& scene, double times) {
    return [=](int frame, int, int x, int y) { return times * (scene(frame, 0, x, y) - 16); };
  }
  static Video repaired(const Video& input, Options options) {
    options.luma_strength = options.chroma_strength = 0;
    options.device = device();
    return denoise(input, options);
  }

  const Scene pan_ = panning(1, 1.3, -0.6);
  const Scene film_ = noisy(pan_, 3);
  const Options all_{.dirt = 1, .scratches = 1, .deflicker = 1};
};

TEST_P(FloatRepair, EachKindOfDamageGoesFromLightAcrossWhiteAndAboveIt) {
  const Scene stuck = veiled(film_, 250, [](int, int x, int y) { return x % 23 == 5 && y % 19 == 7 ? 1. : 0.; });
  const std::vector<std::pair<Scene, Options>> cases{
      {dusty(film_), {.dirt = 1}},
      {scratched(film_, 70), {.scratches = 1}},
      {exposed(film_, [](int frame, int) { return 1 + flicker_at(frame); }), {.deflicker = 1}},
      {stuck, {.hot_pixels = true}}};
  for (const double times : {2.3, 8.0}) {
    for (const auto& [damaged, options] : cases) {
      const Video input(kRgb, 10, lit(damaged, times));
      EXPECT_GT(gain(input, repaired(input, options), lit(film_, times)), 9)
          << times << " times, with " << options.dirt << options.scratches << options.deflicker;
    }
  }
}

TEST_P(FloatRepair, BlackDirtOnBrightLightGoesAndIsReportedAndMarked) {
  const auto blotch = [](int frame, int x, int y) { return frame == 3 && x / 8 == 9 && y / 8 == 5 ? 1. : 0.; };
  const Video input(kRgb, 7, lit(veiled(film_, 16, blotch), 8));
  const Video output = repaired(input, {.dirt = 1});
  EXPECT_GT(gain(input, output, lit(film_, 8)), 15);
  EXPECT_NEAR(output.infos[3].repaired_share * kRgb.width * kRgb.height, 85, 25);
  const Video marked = repaired(input, {.dirt = 1, .mark_repairs = true});
  for (int component = 0; component < 3; ++component)
    EXPECT_NEAR(marked.at(3, component, 76, 44), component == 1 ? 0 : 255, 1);
}

TEST_P(FloatRepair, UndamagedLightStaysHoweverBright) {
  for (const double times : {2.3, 8.0, 500.0}) {
    const Video input(kRgb, 8, lit(film_, times));
    EXPECT_LT(rms_error(repaired(input, all_), input.scene()), 0.2 * times) << times;
  }
}

TEST_P(FloatRepair, LightUnderWhiteGetsTheFirstPassAlone) {
  const Video input(kRgb, 8, lit(worn(pan_, 70), 0.9));
  Options options = all_;
  options.unit_range = true;
  EXPECT_TRUE(repaired(input, all_) == repaired(input, options));
}

TEST_P(FloatRepair, BothPassesOfTheDenoiserWorkOnTheRepairedLight) {
  const Video input(kRgb, 8, lit(scratched(film_, 70), 8));
  Options options = all_;
  options.preset = Preset::veryfast;
  options.device = device();
  EXPECT_GT(gain(repaired(input, all_), denoise(input, options), lit(pan_, 8)), 5);
}

AVD_ON_EACH_DEVICE(FloatRepair);

}  // namespace
}  // namespace avdenoise::test
