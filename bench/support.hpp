#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "kernels/device/backend.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::bench {

inline constexpr VideoFormat k1080p8{.width = 1920, .height = 1080};
inline constexpr VideoFormat k2160p10{.width = 3840, .height = 2160, .bit_depth = 10};

/// Registers `name/cuda` and `name/cpu`, timed by the wall clock. A missing device is reported, not skipped silently.
/// Returns true, to initialise a static.
bool on_each_device(const std::string& name, const std::function<void(benchmark::State&, Device)>& body);

/// Endless 4:2:0 video in memory that suits the device: a textured pan with a fast object and rippling water, under
/// white noise of sigma 6, with a cut every three seconds. No frame repeats one within a denoiser's window.
ConstFrameView moving_frame(const VideoFormat& format, Device device, std::int64_t index);

/// Sets counters for how hard that video is: the share of groups that go to the spatial search, and how often a cut is
/// found.
void describe_clip(benchmark::State& state);

/// Times one frame in and one frame out through the public interface, and sets the `fps` counter.
void time_denoiser(benchmark::State& state, const VideoFormat& format, Options options);

/// Times each frame from its `push` to the end of its `pull`, with no delay allowed, and sets counters for percentiles.
void time_latency(benchmark::State& state, const VideoFormat& format, Options options);

/// Times frames in and out with some jobs left out once the denoiser is running. The difference is what they cost a
/// frame.
void time_without(benchmark::State& state, const VideoFormat& format, const Options& options,
                  const std::function<bool(AnyJob)>& is_left_out);

/// Successive frames filter different parts of the picture, and one alone would stay in the cache.
inline constexpr int kReplayedFrames = 6;

/// Times the jobs of one type that a running denoiser gives its backend for a frame, replayed on their own.
/// `replay` copies a job of that type into a function that runs it again, and gives nothing for the others.
using Replay = std::function<void(Backend&, Queue)>;
void time_jobs(benchmark::State& state, const VideoFormat& format, const Options& options,
               const std::function<Replay(AnyJob)>& replay, int frame_count = kReplayedFrames);

/// Registers `Stage/<name>/1080p8/<device>` for the jobs of one type, from the latest `frame_count` frames in turn.
template <class Job>
bool stage(const std::string& name, Options options = {.preset = Preset::veryfast}, int frame_count = kReplayedFrames) {
  return on_each_device("Stage/" + name + "/1080p8", [=](benchmark::State& state, Device device) mutable {
    options.device = device;
    time_jobs(
        state, k1080p8, options,
        [](AnyJob any) -> Replay {
          if (!std::holds_alternative<const Job*>(any)) return {};
          return [job = *std::get<const Job*>(any)](Backend& backend, Queue queue) { backend.run(queue, job); };
        },
        frame_count);
  });
}

}  // namespace avdenoise::bench
