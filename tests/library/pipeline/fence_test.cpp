#include <gtest/gtest.h>

#include "src/library/frame/format.hpp"
#include "src/library/options/presets.hpp"
#include "src/library/pipeline/engine.hpp"
#include "src/library/pipeline/resample_engine.hpp"
#include "src/library/pipeline/windowed_engine.hpp"
#include "tests/support/damage.hpp"
#include "tests/support/deferring_backend.hpp"
#include "tests/support/methods.hpp"
#include "tests/support/video.hpp"

// The CPU's backend does each job at once, so it cannot show that a fence is missing. These tests can.
namespace avdenoise::test {
namespace {

constexpr VideoFormat kFormat{.width = 32, .height = 24, .bit_depth = 16};
/// With settings for each frame, a clip this long is idle but for its ends.
constexpr int kFramesWithIdleOnes = 100;
/// The engines take frames on a caller's queue only from a GPU, which is what the deferring backend stands for.
const DeviceInfo kGpu{{DeviceKind::cuda}};

/// The number of the picture that a frame shows. Every sixteenth picture starts a scene.
using Timing = int (*)(int frame);

int with_a_few_holds(int frame) { return frame >= 20 && frame < 26 ? 20 : frame - (frame % 13 == 5); }

/// These holds stretch windows to their full reach, in the middle of a scene and at its end.
int with_irregular_holds(int frame) {
  constexpr std::string_view kLengths =
      "1124111411111111"
      "3333333333333333"
      "2217134441216112";
  int picture = 0;
  while ((frame -= kLengths[picture % kLengths.size()] - '0') >= 0) ++picture;
  return picture;
}

/// A dusty, flickering pan with cuts, holds, and noise whose level changes with every picture, so that no stale result
/// can pass for the right one.
Video eventful_video(const VideoFormat& format, int frames, double sigma, Timing timing = with_a_few_holds) {
  const Scene pan = [](int time, int component, int x, int y) {
    return texture(time / 16 * 3 + component, x + 0.7 * time, y + 0.3 * time);
  };
  const Scene film = dusty(exposed(pan, [](int time, int) { return 1 + flicker_at(time); }), 24);
  return {format, frames, [=](int frame, int component, int x, int y) {
            const int time = timing(frame);
            const double level = film(time, component, x, y);
            return level + sigma * (1 + 0.02 * time) * gaussian_at(1, time, component, x, y);
          }};
}

/// The one frame through which a caller passes all its pictures, so that it is overwritten as soon as that is allowed:
/// by the host at once, or on the caller's own queue.
class CallersFrame {
 public:
  CallersFrame(DeferringBackend& backend, const VideoFormat& format, bool on_device)
      : backend_(backend), memory_(format, 1), view_(memory_.frame(0)) {
    if (on_device) view_.location = {true, backend.make_callers_queue().handle};
  }

  [[nodiscard]] const FrameView& view() const { return view_; }
  const FrameView& filled_from(const ConstFrameView& from) {
    copy(view_, from);
    return view_;
  }
  void save_to(const FrameView& to) { copy(to, view_); }
  void finish() const {
    if (view_.location.on_device) DeferringBackend::finish({view_.location.stream});
  }

 private:
  void copy(const FrameView& to, const ConstFrameView& from) {
    copy_frame(view_.location.on_device ? backend_ : *host_, {view_.location.stream}, memory_.format(), to, from);
  }

