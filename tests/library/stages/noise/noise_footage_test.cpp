#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// Noise as footage from the field has it, through the whole pipeline. The threshold obeys the model most directly.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kGray{.width = 160, .height = 96, .color_model = ColorModel::gray};

double white(int frame, int x, int y) { return gaussian_at(7, frame, 0, x, y); }

class FieldNoise : public DeviceTest {
 protected:
  static Video cleaned(const Video& input, Options options = {}) {
    options.preset = Preset::fast;
    options.device = device();
    return denoise(input, options);
  }

  /// A pan under white noise of `sigma(x, y)`.
  template <class Sigma>
  [[nodiscard]] Video pan_under(Sigma sigma, const VideoFormat& format = kGray) const {
    return {format, 7,
            [&](int frame, int, int x, int y) { return pan_(frame, 0, x, y) + sigma(x, y) * white(frame, x, y); }};
  }

  /// The root mean square difference in the middle frame, from column `left` up to `right`.
  static double error_between(const Video& video, const Scene& truth, int left, int right) {
    double sum = 0;
    const int frame = video.size() / 2;
    for_each_pixel({right - left, video.height(0)}, [&](int x, int y) {
      sum += square(video.at(frame, 0, left + x, y) - truth(frame, 0, left + x, y));
    });
    return std::sqrt(sum / ((right - left) * video.height(0)));
  }

  const Scene pan_ = panning(1, 2, 0);
};

TEST_P(FieldNoise, EachSideOfAStepInTheLevelDoesAsUnderEvenNoise) {
  const Video step = pan_under([](int x, int) { return x < 80 ? 3 : 12; });
  for (const Algorithm algorithm : {Algorithm::nl4d, Algorithm::nlmeans}) {
    const Options options{.algorithm = algorithm, .temporal_radius = 2};
    const Video output = cleaned(step, options);
    const Video quiet = cleaned(pan_under([](int, int) { return 3; }), options);
    const Video loud = cleaned(pan_under([](int, int) { return 12; }), options);
    EXPECT_LT(error_between(output, pan_, 0, 64), 1.2 * error_between(quiet, pan_, 0, 64));
    EXPECT_LT(error_between(output, pan_, 96, 160), 1.2 * error_between(loud, pan_, 96, 160));
    EXPECT_NEAR(output.infos[3].noise[0].sigma_8bit, std::sqrt((9 + 144) / 2.0), 1.5);
  }
}

TEST_P(FieldNoise, ANoisyStripIsCleanedAndTheCleanRestStays) {
  const Video input = pan_under([](int x, int) { return x < 40 ? 10 : 0; });
  const Video output = cleaned(input);
  EXPECT_LT(error_between(output, pan_, 0, 32), 5);
  EXPECT_LT(error_between(output, input.scene(), 64, 144), 0.3);
}

TEST_P(FieldNoise, NoiseThatIsHalfClippedIsMeasured) {
  for (const double side : {1, -1}) {
    const Video input(kGray, 5, [&](int frame, int, int x, int y) {
      return 128 - side * (107 - std::max(8 * white(frame, x, y), 0.0));
    });
    // The deviation of the upper half of a Gaussian, with the lower half at zero.
    EXPECT_NEAR(cleaned(input).infos[2].noise[0].sigma_8bit, 8 * 0.584, 0.7);
  }
}

/// A pan whose left half is smooth and lies within 12 levels of black, and whose right half is bright, fine texture.
double shadows_and_highlights(int frame, int /*component*/, int x, int y) {
  const int place = x + 2 * frame;
  if (place < 88) return 0.75 * std::exp2(y / 24.0);
  return 128 * std::exp2((texture(2, 3 * place, 3 * y) - 128) / 100 + (y - 72) / 48.0);
}

TEST_P(FieldNoise, ShotNoiseIsMeasuredInHighlightsThatHaveNoFlatPart) {
  VideoFormat format = kGray;
  format.bit_depth = 16;
  for (const double variance_per_level : {0.04, 0.15}) {
    const Video input(format, 7, [&](int frame, int, int x, int y) {
      const double light = shadows_and_highlights(frame, 0, x, y);
      return light + std::sqrt(variance_per_level * light) * white(frame, x, y);
    });
    const NoiseEstimate noise = cleaned(input).infos[3].noise[0];
    for (const int knot : {2, 4}) {
      const double variance = square(noise.sigma_8bit) * noise.brightness_curve[knot];
      EXPECT_NEAR(variance / (variance_per_level * 32 * knot), 1, 0.35) << variance_per_level << " at " << knot;
    }
  }
}

TEST_P(FieldNoise, NoiseThatRisesOnlyInTheShadowsIsNotTakenForShotNoise) {
  VideoFormat format = kGray;
  format.bit_depth = 16;
  const Video input(format, 7, [&](int frame, int, int x, int y) {
    const double light = shadows_and_highlights(frame, 0, x, y);
    return light + std::sqrt(0.15 * std::min(light, 10.0)) * white(frame, x, y);
  });
  const NoiseEstimate noise = cleaned(input).infos[3].noise[0];
  EXPECT_LT(square(noise.sigma_8bit) * noise.brightness_curve[4], 3 * 1.5);
}

TEST_P(FieldNoise, FloatsAboveWhiteAreCleaned) {
  VideoFormat format = kGray;
  format.bit_depth = kFloatDepth;
  for (const double lift : {255, 510}) {
    const Scene bright = [&](int frame, int, int x, int y) { return lift + pan_(frame, 0, x, y); };
    const Video input(format, 5, noisy(bright, 6));
    const Video output = cleaned(input);
    EXPECT_NEAR(output.infos[2].noise[0].sigma_8bit, 6, 0.6);
    EXPECT_GT(gain(input, output, bright), 5);
  }
}

TEST_P(FieldNoise, BroadBlotchesAreMeasuredDownToTheLowestFrequencyAndFlickerIsNot) {
  // White noise under a triangle 15 pixels wide, scaled to a deviation of 4, and fine grain of 2.
  const Video steady(kGray, 5, [&](int frame, int, int x, int y) {
    double sum = 0;
    for_each_pixel({15, 15}, [&](int i, int j) {
      sum += (8 - std::abs(i - 7)) * (8 - std::abs(j - 7)) * white(frame, x + i, y + j);
    });
    return 128 + 4 * sum / 344 + 2 * gaussian_at(3, frame, 0, x, y);
  });
  const NoiseEstimate noise = cleaned(steady).infos[2].noise[0];
  EXPECT_NEAR(noise.sigma_8bit / std::sqrt(20.0), 1, 0.4);
  EXPECT_GT(noise.spectrum[0], 2.5 * noise.spectrum[1]);

  const Video flickering(kGray, 5,
                         [&](int frame, int, int x, int y) { return steady.at(frame, 0, x, y) + 6 * (frame % 2); });
  EXPECT_LT(cleaned(flickering).infos[2].noise[0].sigma_8bit, 1.1 * std::sqrt(20.0));
}

AVD_ON_EACH_DEVICE(FieldNoise);

}  // namespace
}  // namespace avdenoise::test
