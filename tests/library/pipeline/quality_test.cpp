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
    {"nl4d_veryfast", {10.74, 15.67, 7.45, 11.64}},
    {"nl4d_fast", {11.49, 17.15, 7.65, 12.72}},
    {"nl4d_medium", {12.18, 17.27, 8.39, 12.66}},
    {"nl4d_slow", {12.48, 17.27, 8.46, 12.72}},
    {"nlmeans_fast", {7.01, 13.06, 2.52, 8.31}},
    {"nlmeans_medium", {9.15, 16.09, 5.31, 11.71}},
    {"nlmeans_slow", {8.93, 16.36, 5.15, 12.15}},
    {"bilateral", {6.58, 12.69, 3.06, 8.21}},
};
// clang-format on
/// A loss of twice this cannot pass. The backends and the instruction sets differ by far less.
constexpr double kSlackDb = 0.1;

/// Adds noise that is shared among 2x2 pixels, as after enlarging.
Scene coarsely_noisy(const Scene& scene, double sigma) {
  return [=](int frame, int component, int x, int y) {
    double sum = 0;
    for (int corner = 0; corner < 4; ++corner) sum += gaussian_at(2, frame, component, x + corner % 2, y + corner / 2);
    return scene(frame, component, x, y) + sigma * sum / 2;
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
