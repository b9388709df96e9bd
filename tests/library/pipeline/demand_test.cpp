#include <gtest/gtest.h>

#include "avdenoise/error.hpp"
#include "kernels/device/watched_backend.hpp"
#include "src/library/pipeline/engine.hpp"
#include "tests/support/video.hpp"

// Work that no wanted output needs is left out.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 32, .height = 24};
constexpr int kFrames = 100;

struct Work {
  int refined_frames = 0;
  int grouped_frames = 0;
  int outputs = 0;
};

Work work_for(FrameSpan wanted, FrameSpan denoised) {
  Work work;
  const Device cpu{DeviceKind::cpu};
  Engine engine(kFormat, {.frame_settings = true}, {cpu},
                std::make_unique<WatchedBackend>(make_backend(cpu, 1), [&](AnyJob job) {
                  work.refined_frames += std::holds_alternative<const FlowJob*>(job);
                  work.grouped_frames += std::holds_alternative<const GroupingJob*>(job);
                  return true;
                }));
  const Video input(kFormat, kFrames, noisy(panning(1, 1, 0), 8));
  const Video output(kFormat, 1);
  engine.reset(0, wanted);
  for (int frame = 0; frame < kFrames; ++frame) {
    engine.push(input.frame(frame), {.settings = denoised.contains(frame) ? FrameSettings{} : FrameSettings{0, 0}});
    if (frame + 1 == kFrames) engine.flush();
    while (engine.pull(output.frame(0))) ++work.outputs;
  }
  return work;
}

TEST(Demand, OneWantedOutputIsRefinedOnceFromTheGroupsNearIt) {
  const Work work = work_for({50, 51}, {});
  EXPECT_EQ(work.outputs, 1);
  EXPECT_EQ(work.refined_frames, 1);
  EXPECT_LE(work.grouped_frames, 24);
}

TEST(Demand, FramesAtStrengthZeroAreNotFiltered) {
  const Work work = work_for({}, {50, 51});
  EXPECT_EQ(work.outputs, kFrames);
  EXPECT_EQ(work.refined_frames, 1);
  EXPECT_LE(work.grouped_frames, 24);
}

TEST(Demand, ALongRunOfIdleFramesIsHardlyAnalysedAndChangesNoOutput) {
  constexpr FrameSpan kIdle{4, 156};
  const Video input(kFormat, 160, noisy(panning(1, 1, 0), 8));
  const Device cpu{DeviceKind::cpu};
  for (const Options& options :
       {Options{.frame_settings = true}, {.preset = Preset::veryfast, .frame_settings = true, .dirt = 1}}) {
    int measured = 0;
    const auto run = [&](const FrameExtras& in_zone) {
      Engine engine(kFormat, options, {cpu}, std::make_unique<WatchedBackend>(make_backend(cpu, 1), [&](AnyJob job) {
                      measured += std::holds_alternative<const NoiseMeasureJob*>(job);
                      return true;
                    }));
      Video output(kFormat, input.size());
      for (int frame = 0; frame < input.size(); ++frame) {
        engine.push(input.frame(frame), kIdle.contains(frame) ? in_zone : FrameExtras{});
        if (frame + 1 == input.size()) engine.flush();
        while (engine.ready())
          output.infos.push_back(*engine.pull(output.frame(static_cast<int>(output.infos.size()))));
      }
      return output;
    };
    const Video expected = run({.settings = {0, 0}});
    measured = 0;
    const Video output = run({.idle_until = kIdle.end});
    const int unread = static_cast<int>(kIdle.end - kIdle.first) - 2 * Engine::reach_with(kFormat, options);
    EXPECT_LE(measured, input.size() - unread * 3 / 4);
    for (int frame = 0; frame < input.size(); ++frame) {
      EXPECT_TRUE(output.same_frame(frame, expected, frame)) << frame;
      EXPECT_EQ(output.infos[frame].noise[0].sigma_8bit,
                kIdle.contains(frame) ? 0 : expected.infos[frame].noise[0].sigma_8bit);
    }
  }
}

TEST(Demand, IdleFramesNeedTheOptionAndCannotBeTakenBack) {
  const Video input(kFormat, 1);
  const Device cpu{DeviceKind::cpu};
  EXPECT_THROW(Denoiser(kFormat, {.device = cpu}).push(input.frame(0), {.idle_until = 2}), Error);
  Denoiser denoiser(kFormat, {.frame_settings = true, .device = cpu});
  denoiser.push(input.frame(0), {.idle_until = 2});
  EXPECT_THROW(denoiser.push(input.frame(0)), Error);
  denoiser.push(input.frame(0), {.idle_until = 2});
  denoiser.push(input.frame(0));
}

}  // namespace
}  // namespace avdenoise::test
