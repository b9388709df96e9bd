#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

class Guides : public DeviceTest {
 protected:
  static constexpr VideoFormat kFormat{.width = 70, .height = 49};
  static constexpr int kFrames = 5;

  static Options options(Algorithm algorithm, Guide guide) {
    return {
        .algorithm = algorithm, .preset = Preset::veryfast, .temporal_radius = 2, .guide = guide, .device = device()};
  }

  [[nodiscard]] Video denoise_with(Algorithm algorithm, const Video& reference) const {
    Denoiser denoiser(kFormat, options(algorithm, Guide::reference));
    for (int i = 0; i < kFrames; ++i) denoiser.push(input_.frame(i), reference.frame(i));
    denoiser.flush();
    Video output(kFormat, kFrames);
    for (int i = 0; i < kFrames; ++i) EXPECT_TRUE(denoiser.pull(output.frame(i)));
    return output;
  }

  const Scene truth_ = panning(1, 2.4, 0.7);
  const Video input_{kFormat, kFrames, noisy(truth_, 20)};
};
AVD_ON_EACH_DEVICE(Guides);

TEST_P(Guides, TheInputAsItsOwnReferenceChangesNothing) {
  EXPECT_TRUE(denoise_with(Algorithm::nl4d, input_) == denoise(input_, options(Algorithm::nl4d, Guide::input)));
  // Here the ratio of two equal noise levels may round.
  const Video plain = denoise(input_, options(Algorithm::nlmeans, Guide::input));
  EXPECT_LT(rms_error(denoise_with(Algorithm::nlmeans, input_), plain.scene()), 0.05);
}

TEST_P(Guides, ACleanReferenceImprovesTheResult) {
  for (const Algorithm algorithm : {Algorithm::nl4d, Algorithm::nlmeans}) {
    // NL4D gains 0.9 dB and NLMeans 1.6. A reference that was ignored would gain none.
    const Video unguided = denoise_with(algorithm, input_);
    EXPECT_GT(gain(unguided, denoise_with(algorithm, Video(kFormat, kFrames, truth_)), truth_), 0.5);
  }
}

TEST_P(Guides, ValuesComeFromTheInputAlone) {
  const Video negative(kFormat, kFrames,
                       [&](int frame, int component, int x, int y) { return 255 - truth_(frame, component, x, y); });
  for (const Algorithm algorithm : {Algorithm::nl4d, Algorithm::nlmeans}) {
    const Video output = denoise_with(algorithm, negative);
    for (int component = 0; component < 3; ++component) EXPECT_GT(gain(input_, output, truth_, component), 6);
  }
}

TEST_P(Guides, ThePrefilterChangesTheMatchesAndStillDenoises) {
  for (const Algorithm algorithm : {Algorithm::nl4d, Algorithm::nlmeans}) {
    Options chosen = options(algorithm, Guide::bilateral);
    const Video automatic = denoise(input_, chosen);
    EXPECT_FALSE(automatic == denoise(input_, options(algorithm, Guide::input)));
    EXPECT_GT(gain(input_, automatic, truth_), 6);
    chosen.bilateral.range_sigma_8bit = 10;
    EXPECT_FALSE(automatic == denoise(input_, chosen));
  }
}

TEST_P(Guides, AReferenceComesWithEveryFrameOrWithNone) {
  Denoiser with(kFormat, options(Algorithm::nlmeans, Guide::reference));
  EXPECT_THROW(with.push(input_.frame(0)), Error);
  EXPECT_THROW(with.push(input_.frame(0), ConstFrameView{}), Error);
  with.flush();
  EXPECT_FALSE(with.ready()) << "a refused frame was kept";

  Denoiser without(kFormat, options(Algorithm::nlmeans, Guide::input));
  EXPECT_THROW(without.push(input_.frame(0), input_.frame(0)), Error);
  EXPECT_THROW(Denoiser(kFormat, options(Algorithm::bilateral, Guide::reference)), Error);
}

}  // namespace
}  // namespace avdenoise::test
