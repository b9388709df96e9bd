#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// How samples are laid out and rounded.
namespace avdenoise::test {
namespace {

class Pixels : public DeviceTest {};

TEST_P(Pixels, InterleavedFramesGiveWhatPlanarOnesDo) {
  const Scene scene = noisy(panning(1, 1, 0), 8);
  for (const int depth : {8, 12, kFloatDepth}) {
    VideoFormat format{
        .width = 37, .height = 24, .color_model = ColorModel::rgb, .bit_depth = depth, .has_alpha = depth == 12};
    const Options options{.preset = Preset::veryfast, .device = device()};
    const Video planar = denoise({format, 3, scene}, options);
    for (const Layout layout : {Layout::interleaved, Layout::interleaved_bgr}) {
      format.layout = layout;
      const Video output = denoise({format, 3, scene}, options);
      for (int component = 0; component < 3 + format.has_alpha; ++component)
        EXPECT_EQ(rms_error(output, planar.scene(), component), 0) << depth;
    }
  }
}

TEST(PixelOrder, BgrStartsWithBlue) {
  const Video video({.width = 2, .height = 1, .color_model = ColorModel::rgb, .layout = Layout::interleaved_bgr}, 1,
                    [](int, int component, int x, int) { return 10 * x + component; });
  const auto* bytes = static_cast<const std::uint8_t*>(video.frame(0).planes[0].data);
  EXPECT_EQ(std::vector<int>(bytes, bytes + 6), (std::vector{2, 1, 0, 12, 11, 10}));
}

TEST_P(Pixels, DitherKeepsAGradientsMeanAndLeavesExactSamplesAlone) {
  const Scene ramp = [](int, int, int x, int) { return 100 + std::floor(x / 16.0) / 4; };
  const Video input({.width = 64, .height = 64, .bit_depth = 10}, 2, ramp);
  const Options options{
      .luma_strength = 0, .chroma_strength = 0, .output_bit_depth = 8, .device = device(), .dither = true};
  const Video output = denoise(input, options);
  for (int left = 0; left < 64; left += 16) {
    double sum = 0;
    for_each_pixel({16, 64}, [&](int x, int y) {
      sum += output.at(0, 0, left + x, y);
      ASSERT_LE(std::abs(output.at(0, 0, left + x, y) - ramp(0, 0, left, y)), left == 0 ? 0 : 1.5);
    });
    EXPECT_NEAR(sum / (16 * 64), ramp(0, 0, left, 0), 0.05) << left;
  }
  EXPECT_FALSE(output.same_frame(0, output, 1)) << "the pattern changes from frame to frame";
}

AVD_ON_EACH_DEVICE(Pixels);

}  // namespace
}  // namespace avdenoise::test
