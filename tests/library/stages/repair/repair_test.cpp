#include "tests/support/damage.hpp"
#include "tests/support/devices.hpp"

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 192, .height = 96};

class Repair : public DeviceTest {
 protected:
  static Video repaired(const Video& input, Options options) {
    options.luma_strength = options.chroma_strength = 0;
    options.device = device();
    return denoise(input, options);
  }
  /// The dB by which the repair brings a damaged clip nearer to the grainy film.
  static double gained(const Scene& film, const Scene& damaged, const Options& options, int frames = 8) {
    const Video input(kFormat, frames, damaged);
    return gain(input, repaired(input, options), film);
  }
  /// The rms levels by which a clip with no damage is changed.
  static double harm(const Scene& film, const Options& options, int frames = 8) {
    const Video input(kFormat, frames, film);
    return rms_error(repaired(input, options), input.scene());
  }

  const Scene pan_ = panning(1, 1.3, -0.6);
  const Scene film_ = noisy(pan_, 3);
  const Options all_{.dirt = 1, .scratches = 1, .deflicker = 1, .hot_pixels = true};
};

TEST_P(Repair, DustGoesFromEveryFrameAtCutsAndEndsToo) {
  const Scene other = noisy(panning(2, 0, 1), 3);
  const Scene film = [&](int frame, int component, int x, int y) {
    return (frame < 5 ? film_ : other)(frame, component, x, y);
  };
  const Video input(kFormat, 10, dusty(film));
  const Video output = repaired(input, {.dirt = 1});
  // These specks are all round and white, so about one in fifteen has doubles on a line by chance, and is spared.
  EXPECT_GT(gain(input, output, film), 10);
  for (int frame = 0; frame < 10; ++frame) EXPECT_GT(gain(input, output, film, 0, frame), 6) << frame;
}

TEST_P(Repair, AHairAndABroadBlotchGo) {
  const auto hair = [](int frame, int x, int y) {
    return frame == 3 && y < 50 ? 0.8 * coverage(std::abs(std::hypot(x - 90, y - 55) - 40), 0.7) : 0;
  };
  const auto blotch = [](int frame, int x, int y) { return frame == 3 ? coverage(std::hypot(x - 90, y - 50), 15) : 0; };
  EXPECT_GT(gained(film_, veiled(film_, 16, hair), {.dirt = 1}), 10);
  EXPECT_GT(gained(film_, veiled(film_, 235, blotch), {.dirt = 1}), 15);
}

TEST_P(Repair, AHigherSettingFindsFainterDirt) {
  const Scene strong = dusty(film_);
  const Scene faint = [&](int frame, int component, int x, int y) {
    return std::lerp(film_(frame, component, x, y), strong(frame, component, x, y), 0.12);
  };
  EXPECT_GT(gained(pan_, faint, {.dirt = 4}), gained(pan_, faint, {.dirt = 0.25}) + 0.2);
}

TEST_P(Repair, SmallFastThingsAndABouncingBallAreNoDirt) {
  const auto fly = [](int frame, int x, int y) {
    return coverage(std::hypot(x - 20 - 19 * frame, y - 20 - 7 * frame), 2.5);
  };
  const auto ball = [](int frame, int x, int y) {
    return coverage(std::hypot(x - 90 - frame, y - 78 + 16 * std::abs(frame - 4)), 6);
  };
  EXPECT_LT(harm(veiled(film_, 20, fly), {.dirt = 1}), 1);
  EXPECT_LT(harm(veiled(film_, 230, ball), {.dirt = 1}), 1);
}

TEST_P(Repair, AFlappingBirdMostlyStaysOverLandAndInAPlainSky) {
  const auto bird = [](int frame, int x, int y) {
    const double along = std::abs(x - 25 - 17 * frame);
    const double wing = y - 30 - 4 * frame + along * std::sin(1.9 * frame);
    return along < 6 ? coverage(std::abs(wing), 1.2) : 0;
  };
  const auto share_lost = [&](const Scene& ground) {
    const Scene film = veiled(ground, 20, bird);
    return square(harm(film, {.dirt = 1}) / rms_error(Video(kFormat, 8, film), ground));
  };
  // It is all wings, so its centroid strays further than most birds' does.
  EXPECT_LT(share_lost(film_), 0.2);
  EXPECT_LT(share_lost(noisy([](int, int, int, int y) { return 200 - y / 4.0; }, 3)), 0.4);
}

