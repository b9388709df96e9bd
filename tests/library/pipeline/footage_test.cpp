#include <numeric>

#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// What must not happen to the picture, with no settings given.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 128, .height = 80};

Scene flat(double level) {
  return [=](int, int, int, int) { return level; };
}

/// Frame n shows frame `time(n)` of the scene.
template <class Time>
Scene retimed(Scene scene, Time time) {
  return [=](int frame, int component, int x, int y) { return scene(time(frame), component, x, y); };
}

/// Each letter names the scene of a frame: `a` the first, `b` the second.
Scene edited(const std::string& letters, const Scene& a, const Scene& b) {
  return
      [=](int frame, int component, int x, int y) { return (letters[frame] == 'a' ? a : b)(frame, component, x, y); };
}

class Footage : public DeviceTest {
 protected:
  static Video cleaned(const Video& input) { return denoise(input, {.device = device()}); }

  /// The mean of `value(x, y)` over a rectangle.
  template <class Value>
  static double mean_over(int left, int top, int width, int height, Value value) {
    double sum = 0;
    for_each_pixel({width, height}, [&](int x, int y) { sum += value(left + x, top + y); });
    return sum / (width * height);
  }

  const Scene pan_ = panning(1, 1.3, -0.6);
};

TEST_P(Footage, EachPresetBeatsTheOneBefore) {
  const Video input(kFormat, 12, noisy(pan_, 10));
  double before = 8;
  for (const Preset preset : {Preset::veryfast, Preset::fast, Preset::medium, Preset::slow}) {
    const double now = gain(input, denoise(input, {.preset = preset, .device = device()}), pan_);
    EXPECT_GT(now, before);
    before = now;
  }
}

TEST_P(Footage, CleanVideoIsLeftNearlyUntouched) {
  const Video input(kFormat, 8, pan_);
  EXPECT_LT(rms_error(cleaned(input), input.scene()), 0.6);
}

TEST_P(Footage, StrongFineDetailSurvivesATinySigma) {
  const Video input(kFormat, 1, noisy(pan_, 25));
  EXPECT_LT(rms_error(denoise(input, {.luma_sigma_8bit = 0.05F, .device = device()}), input.scene()), 0.25);
}

TEST_P(Footage, ASpeckOfNoiseDoesNotSetTheLevelOfACleanPicture) {
  const Scene clean = panning(1, 2, 0);
  const Scene inset = noisy(clean, 20);
  const Video input(kFormat, 6, [&](int frame, int component, int x, int y) {
    return (x / 24 == 1 && y / 24 == 1 ? inset : clean)(frame, component, x, y);
  });
  const Video output = cleaned(input);
  EXPECT_LT(output.infos[3].noise[0].sigma_8bit, 20.0 / 2);
  for_each_pixel({kFormat.width / 2, kFormat.height}, [&](int x, int y) {
    ASSERT_NEAR(output.at(3, 0, kFormat.width / 2 + x, y), input.at(3, 0, kFormat.width / 2 + x, y), 1);
  });
}

TEST_P(Footage, ALongHoldDoesNotFlicker) {
  const Video output = cleaned({kFormat, 13, retimed(noisy(pan_, 8), [](int) { return 0; })});
  for (int frame = 1; frame < 13; ++frame) EXPECT_TRUE(output.same_frame(frame, output, 0)) << frame;
}

TEST_P(Footage, ACleanReferenceHelpsAStillShot) {
  const Scene still = panning(1, 0, 0);
  const Video input(kFormat, 8, noisy(still, 10));
  const Video reference(kFormat, 8, still);
  const Video output(kFormat, 8);
  Denoiser denoiser(kFormat, {.guide = Guide::reference, .device = device()});
  for (int frame = 0; frame < 8; ++frame) denoiser.push(input.frame(frame), reference.frame(frame));
  denoiser.flush();
  for (int frame = 0; frame < 8; ++frame) denoiser.pull(output.frame(frame));
  EXPECT_GT(gain(input, output, still), gain(input, cleaned(input), still) + 0.5);
}

TEST_P(Footage, ColouredNoiseIsMeasuredAndRemoved) {
  const Video input(kFormat, 8, [&](int frame, int component, int x, int y) {
    return pan_(frame, component, x, y) + 6 * blurred_gaussian_at(3, 1, frame, component, x, y);
  });
  const Video output = cleaned(input);
  const NoiseEstimate& noise = output.infos[4].noise[0];
  EXPECT_NEAR(noise.sigma_8bit, 6, 0.8);
  EXPECT_GT(noise.spectrum[1], 20 * noise.spectrum[63]);
  EXPECT_GT(gain(input, output, pan_), 4.5);
}

