#include "src/library/pipeline/engine.hpp"
#include "tests/support/damage.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFullHd{.width = 1920, .height = 1080};
constexpr VideoFormat kUltraHd{.width = 3840, .height = 2160, .bit_depth = 10};
constexpr VideoFormat kScan{.width = 4096, .height = 3112, .color_model = ColorModel::rgb, .bit_depth = 16};
constexpr Options kAllRepairs{.dirt = 1, .scratches = 1, .deflicker = 1};
constexpr int kNoLimit = 1000000;

int device_mib(const VideoFormat& format, const Options& options) {
  return static_cast<int>(divide_up<std::size_t>(memory_needs(format, options).device_bytes, 1 << 20));
}

Options limited_to(int mib, Options options = {}) {
  options.gpu_memory_mib = mib;
  return options;
}

TEST(MemoryNeeds, OfThePresetsAreWithinTheirBudgets) {
  // Streams and events take about this much more.
  constexpr int kMargin = 5;
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::veryfast}), 600 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::fast}), 600 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::medium}), 1024 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::slow}), 1536 - kMargin);
  EXPECT_LE(device_mib(kUltraHd, {.preset = Preset::medium}), 3584 - kMargin);
}

TEST(MemoryNeeds, OfAScanWithAllRepairsSuitACardOf8Gigabytes) { EXPECT_LE(device_mib(kScan, kAllRepairs), 6500); }

TEST(MemoryNeeds, AreNotCutByDefaultForOrdinaryVideoOrWhereNoCutWouldDo) {
  for (const VideoFormat& format : {kUltraHd, VideoFormat{.width = 16384, .height = 8192}}) {
    EXPECT_EQ(device_mib(format, {}), device_mib(format, limited_to(kNoLimit))) << format.width;
  }
}

TEST(MemoryNeeds, FallStepByStepWithTheLimit) {
  int need = device_mib(kScan, limited_to(kNoLimit, kAllRepairs));
  for (int step = 0; step < static_cast<int>(Saving::retouched); ++step) {
    EXPECT_EQ(device_mib(kScan, limited_to(need, kAllRepairs)), need);
    const int lower = device_mib(kScan, limited_to(need - 1, kAllRepairs));
    ASSERT_LT(lower, need);
    need = lower;
  }
  EXPECT_EQ(device_mib(kScan, limited_to(0, kAllRepairs)), need);
}

TEST(MemoryNeeds, OfTheCpuIgnoreTheLimit) {
  const Options on_cpu{.device = {DeviceKind::cpu}};
  EXPECT_EQ(device_mib(kScan, limited_to(0, on_cpu)), device_mib(kScan, limited_to(kNoLimit)));
}

class MemoryLimit : public DeviceTest {
 protected:
  /// The engine is told that it has a GPU, so that it heeds the limit on the CPU's backend too.
  static Video denoised(const Video& input, const Options& options) {
    Engine engine(input.format(), options, {{DeviceKind::cuda}}, make_backend(device(), 1));
    Video output(input.format(), input.size());
    // The first run leaves other frames in every slot.
    for (const int first : {input.size() - 3, 0}) {
      engine.reset(first);
      for (int pushed = first, pulled = first; pushed < input.size(); ++pushed) {
        engine.push(input.frame(pushed), nullptr, 0);
        if (pushed + 1 == input.size()) engine.flush();
        while (engine.ready()) engine.pull(output.frame(pulled++));
      }
    }
    return output;
  }
};

TEST_P(MemoryLimit, LeavesThePictureAsItIs) {
  const Scene film = noisy(dusty(panning(1, 0.7, 0.3), 24), 6);
  const Scene with_repeats = [&](int frame, int component, int x, int y) {
    return film(frame - (frame % 7 == 3), component, x, y);
  };
  const auto check = [&](const VideoFormat& format, const Options& options) {
    const Video input(format, 54, with_repeats);
    ASSERT_LT(memory_needs(format, limited_to(0, options)).device_bytes, memory_needs(format, options).device_bytes);
    EXPECT_TRUE(denoised(input, limited_to(0, options)) == denoised(input, options)) << format.width;
  };
  check({.width = 44, .height = 30, .color_model = ColorModel::rgb, .bit_depth = 16}, kAllRepairs);
  check({.width = 40, .height = 36, .field_order = FieldOrder::top_first},
        {.preset = Preset::fast, .guide = Guide::bilateral});
  check({.width = 36, .height = 24, .bit_depth = kFloatDepth}, {.algorithm = Algorithm::nlmeans, .dirt = 1});
}

AVD_ON_EACH_DEVICE(MemoryLimit);

}  // namespace
}  // namespace avdenoise::test
