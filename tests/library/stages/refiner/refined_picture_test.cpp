#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// What the refiner must add to NL4D's picture, and what it must not do to it.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 96, .height = 64};
constexpr int kFrames = 7;

class RefinedPicture : public DeviceTest {
 protected:
  static Video with(Preset preset, const Video& input) {
    return denoise(input, {.preset = preset, .device = device()});
  }

  /// The share of `detail` that is left in the middle frame, after it was added to the pan under noise.
  double kept(const Scene& detail, double sigma) const {
    const Scene scene = [&](int frame, int component, int x, int y) {
      return pan_(frame, component, x, y) + (component == 0 ? detail(frame, 0, x, y) : 0);
    };
    const Video output = with(Preset::medium, {kFormat, kFrames, noisy(scene, sigma)});
    double found = 0;
    double all = 0;
    for_each_pixel({kFormat.width, kFormat.height}, [&](int x, int y) {
      found += (output.at(3, 0, x, y) - pan_(3, 0, x, y)) * detail(3, 0, x, y);
      all += square(detail(3, 0, x, y));
    });
    return found / all;
  }

  const Scene pan_ = panning(1, 0.4, 0);
};

TEST_P(RefinedPicture, RainAndFaintStarsStay) {
  const Scene rain = [](int frame, int, int x, int y) { return 14. * (gaussian_at(3, frame, 0, x, y / 16) > 1.7); };
  const Scene stars = [](int frame, int, int x, int y) {
    return 20 * std::exp(-(square(std::fmod(x + 0.4 * frame, 16) - 8) + square(y % 16 - 8)) / 1.3);
  };
  EXPECT_GT(kept(rain, 4), 0.7);
  EXPECT_GT(kept(stars, 6), 0.65);
}

TEST_P(RefinedPicture, StuckPixelsLeaveLittleTrailInAPan) {
  constexpr int kSpeed = 3;
  constexpr int kExcess = 70;
  const auto is_stuck = [](int x, int y) { return (x + 5 * y) % 23 == 0 && y % 11 == 5; };
  const Scene bare = noisy(panning(1, kSpeed, 0), 4);
  const Scene marred = [&](int frame, int component, int x, int y) {
    return bare(frame, component, x, y) + kExcess * (component == 0 && is_stuck(x, y));
  };
  const Video control = with(Preset::medium, {kFormat, kFrames, bare});
  const Video output = with(Preset::medium, {kFormat, kFrames, marred});
  double trail = 0;
  int count = 0;
  for_each_pixel({kFormat.width, kFormat.height}, [&](int x, int y) {
    if (!is_stuck(x - kSpeed, y) && !is_stuck(x + kSpeed, y)) return;
    for (int frame = 1; frame < kFrames - 1; ++frame, ++count) {
      trail += output.at(frame, 0, x, y) - control.at(frame, 0, x, y);
    }
  });
  EXPECT_LT(trail / count, 0.035 * kExcess);
}

TEST_P(RefinedPicture, MotionThatSlipsOnStripesDoesNoHarm) {
  const Scene stripes = [](int frame, int component, int x, int y) {
    return component > 0 ? 128 : 128 + 60 * std::sin(1.4 * (y + 2.7 * frame)) * std::cos(0.5 * x + 0.03 * y + frame);
  };
  const Video input(kFormat, kFrames, noisy(stripes, 5));
  EXPECT_GT(gain(with(Preset::fast, input), with(Preset::medium, input), stripes), -0.2);
}

TEST_P(RefinedPicture, BroadBlotchesOfColourGo) {
  const Video input(kFormat, kFrames, [&](int frame, int component, int x, int y) {
    const double blotch = component == 0 ? 0 : (texture(10 * frame + component, 2. * x, 2. * y) - 128) / 6;
    return (component == 0 ? pan_(frame, 0, x, y) : 128) + blotch + 3 * gaussian_at(1, frame, component, x, y);
  });
  const Scene gray = [](int, int, int, int) { return 128; };
  EXPECT_GT(gain(with(Preset::fast, input), with(Preset::medium, input), gray, 1), 0.5);
}

