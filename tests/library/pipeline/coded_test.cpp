#include <map>
#include <numbers>

#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// Video that a codec has damaged, and video of other depths and scales.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 128, .height = 96};
constexpr int kFrames = 7;

/// Each plane of each frame after rounding its 8x8 DCT coefficients to multiples of `step`, as MJPEG does.
Video quantized(const Video& clean, double step) {
  std::array<std::array<double, 8>, 8> dct{};
  for_each_pixel({8, 8}, [&](int x, int u) {
    dct[u][x] = std::sqrt((u == 0 ? 1 : 2) / 8.0) * std::cos(std::numbers::pi * u * (x + 0.5) / 8);
  });
  std::map<std::array<int, 4>, std::array<double, 64>> blocks;
  return {clean.format(), clean.size(), [&](int frame, int component, int x, int y) {
            const auto [entry, is_new] = blocks.try_emplace({frame, component, x / 8, y / 8});
            std::array<double, 64>& coefficients = entry->second;
            for (int f = 0; f < 64 && is_new; ++f) {
              for_each_pixel({8, 8}, [&](int i, int j) {
                coefficients[f] +=
                    dct[f % 8][i] * dct[f / 8][j] * clean.at(frame, component, x / 8 * 8 + i, y / 8 * 8 + j);
              });
              if (f > 0) coefficients[f] = step * std::round(coefficients[f] / step);
            }
            double sum = 0;
            for (int f = 0; f < 64; ++f) sum += dct[f % 8][x % 8] * dct[f / 8][y % 8] * coefficients[f];
            return sum;
          }};
}

class CodedVideo : public DeviceTest {
 protected:
  const Scene pan_ = panning(1, 1.3, -0.6);
};

TEST_P(CodedVideo, ACodecsErrorIsToldFromNoiseAndReduced) {
  const Video input = quantized({kFormat, kFrames, pan_}, 32);
  const double error = rms_error(input, pan_);
  for (const Preset preset : {Preset::fast, Preset::medium}) {
    const Video output = denoise(input, {.preset = preset, .device = device()});
    EXPECT_GT(gain(input, output, pan_), 1);
    for (const FrameInfo& info : output.infos) {
      EXPECT_NEAR(std::log2(info.noise[0].codec_sigma_8bit / error), 0, 1) << info.index;
      EXPECT_LT(info.noise[0].sigma_8bit, error / 3) << info.index;
    }
  }
}

TEST_P(CodedVideo, NoiseIsNotTakenForACodecsError) {
  const Video output = denoise({kFormat, kFrames, noisy(pan_, 6)}, {.preset = Preset::veryfast, .device = device()});
  for (const FrameInfo& info : output.infos) EXPECT_LT(info.noise[0].codec_sigma_8bit, 1) << info.index;
}

TEST_P(CodedVideo, AKeyframeThatFlattensThePlainPartsIsNoCut) {
  // The left third is a faint grain that frame 4 loses. The rest changes too fast to be followed well.
  const Video input(kFormat, 9, [&](int frame, int component, int x, int y) {
    if (component > 0) return 128.0;
    if (x < 48) return 100 + (frame == 4 ? 0 : 4 * gaussian_at(1, frame, 0, x, y));
    return (texture(1, 2. * x, 2. * y) + texture(2 + frame, 2. * x, 2. * y)) / 2;
  });
  const Video output = denoise(input, {.preset = Preset::veryfast, .device = device()});
  for (const FrameInfo& info : output.infos) EXPECT_EQ(info.starts_scene, info.index == 0) << info.index;
}

TEST_P(CodedVideo, TheContainersDepthChangesNothing) {
  VideoFormat deep = kFormat;
  deep.bit_depth = 16;
  const Video input(kFormat, 5, noisy(pan_, 2));
  const Options options{.output_bit_depth = 16, .device = device()};
  EXPECT_TRUE(denoise(input, options) == denoise({deep, input.size(), input.scene()}, options));
}

TEST_P(CodedVideo, ASensorsRawCountsAreCleaned) {
  const Scene counts = [](int, int component, int x, int y) {
    return component > 0 ? 128 : (130 + 20 * std::sin(x / 3.0) * std::cos(y / 4.0)) / 256;
  };
  const Video input(
      {.width = kFormat.width, .height = kFormat.height, .color_model = ColorModel::gray, .bit_depth = 16}, kFrames,
      noisy(counts, 5.0 / 256));
  EXPECT_GT(gain(input, denoise(input, {.device = device()}), counts), 8);
}

TEST_P(CodedVideo, ADeepStillShotWithFaintNoiseIsNotTakenForOneThatACodecHolds) {
  constexpr VideoFormat kDeep{.width = 96, .height = 96, .color_model = ColorModel::gray, .bit_depth = 16};
  for (const double contrast : {4, 30}) {
    // A fine random texture that has nothing at the highest frequencies.
    const Video picture(kDeep, 1, [&](int, int, int x, int y) {
      double sum = 0;
      for_each_pixel({9, 9}, [&](int i, int j) {
        sum += gaussian_at(7, 0, 0, x + i, y + j) * std::exp(((i - 4) * (i - 4) + (j - 4) * (j - 4)) / -3.0);
      });
      return 120 + contrast * sum / std::sqrt(1.5 * std::numbers::pi);
    });
    const Scene still = [&](int, int, int x, int y) { return picture.at(0, 0, x, y); };
    for (const double sigma : {0.02, 0.1}) {
      const Video input(kDeep, kFrames, noisy(still, sigma));
      EXPECT_GT(gain(input, denoise(input, {.device = device()}), still), 0) << contrast << ' ' << sigma;
    }
  }
}

AVD_ON_EACH_DEVICE(CodedVideo);

}  // namespace
}  // namespace avdenoise::test
