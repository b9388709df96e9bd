#include "kernels/device/watched_backend.hpp"
#include "src/library/pipeline/engine.hpp"
#include "tests/support/damage.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFullHd{.width = 1920, .height = 1080};
constexpr VideoFormat kUltraHd{.width = 3840, .height = 2160, .bit_depth = 10};
constexpr VideoFormat kScan{.width = 4096, .height = 3112, .color_model = ColorModel::rgb, .bit_depth = 16};
constexpr VideoFormat kPhotograph{.width = 6000, .height = 4000, .color_model = ColorModel::rgb};
constexpr Options kAllRepairs{.dirt = 1, .scratches = 1, .deflicker = 1};
constexpr int kNoLimit = 1000000;
/// What a process takes on an H100 beside its denoisers.
constexpr int kContextMib = 560;

int device_mib(const VideoFormat& format, const Options& options) {
  return static_cast<int>(divide_up<std::size_t>(memory_needs(format, options).device_bytes, 1 << 20));
}

Options limited_to(int mib, Options options = {}) {
  options.gpu_memory_mib = mib;
  return options;
}

VideoFormat at_depth(VideoFormat format, int bit_depth) {
  format.bit_depth = bit_depth;
  return format;
}

TEST(MemoryNeeds, OfThePresetsAreWithinTheirBudgets) {
  // A GPU rounds an allocation up to this.
  constexpr int kMargin = 2;
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::veryfast}), 550 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::fast}), 550 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::medium}), 800 - kMargin);
  EXPECT_LE(device_mib(kFullHd, {.preset = Preset::slow}), 1536 - kMargin);
  EXPECT_LE(device_mib(kUltraHd, {.preset = Preset::medium}), 3072 - kMargin);
}

TEST(MemoryNeeds, AreForACardWithRoomToSpare) {
  EXPECT_EQ(device_mib(kScan, kAllRepairs), device_mib(kScan, limited_to(kNoLimit, kAllRepairs)));
  EXPECT_LT(memory_needs(kScan, kAllRepairs).host_bytes, 16 << 20);
}

TEST(MemoryNeeds, OfAPhotographAreWithin3GibibytesWithNothingOnTheHost) {
  for (const int depth : {8, 16}) {
    EXPECT_LE(device_mib(at_depth(kPhotograph, depth), {.max_frames = 1}), 3072 - kContextMib) << depth;
    EXPECT_LT(memory_needs(at_depth(kPhotograph, depth), {.max_frames = 1}).host_bytes, 1 << 20);
  }
}

TEST(MemoryNeeds, GrowWithTheFramesUpToThoseOfALongVideo) {
  for (Options options : {Options{}, kAllRepairs, Options{.algorithm = Algorithm::nlmeans}}) {
    const int of_long_video = device_mib(kScan, options);
    int need = 0;
    for (const int frames : {1, 2, 5, 12}) {
      options.max_frames = frames;
      EXPECT_LT(std::exchange(need, device_mib(kScan, options)), device_mib(kScan, options));
    }
    EXPECT_LT(need, of_long_video);
    options.max_frames = 1000;
    EXPECT_EQ(device_mib(kScan, options), of_long_video);
  }
}

TEST(MemoryNeeds, OfUltraHdRgbCanBeCutToFit5Gibibytes) {
  constexpr VideoFormat kFloats{
      .width = 3840, .height = 2160, .color_model = ColorModel::rgb, .bit_depth = kFloatDepth};
  EXPECT_LE(device_mib(kFloats, limited_to(0)), 5120 - kContextMib);
}

TEST(MemoryNeeds, FallStepByStepWithTheLimit) {
  int need = device_mib(kScan, limited_to(kNoLimit, kAllRepairs));
  for (int step = 0; step < static_cast<int>(Saving::all); ++step) {
    EXPECT_EQ(device_mib(kScan, limited_to(need, kAllRepairs)), need);
    const int lower = device_mib(kScan, limited_to(need - 1, kAllRepairs));
    ASSERT_LT(lower, need);
    need = lower;
  }
  EXPECT_EQ(device_mib(kScan, limited_to(0, kAllRepairs)), need);
}

