#include <cstring>

#include "kernels/device/embedded_file.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// What `tools/train/record.py` wrote. They are embedded, so that the test program runs wherever it is copied.
AVD_EMBED_FILE(recorded_clip, "clip.bin");
AVD_EMBED_FILE(recorded_estimates, "estimator.bin");
AVD_EMBED_FILE(recorded_shrinkage, "shrinkage.bin");
AVD_EMBED_FILE(recorded_small_refiner, "small.bin");
AVD_EMBED_FILE(recorded_large_refiner, "large.bin");

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 48, .height = 32, .bit_depth = 16};
constexpr int kFrames = 7;

/// A recording has all its Y planes, then U, then V.
Video read_clip(std::span<const std::byte> recording) {
  Video video(kFormat, kFrames);
  if (recording.size() != sizeof(Sample) * kFrames * kFormat.width * kFormat.height * 3 / 2) {
    throw std::length_error("the recording is that of another clip");
  }
  for (int plane = 0; plane < 3; ++plane) {
    const PlaneShape shape = plane_shape(kFormat, plane);
    for_each_pixel({shape.rows, kFrames}, [&](int y, int frame) {
      const auto [data, stride] = video.frame(frame).planes[plane];
      std::memcpy(static_cast<char*>(data) + y * stride, recording.data(), shape.row_bytes);
      recording = recording.subspan(shape.row_bytes);
    });
  }
  return video;
}

class Recordings : public DeviceTest {
 protected:
  /// `other` is the recording of another method, from which the expected one must stand further than `tolerance`.
  void expect_picture(Preset preset, std::span<const std::byte> recording, std::span<const std::byte> other,
                      double tolerance) const {
    const Video expected = read_clip(recording);
    const Video output = denoise(input_, {.preset = preset, .device = device()});
    for (int plane = 0; plane < 3; ++plane) {
      EXPECT_GT(rms_error(read_clip(other), expected.scene(), plane), 1.5 * tolerance);
      EXPECT_LT(rms_error(output, expected.scene(), plane), tolerance) << "in plane " << plane;
    }
  }

  const Video input_ = read_clip(recorded_clip());
};

TEST_P(Recordings, TheEstimatorGivesWhatPyTorchDid) {
  struct Estimate {
    float noise_sigma;
    float codec_sigma;
    std::array<float, kPatchArea> spectrum;
  };
  std::array<std::array<Estimate, 3>, kFrames> expected{};
  ASSERT_EQ(recorded_estimates().size(), sizeof(expected));
  std::memcpy(&expected, recorded_estimates().data(), sizeof(expected));
  const Video output = denoise(input_, {.preset = Preset::veryfast, .device = device()});
  // Training keeps the blocks' features in half precision.
  constexpr double kTolerance = 0.01;
  for_each_pixel({3, kFrames}, [&](int plane, int frame) {
    const NoiseEstimate& found = output.infos[frame].noise[plane];
    const Estimate& recorded = expected[frame][plane];
    ASSERT_NEAR(found.sigma_8bit / recorded.noise_sigma, 1, kTolerance) << frame << ", " << plane;
    ASSERT_NEAR(found.codec_sigma_8bit / recorded.codec_sigma, 1, kTolerance) << frame << ", " << plane;
    for (int i = 0; i < kPatchArea; ++i) {
      ASSERT_NEAR(found.spectrum[i], recorded.spectrum[i], kTolerance * (recorded.spectrum[i] + 0.2)) << i;
    }
  });
}

TEST_P(Recordings, TheShrinkageGivesWhatPyTorchDid) {
  // The CPU runs this network in 16-bit integers, and a GPU in half precision. Most of the error is in a few patches,
  // where a member's small, whole-numbered weight then rounds the other way.
  expect_picture(Preset::fast, recorded_shrinkage(), recorded_clip(), GetParam() == DeviceKind::cpu ? 0.012 : 0.04);
}

TEST_P(Recordings, TheRefinersGiveWhatPyTorchDid) {
  // On the processor that made the recording, the error is under 0.001. Elsewhere NL4D's frame differs slightly, and
  // many of the 8-bit activations then round the other way.
  expect_picture(Preset::medium, recorded_small_refiner(), recorded_shrinkage(), 0.28);
  expect_picture(Preset::slow, recorded_large_refiner(), recorded_small_refiner(), 0.42);
}

AVD_ON_EACH_DEVICE(Recordings);

}  // namespace
}  // namespace avdenoise::test
