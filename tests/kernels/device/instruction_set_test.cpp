#include "src/library/options/presets.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/methods.hpp"
#include "tests/support/video.hpp"

// The other tests check the best instruction set that the machine has. These hold the rest to its results.
namespace avdenoise::test {
namespace {

void expect_one_picture(const VideoFormat& format, const Options& options) {
  const Video input(format, 5, noisy(panning(1, 1.3, -0.6), 8));
  const Video best = denoise(input, options);
  for_each_instruction_set([&] {
    const Video output = denoise(input, options);
    // They round differently, which now and then tips a coefficient over a threshold. One such step changes
    // how the refiner's 8-bit activations round for some way round it, by about 1% of the noise for each refiner.
    const double tolerance = std::max(0.03, 0.14 * std::sqrt(refiner_count(options)));
    for (int component = 0; component < 3; ++component)
      EXPECT_LT(rms_error(output, best.scene(), component), tolerance);
  });
}

TEST(InstructionSets, AgreeOnEveryMethod) {
  for (const Method& method : kMethods) {
    SCOPED_TRACE(method.name);
    expect_one_picture({.width = 53, .height = 35, .bit_depth = 16}, method.options());
  }
}

TEST(InstructionSets, AgreeOnOtherFormatsTheGuideAndResizing) {
  Options options = kMethods.front().options();
  options.guide = Guide::bilateral;
  options.resize = Resize{70, 27};
  options.output_bit_depth = 16;
  expect_one_picture({.width = 54, .height = 36, .layout = Layout::semi_planar}, options);
  expect_one_picture({.width = 53, .height = 35, .color_model = ColorModel::rgb, .bit_depth = kFloatDepth}, options);
}

}  // namespace
}  // namespace avdenoise::test
