#include "tests/support/devices.hpp"
#include "tests/support/methods.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 96, .height = 64};

class Live : public DeviceTest {
 protected:
  const Scene pan_ = panning(1, 1.3, -0.6);
};

TEST_P(Live, NoMethodHoldsBackMoreThanItIsAllowed) {
  const Video input({.width = 32, .height = 24}, 8, noisy(pan_, 8));
  const Video output(input.format(), 1);
  for (const Method& method : kMethods) {
    for (const int delay : {0, 1, 2, 5}) {
      Options options = method.options(device());
      options.max_delay = delay;
      options.dirt = options.scratches = options.deflicker = static_cast<float>(delay % 2);
      options.hot_pixels = delay < 2;
      Denoiser denoiser(input.format(), options);
      int pulled = 0;
      for (int i = 0; i < input.size(); ++i) {
        denoiser.push(input.frame(i));
        while (denoiser.pull(output.frame(0))) ++pulled;
        ASSERT_GE(pulled, i + 1 - delay) << method << " at a delay of " << delay;
      }
    }
  }
}

TEST_P(Live, ThePastHelpsAndEachLaterFrameHelpsMore) {
  const Video input(kFormat, 14, noisy(pan_, 10));
  const auto gain_with = [&](Options options) {
    options.device = device();
    return gain(input, denoise(input, options), pan_, 0, 9);
  };
  const double from_the_past = gain_with({.max_delay = 0});
  EXPECT_GT(from_the_past, gain_with({.temporal_radius = 0}) + 1.5);
  EXPECT_GT(gain_with({.max_delay = 4}), from_the_past + 0.3);
  EXPECT_GT(gain_with({.preset = Preset::slow, .max_delay = 3}), gain_with({.max_delay = 3}) - 0.02);
}

TEST_P(Live, ACutIsFoundWithoutLookingAhead) {
  const auto cut_from = [&](int seed) {
    const Scene before = noisy(panning(seed, 0, 1), 6);
    const Scene after = noisy(pan_, 6);
    return denoise(
        {kFormat, 9,
         [&](int frame, int component, int x, int y) { return (frame < 6 ? before : after)(frame, component, x, y); }},
        {.preset = Preset::fast, .device = device(), .max_delay = 0});
  };
  const Video output = cut_from(2);
  const Video other = cut_from(3);
  for (int frame = 1; frame < 9; ++frame) {
    EXPECT_EQ(output.infos[frame].starts_scene, frame == 6) << frame;
    EXPECT_EQ(output.same_frame(frame, other, frame), frame >= 6) << frame;
  }
}

AVD_ON_EACH_DEVICE(Live);

}  // namespace
}  // namespace avdenoise::test