  DeferringBackend& backend_;
  std::unique_ptr<Backend> host_ = make_backend({DeviceKind::cpu}, 1);
  Video memory_;
  FrameView view_;
};

/// Which of the caller's frames are on the device, each with a queue of its own.
struct Places {
  bool input = false;
  bool output = false;
  bool reference = false;  ///< And the mask.
};

/// Calls `check(schedule)`, which returns the number of queues, for every schedule that can differ. The eager ones
/// between them reverse every pair of jobs that the fences leave unordered, so the rest are tried only if
/// `is_thorough`.
template <class Check>
void for_each_schedule(bool is_thorough, Check check) {
  const auto traced = [&](Schedule schedule) {
    SCOPED_TRACE(schedule.name());
    return ::testing::Test::HasFailure() ? 0 : check(schedule);
  };
  const int queue_count = traced({Schedule::Kind::lazy});
  for (int number = 0; number < queue_count; ++number) {
    traced({Schedule::Kind::eager, number});
    if (!is_thorough) continue;
    traced({Schedule::Kind::starving, number});
    traced({Schedule::Kind::random, number});
  }
}

bool same_infos(const std::vector<FrameInfo>& first, const std::vector<FrameInfo>& second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(), [](const auto& a, const auto& b) {
    return a.index == b.index && a.starts_scene == b.starts_scene && a.is_repeat == b.is_repeat &&
           a.repaired_share == b.repaired_share && a.noise[0].sigma_8bit == b.noise[0].sigma_8bit &&
           a.noise[2].spectrum == b.noise[2].spectrum;
  });
}

std::unique_ptr<Pipeline> make_engine(const VideoFormat& format, const Options& options, const DeviceInfo& device,
                                      std::unique_ptr<Backend> backend) {
  if (options.max_reach) return std::make_unique<WindowedEngine>(format, options, device, std::move(backend));
  return std::make_unique<Engine>(format, options, device, std::move(backend));
}

/// Denoises one clip on the plain backend, and compares deferred runs with that.
class Trial {
 public:
  explicit Trial(const Options& options, Places places = {}, const VideoFormat& format = kFormat, int least_frames = 0,
                 Timing timing = with_a_few_holds)
      : options_(options),
        places_(places),
        plain_(make_engine(format, options, {{DeviceKind::cpu}}, make_backend({DeviceKind::cpu}, 1))),
        // Unless it is capped, this is long enough for slots to be used again while frames are still being pushed.
        input_(eventful_video(
            format,
            options.max_frames.value_or(greater(plain_->delay() + (plain_->reach() > 0 ? 12 : 4), least_frames)), 6,
            timing)),
        reference_(eventful_video(format, has_reference() ? input_.size() : 0, 2, timing)),
        masks_(mask_format_for(format), 3, panning(7, 5, 0)),
        expected_(plain_->output_format(), input_.size()) {
    for (int i = 0; i < input_.size(); ++i) {
      plain_->push(input_.frame(i), extras_of(i));
      if (i + 1 == input_.size()) plain_->flush();
      while (plain_->ready()) expected_.infos.push_back(*plain_->pull(expected_.frame(expected_.infos.size())));
    }
  }

  void check(bool is_thorough = false) const {
    for_each_schedule(is_thorough, [&](Schedule schedule) { return run(schedule, is_thorough); });
  }
  [[nodiscard]] const Video& expected() const { return expected_; }

 private:
  [[nodiscard]] bool has_reference() const { return options_.guide == Guide::reference; }

  [[nodiscard]] FrameExtras extras_of(int frame) const {
    FrameExtras extras;
    if (has_reference()) extras.reference = reference_.frame(frame);
    if (options_.mask) extras.mask = masks_.frame(frame % masks_.size());
    if (options_.frame_settings && frame % 32 > 4) extras.settings = {0, 0};
    if (options_.frame_settings && input_.size() == kFramesWithIdleOnes && frame > 2)
      extras.idle_until = kFramesWithIdleOnes - 4;
    return extras;
  }

  [[nodiscard]] int run(Schedule schedule, bool abandons_work) const {
    auto owned = std::make_unique<DeferringBackend>(schedule);
    DeferringBackend& backend = *owned;
    CallersFrame input(backend, input_.format(), places_.input);
    CallersFrame reference(backend, input_.format(), places_.reference);
    CallersFrame mask(backend, masks_.format(), options_.mask && places_.reference);
    CallersFrame output(backend, expected_.format(), places_.output);
    Video result(expected_.format(), expected_.size());
    const std::unique_ptr<Pipeline> pipeline = make_engine(input_.format(), options_, kGpu, std::move(owned));
    Pipeline& engine = *pipeline;
    const auto push = [&](int i) {
      FrameExtras extras = extras_of(i);
      if (extras.reference) extras.reference = reference.filled_from(*extras.reference);
      if (extras.mask) extras.mask = mask.filled_from(*extras.mask);
      engine.push(input.filled_from(input_.frame(i)), extras);
    };
    const auto start_other_work = [&] {
      engine.reset(3);
      for (int i = input_.size() - 1; !engine.ready(); --i) push(i);
    };

    if (abandons_work) {
      start_other_work();
      const auto is_old_work_done = backend.checkpoint();
      engine.reset(0);
      EXPECT_TRUE(is_old_work_done()) << "the stages were reset under work that had not finished";
    }
    for (int i = 0; i < input_.size(); ++i) {
      push(i);
      if (i + 1 == input_.size()) engine.flush();
      while (const std::optional<FrameInfo> info = engine.pull(output.view())) {
        output.save_to(result.frame(static_cast<int>(info->index)));
        result.infos.push_back(*info);
      }
    }
    if (abandons_work) start_other_work();  // The engine is destroyed in the midst of it.
    output.finish();
    EXPECT_TRUE(result == expected_);
    EXPECT_TRUE(same_infos(result.infos, expected_.infos));
    return backend.queue_count();
  }

