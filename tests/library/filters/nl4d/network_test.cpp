#include <cstring>

#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

// What the training code wrote: a noisy clip and its filtered form, each as all its Y planes, then U, then V.
asm(".pushsection .rodata\n"
    "avdenoise_recording:\n"
    ".incbin \"" AVDENOISE_RECORDING
    "\", 0, 82944\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char avdenoise_recording[];

namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 48, .height = 32, .bit_depth = 16};
constexpr int kFrames = 9;

Video read_clip(const char*& recording) {
  Video video(kFormat, kFrames);
  for (int plane = 0; plane < 3; ++plane) {
    const PlaneShape shape = plane_shape(kFormat, plane);
    for_each_pixel({shape.rows, kFrames}, [&](int y, int frame) {
      const auto [data, stride] = video.frame(frame).planes[plane];
      std::memcpy(static_cast<char*>(data) + y * stride, recording, shape.row_bytes);
      recording += shape.row_bytes;
    });
  }
  return video;
}

class LearnedShrinkage : public DeviceTest {};

TEST_P(LearnedShrinkage, GivesWhatTheTrainingCodeRecorded) {
  const char* recording = avdenoise_recording;
  const Video input = read_clip(recording);
  const Video expected = read_clip(recording);
  // The noisy clip is in whole levels. It goes in as 8 bits, since the network sees deeper video magnified.
  const Video shallow({.width = kFormat.width, .height = kFormat.height}, kFrames, input.scene());
  const Video output = denoise(shallow, {.preset = Preset::fast, .output_bit_depth = 16, .device = device()});
  for (int plane = 0; plane < 3; ++plane) {
    EXPECT_GT(rms_error(input, expected.scene(), plane), 1) << "the recording shows no filtering";
    EXPECT_LT(rms_error(output, expected.scene(), plane), GetParam() == DeviceKind::cpu ? 0.005 : 0.02);
  }
}

AVD_ON_EACH_DEVICE(LearnedShrinkage);

}  // namespace
}  // namespace avdenoise::test
