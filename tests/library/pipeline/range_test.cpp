#include "tests/support/damage.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/methods.hpp"

// Output n depends only on the options, on n, and on the input within the reach. Ranges and the farm rest on that.
namespace avdenoise::test {
namespace {

class AnyRange : public DeviceTest {
 protected:
  void expect_to_equal_the_whole_run(Options options, int tries = 2) {
    options.threads = 1;
    options.device = device();
    Denoiser denoiser(kFormat, options);
    const int reach = denoiser.reach();
    const Video input = edited_video(2 * reach + kStep * tries);
    const Video whole = denoise(denoiser, input);
    for (int frame = reach + 3; frame + reach < input.size(); frame += kStep) {
      denoiser.reset(5);
      for (int i = 0; !denoiser.ready(); ++i) denoiser.push(input.frame(i));  // Work that the next reset abandons.
      const Video part = denoise(denoiser, input, frame - reach, frame + reach + 1);
      EXPECT_TRUE(part.same_frame(reach, whole, frame)) << "frame " << frame;
    }
  }

 private:
  static constexpr VideoFormat kFormat{.width = 40, .height = 32, .bit_depth = 16};
  static constexpr int kStep = 11;

  /// Random holds, long and short, and cuts between worn scenes whose noise differs, and is uneven.
  Video edited_video(int frames) {
    std::vector<std::pair<int, int>> shots{{0, 0}};
    while (std::ssize(shots) < frames) {
      const auto [scene, time] = shots.back();
      const auto roll = generator_() % 40;
      shots.insert(shots.end(), roll == 0 ? 14 : (roll < 12 ? 1 + roll % 5 : 1), {scene + (roll > 37), time + 1});
    }
    std::vector<Scene> scenes;
    for (int scene = 0; scene <= shots.back().first; ++scene) scenes.push_back(worn(panning(scene, 0.7, 0.2), 20, 32));
    return {kFormat, frames, [&](int frame, int component, int x, int y) {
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

TEST_P(AnyRange, WithACappedDelayAndDither) {
  for (const int delay : {0, 3}) {
    expect_to_equal_the_whole_run({.temporal_radius = 2, .output_bit_depth = 8, .max_delay = delay, .dither = true});
  }
}

TEST_P(AnyRange, WithRepairs) {
  Options options{.preset = Preset::veryfast, .temporal_radius = 0, .dirt = 1, .scratches = 1, .deflicker = 1};
  expect_to_equal_the_whole_run(options, 6);
  options.max_delay = 1;
  expect_to_equal_the_whole_run(options);
}

AVD_ON_EACH_DEVICE(AnyRange);

}  // namespace
}  // namespace avdenoise::test
