// The conditions in the table are checked against the filters: an option is called idle where it changes no picture,
// and nowhere else.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "avdenoise/named_options.hpp"
#include "src/text/values.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

/// `settings` are NAME=VALUE, with spaces between.
GivenOptions given_by(const std::string& settings) {
  GivenOptions given;
  std::istringstream words(settings);
  for (std::string word; words >> word;) {
    const auto [name, value] = split(word, "=", "NAME=VALUE");
    given.set(name, value);
  }
  return given;
}

Video denoised(const Video& input, Options options) {
  options.device = {DeviceKind::cpu};
  options.threads = 1;
  return denoise(input, options);
}

/// Each differs from the default.
constexpr std::array kChanges{"strength=3",
                              "luma_strength=3",
                              "chroma_strength=3",
                              "preset=slow",
                              "sigma=40",
                              "chroma_sigma=40",
                              "temporal_radius=2",
                              "spatial_radius=1",
                              "prefilter=bilateral",
                              "motion_block_size=8",
                              "motion_confidence_threshold=0.1",
                              "nlmeans_patch_radius=6",
                              "nlmeans_search_radius=4",
                              "bilateral_spatial_sigma=4",
                              "bilateral_range_sigma=200"};

void expect_warnings_match_pictures(const std::string& context, ColorModel model = ColorModel::yuv) {
  // The two halves move apart, so that the options of motion matter.
  const Scene scene = [left = panning(1, 3, 1), right = panning(2, -2, 2)](int frame, int component, int x, int y) {
    return (x * (component == 0 ? 1 : 2) < 28 ? left : right)(frame, component, x, y);
  };
  const Video input({48, 32, model}, 4, noisy(scene, 8));
  const Video before = denoised(input, given_by(context).options());
  for (const std::string change : kChanges) {
    if (context.find(change) != std::string::npos) continue;
    const GivenOptions given = given_by(context + " " + change);
    Options options;
    try {
      options = given.options();
    } catch (const Error&) {
      continue;
    }
    const std::string name = split(change, "=", "NAME=VALUE").first;
    const bool is_called_idle = std::ranges::any_of(given.warnings(options, input.format()),
                                                    [&](const std::string& text) { return text.starts_with(name); });
    EXPECT_EQ(is_called_idle, denoised(input, options) == before) << change << " with " << context;
  }
}

TEST(IdleOptions, WithNl4d) {
  for (const std::string context : {"", "temporal_radius=0", "strength=0", "chroma_strength=0", "luma_strength=0",
                                    "luma_strength=1 chroma_strength=1", "luma_strength=0 chroma_sigma=8",
                                    "luma_strength=0 chroma_sigma=8 prefilter=bilateral sigma=3"}) {
    expect_warnings_match_pictures("preset=fast temporal_radius=1 " + context);
  }
}

/// The refiner reads every plane's noise, also where it leaves that plane alone.
TEST(IdleOptions, WithTheDefaultPreset) {
  for (const std::string context : {"chroma_strength=0", "luma_strength=0 chroma_sigma=8"}) {
    expect_warnings_match_pictures("temporal_radius=1 " + context);
  }
}

TEST(IdleOptions, WithNlMeans) {
  for (const std::string context : {"preset=fast", "preset=fast temporal_radius=1", "strength=0",
                                    "temporal_radius=1 nlmeans_patch_radius=2 nlmeans_search_radius=1"}) {
    expect_warnings_match_pictures("algorithm=nlmeans " + context);
  }
}

TEST(IdleOptions, WithTheBilateralFilter) {
  for (const std::string context : {"", "strength=0", "bilateral_range_sigma=9"}) {
    expect_warnings_match_pictures("algorithm=bilateral " + context);
  }
}

TEST(IdleOptions, OnGrayVideo) {
  for (const std::string context : {"", "luma_strength=0", "luma_strength=1"}) {
    expect_warnings_match_pictures("algorithm=bilateral " + context, ColorModel::gray);
  }
}

TEST(IdleOptions, ThatChangeNoSample) {
  const auto warnings = [](const std::string& settings) {
    const GivenOptions given = given_by(settings);
    return given.warnings(given.options(), {48, 32});
  };
  using Texts = std::vector<std::string>;
  EXPECT_EQ(warnings("threads=2 device=cuda"), Texts{"threads has no effect on a GPU"});
  EXPECT_EQ(warnings("gpu_memory=900 device=cpu"), Texts{"gpu_memory has no effect on the CPU"});
  EXPECT_EQ(warnings("frames_in_flight=4 device=cpu"), Texts{"frames_in_flight has no effect on the CPU"});
  EXPECT_EQ(warnings("max_delay=0 frames_in_flight=4"),
            Texts{"frames_in_flight has no effect when no delay is allowed"});
  EXPECT_EQ(warnings("strength=0 dither=1"), Texts{"dither has no effect when no sample changes"});
  EXPECT_EQ(warnings("strength=0 dither=1 resize=24x16"), Texts{});
  EXPECT_EQ(warnings("threads=2 resize=48x30 resize_filter=nearest"), Texts{});
  EXPECT_EQ(warnings("resize=48x32 resize_filter=nearest"),
            Texts{"resize_filter has no effect when the video already has that size"});
}

TEST(IdleOptions, OfSomethingNotChosenAreRefused) {
  for (const char* settings :
       {"nlmeans_patch_radius=2", "algorithm=nlmeans spatial_radius=2", "algorithm=bilateral preset=fast",
        "algorithm=bilateral reference=1", "bilateral_range_sigma=9", "temporal_radius=0 motion_block_size=8",
        "reference=1 prefilter=none", "resize_filter=nearest"}) {
    EXPECT_THROW(static_cast<void>(given_by(settings).options()), Error) << settings;
  }
}

}  // namespace
}  // namespace avdenoise::test