TEST_P(RefinedPicture, EveryStripOfALargeFrameIsRefined) {
  const VideoFormat tall{.width = 1024, .height = 4200};
  const Scene waves = [](int, int component, int x, int y) {
    return component > 0 ? 128 : 128 + 40 * std::sin(x / 5.0 + y / 7.0);
  };
  const Video input(tall, 1, noisy(waves, 8));
  const Video plain = with(Preset::fast, input);
  const Video refined = with(Preset::medium, input);
  for (int top = 0; top < tall.height; top += 30) {
    double lead = 0;
    for_each_pixel({tall.width, 30}, [&](int x, int y) {
      const double truth = waves(0, 0, x, top + y);
      lead += square(plain.at(0, 0, x, top + y) - truth) - square(refined.at(0, 0, x, top + y) - truth);
    });
    ASSERT_GT(lead, 0) << "from row " << top;
  }
}

TEST_P(RefinedPicture, AGivenSigmaLimitsWhatIsRemoved) {
  const Video input(kFormat, 3, noisy(pan_, 12));
  const Video output = denoise(input, {.luma_sigma_8bit = 2, .device = device()});
  EXPECT_LT(rms_error(output, input.scene()), 2.5 * 2);
}

TEST_P(RefinedPicture, AHigherSigmaRemovesMore) {
  const Video input(kFormat, 5, noisy(pan_, 4));
  for (const Preset preset : {Preset::fast, Preset::medium}) {
    double removed = 0;
    for (const float sigma : {1.F, 2.F, 4.F, 8.F, 16.F, 32.F}) {
      const Video output = denoise(input, {.preset = preset, .luma_sigma_8bit = sigma, .device = device()});
      const double now = rms_error(output, input.scene());
      EXPECT_GT(now, removed) << sigma;
      removed = now;
    }
  }
}

TEST_P(RefinedPicture, FarTooHighASigmaLeavesABrightWallAsItIs) {
  const Scene wall = [](int, int component, int, int) { return component == 0 ? 235 : 128; };
  const Video input(kFormat, 5, noisy(wall, 3));
  EXPECT_LT(rms_error(denoise(input, {.luma_sigma_8bit = 50, .device = device()}), wall), 0.6);
}

TEST_P(RefinedPicture, FaintNoiseInDeepVideoGoes) {
  const Scene shadows = [&](int frame, int component, int x, int y) { return pan_(frame, component, x, y) / 16; };
  const Video input({.width = kFormat.width, .height = kFormat.height, .bit_depth = 16}, kFrames, noisy(shadows, 0.4));
  for (const Preset preset : {Preset::fast, Preset::medium}) EXPECT_GT(gain(input, with(preset, input), shadows), 9);
}

TEST_P(RefinedPicture, DimSpotsDoAsWellWhereTheirGroundLiesBetweenTwoLevels) {
  const auto gain_at = [&](double ground, double scale) {
    const Scene spots = [=](int, int, int x, int y) {
      return ground + 12 * scale * std::exp(-(square(x % 23 - 11) + square(y % 19 - 9)) / 3.0);
    };
    const Video input({.width = 192, .height = 128, .bit_depth = 16}, kFrames, noisy(spots, 3 * scale));
    return gain(input, with(Preset::fast, input), spots);
  };
  const double bright = gain_at(100, 1);
  for (const double scale : {1 / 4.0, 1 / 16.0}) EXPECT_GT(gain_at(100.5, scale), bright - 1.3) << scale;
}

TEST_P(RefinedPicture, NoiseThatEightBitsDoNotShowIsStillAveragedOverFrames) {
  const Scene still = [](int, int, int x, int y) { return 100 + 1.5 * blurred_gaussian_at(3, 3, 0, 0, x, y); };
  const Video input({.width = kFormat.width, .height = kFormat.height, .bit_depth = 16}, 9, noisy(still, 0.03));
  // The learned filters leave most of a noise that is so faint beside the contrast, so they would not show it.
  const Options options{.preset = Preset::veryfast, .luma_sigma_8bit = 0.03F, .device = device()};
  EXPECT_GT(gain(input, denoise(input, options), still), 5);
}

AVD_ON_EACH_DEVICE(RefinedPicture);

}  // namespace
}  // namespace avdenoise::test
