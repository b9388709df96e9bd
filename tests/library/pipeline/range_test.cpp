#include "tests/support/damage.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/methods.hpp"

// Output n depends only on the options, on n, and on the input within the reach. Ranges and the farm rest on that.
namespace avdenoise::test {
namespace {

class AnyRange : public DeviceTest {
 protected:
  static constexpr VideoFormat kFormat{.width = 40, .height = 32, .bit_depth = 16};

  void expect_to_equal_the_whole_run(Options options, int tries = 2, const VideoFormat& format = kFormat) {
    options.threads = 1;
    options.device = device();
    Denoiser denoiser(format, options);
    const int reach = denoiser.reach();
    const Video input = edited_video(format, 2 * reach + kStep * tries);
    const Video masks(mask_format_for(format), 3, panning(7, 5, 0));
    const auto extras_of = [&](int frame) {
      FrameExtras extras;
      if (options.mask) extras.mask = masks.frame(frame % 3);
      if (options.frame_settings)
        extras.settings = {static_cast<float>(frame / 2 % 4) * 0.6F, frame % 8 < 2 ? 0.F : 1.F};
      return extras;
    };
    const Video whole = denoise(denoiser, input, {0, input.size()}, extras_of);
    for (int frame = reach + 3; frame + reach < input.size(); frame += kStep) {
      denoiser.reset(5);
      // This is work that the next reset abandons.
      for (int i = 0; !denoiser.ready(); ++i) denoiser.push(input.frame(i), extras_of(i));
      const FrameSpan inputs = denoiser.inputs_for({frame, frame + 1});
      EXPECT_TRUE(inputs.first >= frame - reach && inputs.end <= frame + reach + 1);
      const Video part = denoise(denoiser, input, {frame, frame + 1}, extras_of);
      EXPECT_TRUE(part.same_frame(0, whole, frame)) << "frame " << frame;
    }
  }

 private:
  static constexpr int kStep = 11;

  /// Random holds, long and short, and cuts between worn scenes whose noise differs, and is uneven.
  Video edited_video(const VideoFormat& format, int frames) {
    std::vector<std::pair<int, int>> shots{{0, 0}};
    while (std::ssize(shots) < frames) {
      const auto [scene, time] = shots.back();
      const auto roll = generator_() % 40;
      shots.insert(shots.end(), roll == 0 ? 14 : (roll < 12 ? 1 + roll % 5 : 1), {scene + (roll > 37), time + 1});
    }
    std::vector<Scene> scenes;
    for (int scene = 0; scene <= shots.back().first; ++scene) scenes.push_back(worn(panning(scene, 0.7, 0.2), 20, 32));
    return {format, frames, [&](int frame, int component, int x, int y) {
              const auto [scene, time] = shots[frame];
              return scenes[scene](time, component, x, y) +
                     (scene % 3) * x / 10.0 * gaussian_at(2, time, component, x, y);
            }};
  }

  std::mt19937 generator_{1};
};

TEST_P(AnyRange, OfEveryMethod) {
  for (const Method& method : kMethods) {
    SCOPED_TRACE(method.name);
    Options options = method.options();
    if (method.algorithm == Algorithm::nl4d) options.temporal_radius = 1;
    expect_to_equal_the_whole_run(options);
  }
}

TEST_P(AnyRange, AtTheDefaultRadiusAndAtNone) {
  expect_to_equal_the_whole_run({.preset = Preset::veryfast}, 5);
  expect_to_equal_the_whole_run({}, 1);
  expect_to_equal_the_whole_run({.preset = Preset::veryfast, .temporal_radius = 0});
}

TEST_P(AnyRange, TheDefaultReachesNoFurtherThan36Frames) {
  EXPECT_LE(Denoiser(kFormat, {.device = device()}).reach(), 36);
}

TEST_P(AnyRange, WithACappedDelayAndDither) {
  for (const int delay : {0, 3}) {
    expect_to_equal_the_whole_run({.temporal_radius = 2, .output_bit_depth = 8, .max_delay = delay, .dither = true});
  }
  expect_to_equal_the_whole_run({.preset = Preset::slow, .temporal_radius = 1, .max_delay = 8});
}

TEST_P(AnyRange, WithRepairs) {
  Options options{.preset = Preset::veryfast, .temporal_radius = 0, .dirt = 1, .scratches = 1, .deflicker = 1};
  expect_to_equal_the_whole_run(options, 6);
  options.max_delay = 1;
  options.hot_pixels = true;
  expect_to_equal_the_whole_run(options);
}

TEST_P(AnyRange, WithMasksAndSettingsAndFloatsBeyondWhite) {
  constexpr VideoFormat kFloats{.width = 40, .height = 32, .bit_depth = kFloatDepth};
  Options options{.mask = true, .frame_settings = true, .temporal_radius = 1};
  expect_to_equal_the_whole_run(options, 3);
  expect_to_equal_the_whole_run(options, 2, kFloats);
  options.preset = Preset::veryfast;
  options.dirt = options.deflicker = 1;
  expect_to_equal_the_whole_run(options, 2, kFloats);
}

TEST_P(AnyRange, WithACappedReach) {
  for (const int reach : {0, 2, 8}) {
    Options options{.preset = Preset::veryfast, .mask = true, .frame_settings = true, .max_reach = reach};
    EXPECT_EQ(Denoiser(kFormat, options).reach(), reach);
    expect_to_equal_the_whole_run(options);
    options.max_delay = 1;
    EXPECT_LE(Denoiser(kFormat, options).delay(), 1);
    expect_to_equal_the_whole_run(options);
  }
}

TEST_P(AnyRange, AReachOfFiveIsNearlyAsCleanAndOneThatIsMetChangesNothing) {
  const Video input(kFormat, 14, noisy(panning(1, 1, 0), 8));
  const auto with_reach = [&](std::optional<int> reach) {
    return denoise(input, {.preset = Preset::veryfast, .device = device(), .max_reach = reach});
  };
  EXPECT_GT(gain(with_reach({}), with_reach(5), panning(1, 1, 0)), -0.25);
  EXPECT_TRUE(with_reach(100) == with_reach({}));
}

AVD_ON_EACH_DEVICE(AnyRange);

}  // namespace
}  // namespace avdenoise::test