TEST_P(Footage, NoiseThatFollowsBrightnessIsMeasured) {
  const Video input(kFormat, 8, [](int frame, int component, int x, int y) {
    return (x < 64 ? 64 : 192) + (x < 64 ? 9 : 3) * gaussian_at(1, frame, component, x, y);
  });
  const NoiseEstimate noise = cleaned(input).infos[4].noise[0];
  EXPECT_NEAR(noise.sigma_8bit * std::sqrt(noise.brightness_curve[2]), 9, 1);
  EXPECT_NEAR(noise.sigma_8bit * std::sqrt(noise.brightness_curve[6]), 3, 0.5);
}

TEST_P(Footage, BarsStayFlatAndDoNotLowerTheEstimate) {
  const Scene inside = noisy(pan_, 6);
  const Video output = cleaned({kFormat, 8, [&](int frame, int component, int x, int y) {
                                  return (component == 0 ? y : 2 * y) < 44 ? 16 : inside(frame, component, x, y);
                                }});
  EXPECT_NEAR(output.infos[4].noise[0].sigma_8bit, 6, 0.6);
  EXPECT_EQ(mean_over(0, 0, 128, 36, [&](int x, int y) { return std::abs(output.at(4, 0, x, y) - 16); }), 0);
}

TEST_P(Footage, CutsAndFlashesAreFoundAndNothingCrossesThem) {
  const std::string letters = "aaaabaaaabbaaaabbbbb";
  const Scene quiet = noisy(pan_, 4);
  const Video output = cleaned({kFormat, 20, edited(letters, quiet, noisy(panning(2, 0, 1), 10))});
  const Video other = cleaned({kFormat, 20, edited(letters, quiet, noisy(panning(3, 2, 0), 7))});
  for (int frame = 1; frame < 20; ++frame) {
    EXPECT_EQ(output.infos[frame].starts_scene, letters[frame] != letters[frame - 1]) << frame;
    EXPECT_NEAR(output.infos[frame].noise[0].sigma_8bit / (letters[frame] == 'a' ? 4 : 10), 1, 0.25) << frame;
    EXPECT_EQ(output.same_frame(frame, other, frame), letters[frame] == 'a') << frame;
  }
}

TEST_P(Footage, ACleanCardBetweenNoisyShotsStaysBlank) {
  for (const Scene& shot : {pan_, flat(128)}) {
    const Video output = cleaned({kFormat, 11, edited("aaaabbbaaaa", noisy(shot, 8), flat(128))});
    for (int frame = 4; frame < 7; ++frame) EXPECT_EQ(rms_error(output, flat(128), 0, frame), 0);
  }
}

TEST_P(Footage, AFadeKeepsItsBrightnessAndIsNoCut) {
  const Scene fade = [&](int frame, int component, int x, int y) {
    return std::lerp(pan_(frame, component, x, y), 70.0, std::clamp((frame - 2) / 10.0, 0.0, 1.0));
  };
  const Video input(kFormat, 15, noisy(fade, 6));
  const Video output = cleaned(input);
  for (int frame = 1; frame < 15; ++frame) {
    EXPECT_NEAR(
        mean_over(0, 0, 128, 80, [&](int x, int y) { return output.at(frame, 0, x, y) - input.at(frame, 0, x, y); }), 0,
        0.5);
    EXPECT_GT(gain(input, output, fade, 0, frame), 5);
    EXPECT_FALSE(output.infos[frame].starts_scene);
  }
}

TEST_P(Footage, AStrobeIsNoCutAndCostsLittle) {
  const auto lit = [&](double flash) -> Scene {
    return [=, this](int frame, int component, int x, int y) {
      return pan_(frame, component, x, y) * (component > 0 ? 1 : (frame % 3 == 0 ? 0.6 * flash : 0.6));
    };
  };
  const Video steady(kFormat, 10, noisy(lit(1), 6));
  const Video input(kFormat, 10, noisy(lit(1.5), 6));
  const Video output = cleaned(input);
  for (int frame = 1; frame < 10; ++frame) EXPECT_FALSE(output.infos[frame].starts_scene) << frame;
  const Options unrefined{.preset = Preset::fast, .device = device()};
  const double before_refiner = gain(input, denoise(input, unrefined), lit(1.5));
  EXPECT_GT(before_refiner, gain(steady, denoise(steady, unrefined), lit(1)) - 2);
  EXPECT_GT(gain(input, output, lit(1.5)), before_refiner);
}