TEST(MemoryNeeds, OfTheCpuIgnoreTheLimit) {
  const Options on_cpu{.device = {DeviceKind::cpu}};
  EXPECT_EQ(device_mib(kScan, limited_to(0, on_cpu)), device_mib(kScan, limited_to(kNoLimit, {.frames_in_flight = 0})));
}

/// A GPU's memory and the host's, as far as a `CardBackend` shows them.
struct Card {
  std::size_t free_bytes = SIZE_MAX;
  std::size_t taken_meanwhile = 0;  ///< Of the free bytes, those that are gone by the time of an allocation.
  std::size_t pinnable_bytes = SIZE_MAX;
};

/// The CPU's backend with a card's bounds. It runs no job, and notes the latest allocation of each kind.
class CardBackend final : public WatchedBackend {
 public:
  CardBackend(const Card& card, MemoryNeeds& taken)
      : WatchedBackend(make_backend({DeviceKind::cpu}, 1), [](AnyJob) { return false; }), card_(card), taken_(taken) {}

  [[nodiscard]] std::size_t free_bytes() const override { return card_.free_bytes; }
  Buffer allocate(std::size_t bytes, Memory memory) override {
    const bool on_device = memory == Memory::device;
    if (bytes > (on_device ? card_.free_bytes - card_.taken_meanwhile : card_.pinnable_bytes)) {
      throw Error(ErrorCode::out_of_memory, std::to_string(bytes));
    }
    (on_device ? taken_.device_bytes : taken_.host_bytes) = bytes;
    return WatchedBackend::allocate(bytes, memory);
  }

 private:
  Card card_;
  MemoryNeeds& taken_;
};

class MemoryPlan : public ::testing::Test {
 protected:
  static constexpr VideoFormat kFormat{.width = 640, .height = 360, .color_model = ColorModel::rgb, .bit_depth = 16};
  static constexpr std::size_t kHeadroom = 256 << 20;  ///< On a card as small as these.

  static MemoryNeeds taken_on(const Card& card, const Options& options = {}) {
    MemoryNeeds taken;
    const Engine engine(kFormat, options, {{DeviceKind::cuda}}, std::make_unique<CardBackend>(card, taken));
    return taken;
  }

  const MemoryNeeds most_ = memory_needs(kFormat);
  const MemoryNeeds least_ = memory_needs(kFormat, limited_to(0));
  const int middle_mib_ = static_cast<int>((most_.device_bytes + least_.device_bytes) / 2 >> 20);
  const MemoryNeeds middle_ = memory_needs(kFormat, limited_to(middle_mib_));
};

TEST_F(MemoryPlan, PinsNoFramesOnACardWithRoom) {
  const MemoryNeeds taken = taken_on({most_.device_bytes + kHeadroom});
  EXPECT_EQ(taken.device_bytes, most_.device_bytes);
  EXPECT_LT(taken.host_bytes, 1 << 20);
}

TEST_F(MemoryPlan, SavesOnlyAsMuchAsLeavesTheHeadroom) {
  ASSERT_GT(middle_.device_bytes, least_.device_bytes);
  EXPECT_EQ(taken_on({middle_.device_bytes + kHeadroom}).device_bytes, middle_.device_bytes);
  EXPECT_LT(taken_on({middle_.device_bytes + kHeadroom - 1}).device_bytes, middle_.device_bytes);
}

TEST_F(MemoryPlan, HeedsTheLowerOfTheLimitAndTheCard) {
  EXPECT_EQ(taken_on({}, limited_to(middle_mib_)).device_bytes, middle_.device_bytes);
  EXPECT_EQ(taken_on({middle_.device_bytes + kHeadroom}, limited_to(kNoLimit)).device_bytes, middle_.device_bytes);
}

TEST_F(MemoryPlan, SavesAllWhereTheHeadroomCannotBeLeft) {
  EXPECT_EQ(taken_on({most_.device_bytes}).device_bytes, least_.device_bytes);
}