TEST_P(Repair, PostsThatATravellingCameraPassesMostlyStay) {
  const auto posts = [](int frame, int x, int y) {
    const double growth = std::exp(0.06 * frame);
    const double across = (x + 20 + 0.1 * y) / growth;
    const double number = std::round(across / 47);
    const double radius = 3 + std::fmod(number * 1.7, 3);
    return y > 60 - 20 * growth ? coverage(std::abs(across - 47 * number) * growth, radius * growth) : 0;
  };
  EXPECT_LT(harm(noisy(veiled(pan_, 30, posts), 2), {.dirt = 1}), 2);
}

TEST_P(Repair, ACounterAndRollingTitlesAreNoDirt) {
  // A letter is 3x5 random squares of two pixels.
  const auto ink = [](int letter, int x, int y) {
    return x < 6 && y < 10 && gaussian_at(9, letter, 0, x / 2, y / 2) > -0.3 ? 1. : 0.;
  };
  const auto box = [](int, int x, int y) { return x >= 56 && x < 104 && y >= 36 && y < 54 ? 1. : 0.; };
  const auto counter = [&](int frame, int x, int y) {
    return x >= 60 && x < 100 && y >= 40 ? ink(x < 90 ? x / 10 : 10 + frame, x % 10, y - 40) : 0;
  };
  const auto titles = [&](int frame, int x, int y) {
    return ink((y + 5 * frame) / 20 * 30 + x / 9, x % 9, (y + 5 * frame) % 20);
  };
  EXPECT_LT(harm(noisy(veiled(veiled(pan_, 16, box), 235, counter), 3), {.dirt = 1}), 0.7);
  EXPECT_LT(harm(noisy(veiled([](int, int, int, int) { return 24.; }, 235, titles), 3), {.dirt = 1}), 0.7);
}

TEST_P(Repair, ATapesDropoutsGo) {
  const auto dropout = [](int frame, int x, int y) {
    return y == 11 + frame * frame * 29 % 70 && std::abs(x - 40 - frame * 53 % 110) < 25 ? 0.9 : 0;
  };
  EXPECT_GT(gained(film_, veiled(film_, 235, dropout), {.dirt = 1}), 14);
}

TEST_P(Repair, StuckPixelsGoFromEveryPlaneAndAreReported) {
  const auto is_stuck = [](int x, int y) { return x % 23 == 5 && y % 19 == 7; };
  const Scene faulty = [&](int frame, int component, int x, int y) {
    return is_stuck(x, y) ? 250 : film_(frame, component, x, y);
  };
  const Video input(kFormat, 8, faulty);
  const Video output = repaired(input, {.hot_pixels = true});
  for (int component = 0; component < 3; ++component) EXPECT_GT(gain(input, output, film_, component), 20) << component;
  EXPECT_NEAR(output.infos[0].repaired_share * kFormat.width * kFormat.height, 45, 0.1);
  EXPECT_GT(gain(input, repaired(input, {.dirt = 1, .hot_pixels = true}), film_), 15);
  EXPECT_EQ(harm(film_, {.hot_pixels = true}), 0);
}

TEST_P(Repair, ARepeatedFrameIsRepairedAsItsSourceIs) {
  const auto doubled = [](const Scene& scene) -> Scene {
    return [=](int frame, int component, int x, int y) { return scene(frame / 2, component, x, y); };
  };
  const Video input(kFormat, 12, doubled(dusty(film_)));
  const Video output = repaired(input, {.dirt = 1});
  EXPECT_GT(gain(input, output, doubled(film_)), 12);
  EXPECT_TRUE(output.same_frame(4, output, 5));
  EXPECT_EQ(output.infos[5].repaired_share, output.infos[4].repaired_share);
}

TEST_P(Repair, LongAndShortScratchesGoAndPolesStay) {
  EXPECT_GT(gained(film_, scratched(film_, 70), {.scratches = 1}), 10);
  EXPECT_GT(gained(film_, scratched(film_, 70, 56, 0.5), {.scratches = 1}), 7);
  const auto in_one_frame = [](int frame, int x, int) { return frame == 3 ? 0.4 * coverage(std::abs(x - 70), 1) : 0; };
  EXPECT_GT(gained(film_, veiled(film_, 235, in_one_frame), {.scratches = 1}), 7);
  for (const int speed : {0, 2}) {
    const auto pole = [=](int frame, int x, int) { return 0.4 * coverage(std::abs(x + speed * frame - 100), 1); };
    EXPECT_LT(harm(veiled(noisy(panning(1, speed, 0), 3), 16, pole), {.scratches = 1}), 0.1) << speed;
  }
}