  Options options_;
  Places places_;
  std::unique_ptr<Pipeline> plain_;
  Video input_;
  Video reference_;
  Video masks_;
  Video expected_;
};

/// A short window keeps the clips short, and has the same fences.
Options quick(Options options = kMethods.front().options()) {
  if (options.algorithm == Algorithm::nl4d || temporal_radius_for(options) > 0) options.temporal_radius = 1;
  return options;
}

class FencesOfMethod : public ::testing::TestWithParam<Method> {};

TEST_P(FencesOfMethod, KeepTheResult) { Trial(quick(GetParam().options())).check(); }

TEST_P(FencesOfMethod, KeepTheResultOfFramesTreatedAlone) {
  Options options = GetParam().options();
  options.temporal_radius = 0;
  options.frames_in_flight = 2;
  Trial(options).check();
}

INSTANTIATE_TEST_SUITE_P(, FencesOfMethod, ::testing::ValuesIn(kMethods), ::testing::PrintToStringParamName());

TEST(Fences, KeepTheResultThroughCutsRepeatsAndResets) {
  const Trial trial(quick(), {}, kFormat, 60);
  const std::vector<FrameInfo>& infos = trial.expected().infos;
  ASSERT_TRUE(infos.at(5).is_repeat && infos.at(16).starts_scene && infos.at(25).is_repeat);
  trial.check(true);
}

TEST(Fences, KeepTheResultAtTheDefaultRadius) { Trial(kMethods.front().options()).check(); }

TEST(Fences, KeepTheResultOfIrregularHoldsInTheShortestRings) {
  for (Options options : {Options{.preset = Preset::veryfast}, Options{.temporal_radius = 1},
                          Options{.preset = Preset::veryfast, .temporal_radius = 2, .dirt = 1, .scratches = 1}}) {
    // Each frame in flight makes the rings one longer.
    options.frames_in_flight = 8;
    const Trial roomy(options, {}, kFormat, 120, with_irregular_holds);
    ASSERT_GT(std::ranges::count_if(roomy.expected().infos, &FrameInfo::is_repeat), 60);
    options.frames_in_flight = 0;
    const Trial tight(options, {}, kFormat, 120, with_irregular_holds);
    EXPECT_TRUE(tight.expected() == roomy.expected());
    if (!options.temporal_radius) tight.check();
  }
}

TEST(Fences, KeepTheResultWithEveryRingOnTheHost) {
  // Only the deferred runs stand for a GPU, so the plain one saves nothing.
  Trial({.preset = Preset::veryfast, .temporal_radius = 2, .gpu_memory_mib = 0}, {}, kFormat, 60, with_irregular_holds)
      .check();
  Trial({.temporal_radius = 1, .dirt = 1, .scratches = 1, .deflicker = 1, .gpu_memory_mib = 0}).check();
}

TEST(Fences, KeepTheResultWithRingsForAShortClip) {
  for (const int frames : {1, 2, 7}) {
    Trial({.temporal_radius = 2, .max_frames = frames}, {.input = true, .output = true}).check();
  }
}

TEST(Fences, KeepTheResultWithEveryGuide) {
  for (const Algorithm algorithm : {Algorithm::nl4d, Algorithm::nlmeans}) {
    for (const Guide guide : {Guide::bilateral, Guide::reference}) {
      Options options = quick();
      options.algorithm = algorithm;
      options.guide = guide;
      Trial(options).check();
    }
  }
}

TEST(Fences, KeepTheResultOfRepairs) {
  Options options = quick();
  options.dirt = options.scratches = options.deflicker = 1;
  options.hot_pixels = true;
  Trial(options).check();
  options.max_delay = 0;
  options.mark_repairs = true;
  Trial(options, {}, kFormat, 40).check();
  options = quick();
  options.hot_pixels = true;
  Trial(options, {}, kFormat, 40).check();
}

TEST(Fences, KeepTheResultOfLiveVideo) {
  for (const int delay : {0, 2}) Trial({.temporal_radius = 1, .max_delay = delay}, {}, kFormat, 20).check();
}

TEST(Fences, KeepTheResultOfInterlacedVideo) {
  VideoFormat format = kFormat;
  format.field_order = FieldOrder::top_first;
  Trial(quick(), {}, format).check();
}

TEST(Fences, KeepTheResultWithMasksAndWithFramesLeftAlone) {
  const Options options{.mask = true, .frame_settings = true, .temporal_radius = 1};
  Trial(options, {}, kFormat, 50).check();
  Trial(options, {.input = true}).check();
}

TEST(Fences, KeepTheResultAfterIdleFramesThatWereNotAnalysed) {
  Trial({.preset = Preset::veryfast, .frame_settings = true, .temporal_radius = 1}, {}, kFormat, kFramesWithIdleOnes)
      .check();
}

TEST(Fences, KeepTheResultOfFloatsBeyondWhiteAndOfHalves) {
  VideoFormat format{.width = 32, .height = 24, .bit_depth = kFloatDepth};
  Trial({.temporal_radius = 1}, {}, format).check();
  Options repairs{.preset = Preset::veryfast, .mask = true, .temporal_radius = 1, .dirt = 1, .deflicker = 1};
  Trial(repairs, {}, format).check();
  repairs.max_delay = 2;
  Trial(repairs, {}, format, 20).check();
  format.half_floats = true;
  Trial({.preset = Preset::veryfast, .temporal_radius = 1, .guide = Guide::reference, .resize = Resize{20, 30}}, {},
        format)
      .check();
}

TEST(Fences, KeepTheResultWithACappedReach) {
  const Options options{.preset = Preset::veryfast, .mask = true, .temporal_radius = 1, .max_reach = 2};
  Trial(options).check();
  Trial(options, {true, true, true}).check(true);
}

TEST(Fences, KeepTheResultOfAResize) {
  Options options = quick();
  options.resize = Resize{20, 30};
  Trial(options).check();
}

TEST(Fences, KeepTheResultWithNoFramesInFlightOrWithMany) {
  for (const int frames_in_flight : {0, 8}) {
    Options options = quick();
    options.frames_in_flight = frames_in_flight;
    Trial(options).check();
  }
}

TEST(Fences, KeepTheNoiseReportWhereNothingIsFiltered) {
  Options options = quick();
  options.luma_strength = options.chroma_strength = 0;
  Trial(options).check();
}

TEST(Fences, KeepTheResultOfFramesOnTheCallersQueues) {
  Trial(quick(), {.input = true, .output = true}).check();
  Options options = quick();
  options.temporal_radius = 0;
  options.guide = Guide::reference;
  for (const int frames_in_flight : {0, 2}) {
    options.frames_in_flight = frames_in_flight;
    for (int places = 1; places < 8; ++places) {
      SCOPED_TRACE(places);
      Trial(options, {(places & 1) != 0, (places & 2) != 0, (places & 4) != 0}).check(places == 7);
    }
  }
}

TEST(Fences, KeepTheResamplersResultWhereverItsFramesAre) {
  constexpr VideoFormat kResized{.width = 20, .height = 30};
  const Video input = eventful_video(kFormat, 3, 6);
  const Video expected(kResized, input.size());
  Resampler plain(kFormat, kResized, {.device = {DeviceKind::cpu}});
  for (int i = 0; i < input.size(); ++i) plain.resample(input.frame(i), expected.frame(i));

  for (const Places places : {Places{false, false}, {false, true}, {true, false}, {true, true}}) {
    for_each_schedule(true, [&](Schedule schedule) {
      auto owned = std::make_unique<DeferringBackend>(schedule);
      DeferringBackend& backend = *owned;
      CallersFrame from(backend, kFormat, places.input);
      CallersFrame to(backend, kResized, places.output);
      const Video result(kResized, input.size());
      ResampleEngine engine(kFormat, kResized, {}, kGpu, std::move(owned));
      for (int i = 0; i < input.size(); ++i) {
        engine.resample(from.filled_from(input.frame(i)), to.view());
        to.save_to(result.frame(i));
      }
      to.finish();
      EXPECT_TRUE(result == expected) << "on the device: input " << places.input << ", output " << places.output;
      return backend.queue_count();
    });
  }
}

}  // namespace
}  // namespace avdenoise::test
