#include <numeric>
#include <ranges>

#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 32, .height = 24};

class RandomAccess : public DeviceTest {
 protected:
  [[nodiscard]] static Options quick() { return {.preset = Preset::veryfast, .temporal_radius = 1, .threads = 1}; }

  /// Asks for each frame in turn, compares it with a whole run's, and returns how many inputs that took.
  int read(Options options, int kept, const std::vector<int>& order) const {
    options.device = device();
    const Video masks(mask_format_for(kFormat), 5, panning(7, 5, 0));
    const auto extras_of = [&](int frame) {
      FrameExtras extras;
      if (options.mask) extras.mask = masks.frame(frame % masks.size());
      if (options.frame_settings) extras.settings = {static_cast<float>(frame / 3 % 4) * 0.6F, 1};
      return extras;
    };
    Denoiser denoiser(kFormat, options);
    const Video whole = denoise(denoiser, input_, {0, input_.size()}, extras_of);
    Clip clip(kFormat, options, input_.size(), kept);
    int given = 0;
    for (const int n : order) {
      std::shared_ptr<const ClipFrame> frame = clip.get(n);
      for (const FrameSpan missing = clip.missing(); const auto index : std::views::iota(missing.first, missing.end)) {
        EXPECT_EQ(clip.get(n), nullptr) << "an input was asked for that frame " << n << " does not need";
        const int at = static_cast<int>(index);
        clip.give(input_.frame(at), extras_of(at), std::make_shared<std::int64_t>(index));
        ++given;
      }
      frame = clip.get(n);
      if (frame == nullptr) return ADD_FAILURE() << "no frame " << n, given;
      EXPECT_EQ(*static_cast<const std::int64_t*>(frame->attachment.get()), n);
      for_each_pixel({kFormat.width, kFormat.height},
                     [&](int x, int y) { ASSERT_EQ(row_of(frame->picture.view, 0, y)[x], whole.at(n, 0, x, y)) << n; });
    }
    return given;
  }

  const Video input_{kFormat, 120, noisy(panning(1, 1, 0), 8)};
};

TEST_P(RandomAccess, AnyOrderGivesTheFramesOfAWholeRunWithMasksAndSettingsToo) {
  const std::vector<int> order{100, 101, 3, 119, 0, 60, 59, 58, 61, 102, 4, 62, 103, 5, 103};
  Options options = quick();
  for (const int kept : {1, 12}) read(options, kept, order);
  options.mask = options.frame_settings = true;
  read(options, 1, order);
  options.max_reach = 7;
  read(options, 1, order);
}

TEST_P(RandomAccess, ReadingForwardsTakesEachInputOnce) {
  std::vector<int> order(input_.size());
  std::iota(order.begin(), order.end(), 0);
  EXPECT_EQ(read(quick(), 1, order), input_.size());
}

TEST_P(RandomAccess, AColdFrameTakesElevenInputsAtAReachOfFive) {
  EXPECT_EQ(read({.preset = Preset::veryfast, .threads = 1, .max_reach = 5}, 1, {60}), 11);
}

TEST_P(RandomAccess, AMistakeLeavesTheRequestAsItWas) {
  Options options = quick();
  options.device = device();
  Clip clip(kFormat, options, input_.size());
  EXPECT_THROW(clip.give(input_.frame(0)), Error);
  EXPECT_THROW(static_cast<void>(clip.get(input_.size())), Error);
  ASSERT_EQ(clip.get(90), nullptr);
  const FrameSpan missing = clip.missing();
  EXPECT_THROW(clip.give({}), Error);
  EXPECT_EQ(clip.missing(), missing);
  EXPECT_THROW(Clip(kFormat, options, 0), Error);
}

AVD_ON_EACH_DEVICE(RandomAccess);

}  // namespace
}  // namespace avdenoise::test