TEST_P(Footage, AGrainySkyKeepsItsFlickerAndShowsNoGridWhileItsBarStaysStill) {
  const Scene sky = [](int frame, int, int x, int y) {
    return y < 32 ? 16 : 140 + x / 10.0 + 2.5 * std::sin(2 * frame);
  };
  const Video input({.width = 128, .height = 160}, 11, [&](int frame, int component, int x, int y) {
    if (component > 0) return 128.0;
    double grain = 0;
    constexpr std::array kBlur{1, 6, 15, 20, 15, 6, 1};
    for_each_pixel({7, 7}, [&](int i, int j) {
      grain += kBlur[i] * kBlur[j] / 300.0 * gaussian_at(1, frame, component, x + i, y + j);
    });
    return sky(frame, component, x, y) + (y < 32 ? 0 : grain);
  });
  const Video output = denoise(input, {.luma_strength = 2, .output_bit_depth = 16, .device = device()});
  for (const int frame : {4, 5, 6}) {
    const auto error = [&](int x, int y) { return output.at(frame, 0, x, y) - sky(frame, 0, x, y); };
    EXPECT_NEAR(mean_over(0, 40, 128, 120, error), 0, 1.25) << "over half of the flicker stays";
    EXPECT_NEAR(mean_over(0, 0, 128, 8, error), 0, 0.05);
    std::array<double, 8> steps{};
    for (int x = 8; x < 120; ++x) {
      steps[x % 8] += mean_over(x, 40, 1, 120, [&](int i, int j) { return std::abs(error(i + 1, j) - error(i, j)); });
    }
    EXPECT_LT(std::ranges::max(steps), 1.4 * std::accumulate(steps.begin(), steps.end(), 0.0) / 8) << frame;
  }
}

TEST_P(Footage, AFaintMovingSquareLeavesNoGhost) {
  const Scene square = [](int frame, int, int x, int y) {
    return 100 + 8 * (y >= 16 && y < 64 && x / 6 >= frame + 2 && x / 6 < frame + 8);
  };
  const Video output = cleaned({kFormat, 12, noisy(square, 4)});
  const auto level = [&](int x, int y) { return output.at(6, 0, x, y); };
  EXPECT_NEAR(mean_over(40, 20, 6, 40, level), 100, 0.6);
  EXPECT_NEAR(mean_over(52, 20, 28, 40, level), 108, 0.6);
  EXPECT_NEAR(mean_over(86, 20, 6, 40, level), 100, 0.6);
}

TEST_P(Footage, RepeatedFramesAreCleanedAsWellAsSingleOnes) {
  const Video single(kFormat, 8, noisy(pan_, 8));
  const double expected = gain(single, cleaned(single), pan_);
  for (const int times : {2, 3}) {
    const auto time = [=](int frame) { return frame / times; };
    const Video input(kFormat, 8 * times, retimed(single.scene(), time));
    const Video output = cleaned(input);
    EXPECT_GT(gain(input, output, retimed(pan_, time)), expected - 1.1);
    EXPECT_TRUE(output.infos[times + 1].is_repeat && !output.infos[times].is_repeat);
    EXPECT_TRUE(output.same_frame(times, output, times + 1));
  }
}

TEST_P(Footage, UnflaggedPulldownIsMeasuredAndCleaned) {
  const auto telecined = [](const Scene& film) -> Scene {
    return [=](int frame, int component, int x, int y) {
      return film((4 * frame + 2 * (y % 2) + 1) / 5, component, x, y);
    };
  };
  const Video input(kFormat, 12, telecined(noisy(pan_, 8)));
  const Video output = cleaned(input);
  for (const FrameInfo& info : output.infos) EXPECT_NEAR(info.noise[0].sigma_8bit, 8, 1) << info.index;
  EXPECT_GT(gain(input, output, telecined(pan_)), 5);
}