TEST_F(MemoryPlan, SavesMoreIfTheMemoryIsTakenMeanwhile) {
  const std::size_t free_bytes = most_.device_bytes + kHeadroom;
  EXPECT_EQ(taken_on({free_bytes, free_bytes - middle_.device_bytes}).device_bytes, middle_.device_bytes);
}

TEST_F(MemoryPlan, UsesTheHeadroomIfTheHostCannotPinEnough) {
  const MemoryNeeds taken = taken_on({.free_bytes = most_.device_bytes, .pinnable_bytes = middle_.host_bytes});
  EXPECT_EQ(taken.device_bytes, middle_.device_bytes);
}

TEST_F(MemoryPlan, FailsWithTheLeastNeedIfNothingFits) {
  try {
    taken_on({least_.device_bytes - 1});
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
    EXPECT_EQ(error.what(), std::to_string(least_.device_bytes));
  }
}

class MemoryLimit : public DeviceTest {
 protected:
  /// The engine is told that it has a GPU, so that it heeds the limit on the CPU's backend too.
  static Video denoised(const Video& input, const Options& options) {
    Engine engine(input.format(), options, {{DeviceKind::cuda}}, make_backend(device(), 1));
    Video output(input.format(), input.size());
    // The first run leaves other frames in every slot.
    for (const int first : {greater(input.size() - 3, 0), 0}) {
      engine.reset(first);
      for (int pushed = first, pulled = first; pushed < input.size(); ++pushed) {
        engine.push(input.frame(pushed));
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

TEST_P(MemoryLimit, LeavesThePictureAsItIsAtEveryStep) {
  // At this size each step saves more than the limit's unit.
  const VideoFormat format{.width = 320, .height = 200, .color_model = ColorModel::rgb, .bit_depth = kFloatDepth};
  const Options options{.preset = Preset::veryfast, .temporal_radius = 1};
  const Video input(format, 8, noisy(panning(1, 0.7, 0.3), 6));
  const Video expected = denoised(input, options);
  const int least = device_mib(format, limited_to(0, options));
  for (int need = device_mib(format, options); need > least; need = device_mib(format, limited_to(need - 1, options))) {
    EXPECT_TRUE(denoised(input, limited_to(need - 1, options)) == expected) << need;
  }
}

TEST_P(MemoryLimit, OnTheFramesLeavesThePictureAsItIs) {
  const Scene film = noisy(dusty(panning(1, 0.7, 0.3), 24), 6);
  const Scene with_repeats = [&](int frame, int component, int x, int y) {
    return film(frame - (frame % 7 == 3), component, x, y);
  };
  for (const int frames : {1, 2, 5, 13}) {
    const Video input({.width = 44, .height = 30, .color_model = ColorModel::rgb}, frames, with_repeats);
    for (Options options : {Options{}, kAllRepairs, Options{.algorithm = Algorithm::nlmeans, .guide = Guide::bilateral},
                            Options{.preset = Preset::fast, .max_delay = 3}}) {
      const Video expected = denoised(input, options);
      options.max_frames = frames;
      EXPECT_TRUE(denoised(input, options) == expected) << frames;
      EXPECT_TRUE(denoised(input, limited_to(0, options)) == expected) << frames;
    }
  }
}

TEST_P(MemoryLimit, OnTheFramesRefusesOneMoreUntilAReset) {
  const Video input({.width = 16, .height = 16}, 1);
  Denoiser denoiser(input.format(), {.preset = Preset::veryfast, .device = device(), .max_frames = 2});
  for (const int first : {0, 7}) {
    denoiser.reset(first);
    denoiser.push(input.frame(0));
    denoiser.push(input.frame(0));
    EXPECT_THROW(denoiser.push(input.frame(0)), Error);
  }
}

TEST_P(MemoryLimit, IsSetByAGpuAlone) {
  const std::size_t free_bytes = make_backend(device(), 1)->free_bytes();
  EXPECT_GT(free_bytes, 0);
  EXPECT_EQ(free_bytes == SIZE_MAX, GetParam() == DeviceKind::cpu);
}

AVD_ON_EACH_DEVICE(MemoryLimit);

}  // namespace
}  // namespace avdenoise::test