TEST_P(Repair, EvenAndUnevenFlickerGoesByTheGivenShare) {
  const Scene even = exposed(film_, [](int frame, int) { return 1 + flicker_at(frame); });
  const Scene uneven = exposed(film_, [](int frame, int x) { return 1 + flicker_at(frame) * std::cos(x / 61.0); });
  EXPECT_GT(gained(film_, even, {.deflicker = 1}, 16), 15);
  EXPECT_GT(gained(film_, uneven, {.deflicker = 1}, 16), 12);
  EXPECT_NEAR(gained(film_, even, {.deflicker = 0.5}, 16), 6, 0.7);
}

TEST_P(Repair, ASubtitleThatComesAndGoesDoesNotStartToFlicker) {
  const auto subtitle = [](int frame, int x, int y) {
    return frame >= 4 && frame < 13 && y / 10 == 7 && x % 6 < 2 ? 1. : 0.;
  };
  const Video input(kFormat, 16,
                    veiled(exposed(film_, [](int frame, int) { return 1 + flicker_at(frame); }), 235, subtitle));
  const Video output = repaired(input, {.deflicker = 1});
  for (int frame = 4; frame < 13; ++frame) EXPECT_EQ(output.at(frame, 0, 60, 75), 235) << frame;
  EXPECT_GT(gain(input, output, veiled(film_, 235, subtitle)), 12);
}

TEST_P(Repair, ALampsRollingBandsGoAndStripesThatMoveWithThePictureStay) {
  // `sharpness` turns a sine into the square wave of an LED.
  const auto banded = [](const Scene& scene, double rows_a_frame, double sharpness) -> Scene {
    return [=](int frame, int component, int x, int y) {
      const double wave = std::tanh(sharpness * std::sin((y + rows_a_frame * frame) / 5)) / std::tanh(sharpness);
      return 16 + (scene(frame, component, x, y) - 16) * (component == 0 ? 1 + 0.1 * wave : 1);
    };
  };
  const Scene wall = noisy([](int, int, int, int) { return 128.; }, 3);
  EXPECT_GT(gained(wall, banded(wall, 6.3, 0.1), {.deflicker = 1}, 14), 14);
  EXPECT_GT(gained(film_, banded(film_, -10.5, 0.1), {.deflicker = 1}, 14), 12);
  EXPECT_GT(gained(film_, banded(film_, 4, 3), {.deflicker = 1}, 14), 12);
  EXPECT_NEAR(gained(wall, banded(wall, 6.3, 0.1), {.deflicker = 0.5}, 14), 6, 1);
  EXPECT_LT(harm(noisy(banded(panning(1, 0, 3), 3, 3), 3), {.deflicker = 1}, 14), 0.5);
}

TEST_P(Repair, AFadeAndALampAreNoFlicker) {
  EXPECT_LT(harm(exposed(film_, [](int frame, int) { return 1 - frame / 20.0; }), {.deflicker = 1}, 16), 0.5);
  EXPECT_LT(harm(exposed(film_, [](int frame, int) { return frame < 8 ? 0.8 : 1; }), {.deflicker = 1}, 16), 0.5);
}

TEST_P(Repair, UndamagedFilmIsLeftNearlyUntouched) { EXPECT_LT(harm(film_, all_, 12), 0.2); }

TEST_P(Repair, TheReportAndTheMarksTellWhatWasDone) {
  const auto square_of_dirt = [](int frame, int x, int y) { return frame == 5 && x / 8 == 9 && y / 8 == 5 ? 1. : 0.; };
  const Scene flickering = exposed(film_, [](int frame, int) { return 1 + flicker_at(frame); });
  const Video input(kFormat, 12, veiled(flickering, 235, square_of_dirt));
  const Video output = repaired(input, all_);
  for (const FrameInfo& info : output.infos) {
    const int frame = static_cast<int>(info.index);
    EXPECT_NEAR(info.repaired_share * kFormat.width * kFormat.height, frame == 5 ? 85 : 0, 25) << frame;
    EXPECT_NEAR(info.exposure_change * (1 + flicker_at(frame)), 1, 0.015) << frame;
  }
  Options marking = all_;
  marking.mark_repairs = true;
  const Video marked = repaired(input, marking);
  EXPECT_TRUE(marked.at(5, 1, 38, 22) > 190 && marked.at(5, 2, 38, 22) > 190);
  EXPECT_EQ(marked.at(5, 2, 10, 10), output.at(5, 2, 10, 10));
}