TEST_P(Footage, ASmallChangeUnderFrozenNoiseSurvives) {
  const Scene drawing = [](int frame, int, int x, int y) {
    return frame % 2 == 1 && x / 6 == 10 && y / 3 == 13 ? 140 : 180;
  };
  const Video input(kFormat, 8, [&](int frame, int component, int x, int y) {
    return drawing(frame, component, x, y) + 5 * gaussian_at(1, 0, component, x, y);
  });
  const Video output = cleaned(input);
  for (const int frame : {3, 4}) {
    EXPECT_NEAR(mean_over(60, 39, 6, 3, [&](int x, int y) { return output.at(frame, 0, x, y); }),
                drawing(frame, 0, 60, 39), 13);
    EXPECT_GT(gain(input, output, drawing, 0, frame), 4);
  }
}

TEST_P(Footage, StillsAndVeryShortClipsAreCleaned) {
  for (const int frames : {1, 2, 3}) {
    const Video input(kFormat, frames, noisy(pan_, 8));
    EXPECT_GT(gain(input, cleaned(input), pan_), 5) << frames;
  }
}

TEST_P(Footage, AStillsFineTextureIsNotTakenForItsWhiteNoise) {
  // With no other frame, only the spectrum and one smooth strip tell the two apart.
  const Scene wall = [](int, int component, int x, int y) {
    return 120 + (component == 0 && y < 112 ? 10 * blurred_gaussian_at(2, 5, 0, 0, x, y) : 0);
  };
  const Video input({.width = 192, .height = 128}, 1, noisy(wall, 4));
  const Video output = cleaned(input);
  EXPECT_NEAR(output.infos[0].noise[0].sigma_8bit, 4, 0.5);
  EXPECT_GT(gain(input, output, wall), 1);
}

TEST_P(Footage, EveryLineIsCleanedAndTheMeanStays) {
  const Video input({.width = 53, .height = 27}, 12, noisy(flat(18), 5));
  const Video output = cleaned(input);
  const auto over_time = [&](auto value) {
    return [=](int x, int y) { return mean_over(0, 0, 12, 1, [&](int frame, int) { return value(frame, x, y); }); };
  };
  const auto error = over_time([&](int frame, int x, int y) { return square(output.at(frame, 0, x, y) - 18); });
  for (int x = 0; x < 53; ++x) EXPECT_LT(mean_over(x, 0, 1, 27, error), 4) << x;
  for (int y = 0; y < 27; ++y) EXPECT_LT(mean_over(0, y, 53, 1, error), 4) << y;
  EXPECT_NEAR(mean_over(0, 0, 53, 27, over_time([&](int frame, int x, int y) { return output.at(frame, 0, x, y); })),
              18, 0.15);
}

TEST_P(Footage, FieldsDoNotDependOnEachOther) {
  const auto fields = [&](double bottom_sigma) {
    return Video({.width = 96, .height = 80, .field_order = FieldOrder::top_first}, 6,
                 [&](int frame, int component, int x, int y) {
                   return noisy(panning(1, 5, 0), y % 2 == 0 ? 8 : bottom_sigma)(2 * frame + y % 2, component, x, y);
                 });
  };
  const Video output = cleaned(fields(8));
  const Video other = cleaned(fields(2));
  EXPECT_EQ(mean_over(0, 0, 96, 40,
                      [&](int x, int y) { return std::abs(output.at(3, 0, x, 2 * y) - other.at(3, 0, x, 2 * y)); }),
            0);
  EXPECT_GT(
      gain(fields(8), output, [](int frame, int, int x, int y) { return texture(1, x + 5 * (2 * frame + y % 2), y); }),
      4);
}

TEST_P(Footage, ExtraPrecisionReachesADeeperOutput) {
  const Scene ramp = [](int, int, int x, int) { return 40 + x / 32.0; };
  const Video output = denoise({kFormat, 9, noisy(ramp, 1.5)}, {.output_bit_depth = 10, .device = device()});
  EXPECT_LT(rms_error(output, ramp), 0.22) << "8 bits cannot come closer than 0.29";
}

TEST_P(Footage, MoreStrengthRemovesMore) {
  const Video input(kFormat, 6, noisy(pan_, 6));
  double removed = 0;
  for (const float strength : {0.25F, 0.5F, 1.F, 2.F, 4.F}) {
    const double now = rms_error(denoise(input, {.luma_strength = strength, .device = device()}), input.scene());
    EXPECT_GT(now, removed) << strength;
    removed = now;
  }
}

AVD_ON_EACH_DEVICE(Footage);

}  // namespace
}  // namespace avdenoise::test
