#include <cstdio>
#include <map>

#include "tests/support/devices.hpp"
#include "tests/support/methods.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

/// The dB gained in luma and chroma on white noise, and then on coarse noise.
using Gains = std::array<double, 4>;

/// What the CPU backend gains. The test prints these rows, so renew them from its output when the picture improves.
// clang-format off
const std::map<std::string, Gains> kRecordedGains{
    {"nl4d_veryfast", {10.73, 15.59, 7.50, 11.67}},
    {"nl4d_fast", {11.50, 17.13, 7.70, 12.74}},
    {"nl4d_medium", {12.22, 17.29, 8.38, 12.83}},
    {"nl4d_slow", {12.51, 17.37, 8.63, 12.93}},
    {"nlmeans_fast", {6.99, 13.11, 2.64, 8.30}},
    {"nlmeans_medium", {9.15, 16.08, 5.37, 11.70}},
    {"nlmeans_slow", {8.93, 16.35, 5.26, 12.13}},
    {"bilateral", {6.54, 12.72, 3.07, 8.20}},
};
// clang-format on
/// A loss of twice this cannot pass. The backends and the instruction sets differ by far less.
constexpr double kSlackDb = 0.1;

/// Adds noise that is shared among 2x2 pixels, as after enlarging.
Scene coarsely_noisy(const Scene& scene, double sigma) {
  return [=](int frame, int component, int x, int y) {
    return scene(frame, component, x, y) + sigma * blurred_gaussian_at(2, 2, frame, component, x, y);
  };
}

class Quality : public DeviceTest {};

TEST_P(Quality, NoMethodFallsBelowItsRecord) {
  constexpr VideoFormat kFormat{.width = 128, .height = 80};
  constexpr int kFrames = 9;
  const Video truth({.width = kFormat.width, .height = kFormat.height, .bit_depth = 16}, kFrames,
                    panning(1, 1.3, -0.6));
  const Scene clean = truth.scene();
  const std::array inputs{Video(kFormat, kFrames, noisy(clean, 10)), Video(kFormat, kFrames, coarsely_noisy(clean, 6))};
  for (const Method& method : kMethods) {
    Gains gains{};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Video output = denoise(inputs[i], method.options(device()));
      gains[2 * i] = gain(inputs[i], output, clean, 0);
      gains[2 * i + 1] = (gain(inputs[i], output, clean, 1) + gain(inputs[i], output, clean, 2)) / 2;
    }
    std::printf("    {\"%s\", {%.2f, %.2f, %.2f, %.2f}},\n", method.name, gains[0], gains[1], gains[2], gains[3]);
    const auto recorded = kRecordedGains.find(method.name);
    EXPECT_TRUE(recorded != kRecordedGains.end()) << method << " has no record";
    for (std::size_t i = 0; i < gains.size() && recorded != kRecordedGains.end(); ++i) {
      EXPECT_GT(gains[i], recorded->second[i] - kSlackDb) << method << ", column " << i;
    }
  }
}

AVD_ON_EACH_DEVICE(Quality);

}  // namespace
}  // namespace avdenoise::test