TEST_P(Repair, EveryFormatIsRepaired) {
  const Scene film = noisy(panning(1, 0, 0), 3);
  const Scene damaged = worn(panning(1, 0, 0), 50);
  const auto in_gray = [](const Scene& scene) -> Scene {
    return [=](int frame, int, int x, int y) { return scene(frame, 0, x, y); };
  };
  for (const VideoFormat& format : std::vector<VideoFormat>{
           {.width = 101, .height = 95, .color_model = ColorModel::gray, .has_alpha = true},
           {.width = 98, .height = 96, .chroma_shift_y = 0, .bit_depth = 10, .field_order = FieldOrder::bottom_first},
           {.width = 99, .height = 96, .chroma_shift_x = 2, .chroma_shift_y = 0},
           {.width = 98, .height = 93, .bit_depth = 10, .layout = Layout::semi_planar},
           {.width = 98, .height = 96, .bit_depth = kFloatDepth},
           {.width = 98, .height = 96, .color_model = ColorModel::rgb, .bit_depth = 16}}) {
    const bool is_rgb = format.color_model == ColorModel::rgb;
    const Video input(format, 10, is_rgb ? in_gray(damaged) : damaged);
    EXPECT_GT(gain(input, repaired(input, all_), film), 8)
        << format.width << "x" << format.height << " " << format.bit_depth;
  }
}

TEST_P(Repair, TinyFramesAndShortClipsComeToNoHarm) {
  for (const auto& [width, height, frames] : {std::array{1, 1, 6}, {17, 3, 6}, {3, 40, 6}, {64, 48, 1}, {64, 48, 2}}) {
    const Video input({.width = width, .height = height}, frames, panning(1, 0.3, 0));
    EXPECT_LT(rms_error(repaired(input, all_), input.scene()), 0.5) << width << "x" << height << "x" << frames;
  }
}

TEST_P(Repair, TheDenoiserWorksOnTheRepairedFrames) {
  const Video input(kFormat, 10, worn(pan_, 70));
  Options options = all_;
  options.preset = Preset::veryfast;
  options.device = device();
  const Video output = denoise(input, options);
  EXPECT_GT(gain(repaired(input, all_), output, pan_), 3);
  EXPECT_NEAR(output.infos[5].noise[0].sigma_8bit, 3, 0.5);
}

AVD_ON_EACH_DEVICE(Repair);

class RepairOnGpu : public Repair {};

TEST_P(RepairOnGpu, AgreesWithTheCpu) {
  const Video input(kFormat, 12, worn(pan_, 70));
  Options on_cpu = all_;
  on_cpu.luma_strength = on_cpu.chroma_strength = 0;
  on_cpu.device = {DeviceKind::cpu};
  const Video expected = denoise(input, on_cpu);
  const Video output = repaired(input, all_);
  for (int component = 0; component < 3; ++component) EXPECT_LT(rms_error(output, expected.scene(), component), 0.2);
}

// A frame this wide has the longer search, and more blobs than there are teams at once.
TEST_P(RepairOnGpu, SparesTheSameAmongManySpecks) {
  const Video input({.width = 1536, .height = 96}, 4, dusty(film_, 32));
  const Video expected =
      denoise(input, {.luma_strength = 0, .chroma_strength = 0, .device = {DeviceKind::cpu}, .dirt = 1});
  // Rounding may tip the verdict on two or three of the 576 specks.
  EXPECT_LT(rms_error(repaired(input, {.dirt = 1}), expected.scene()), 1.2);
}

INSTANTIATE_TEST_SUITE_P(, RepairOnGpu, ::testing::Values(DeviceKind::cuda), [](const auto&) { return "cuda"; });

}  // namespace
}  // namespace avdenoise::test
