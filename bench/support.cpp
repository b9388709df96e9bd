#include "bench/support.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "bench/search_rate.hpp"
#include "kernels/device/watched_backend.hpp"
#include "src/library/pipeline/engine.hpp"

namespace avdenoise::bench {
namespace {

/// A shot plays forwards and backwards. The frames on the way back have noise of their own.
constexpr int kLoopFrames = 24;
constexpr int kShotFrames = 3 * kLoopFrames;

/// The loop of the first shot, and then its negative, which is the second.
std::vector<test::Video> render_loops(const VideoFormat& format, Device device) {
  const test::Scene ground = test::panning(1, 2.3, 0.6);
  const test::Scene object = test::panning(2, -17.4, 7.1);
  const auto scene = [&](int frame, int component, int x, int y) {
    const int time = std::min(frame, kLoopFrames - frame);
    const double scale = component == 0 ? 1 : 2;
    const double distance =
        std::hypot(scale * x - 17.4 * time - format.width / 2.0, scale * y + 7.1 * time - format.height / 3.0);
    const double level = (distance < format.height / 4.0 ? object : ground)(time, component, x, y);
    // No one vector follows both the ground and its ripples.
    const bool is_water = component == 0 && y > format.height / 2;
    const double ripple = is_water ? 14 * std::sin(x / 4.0 + 3 * std::sin(y / 5.0 + time) + 1.3 * time) : 0;
    return level + ripple + 6 * test::gaussian_at(1, frame, component, x, y);
  };
  std::vector<test::Video> frames;
  for (int i = 0; i < 2 * kLoopFrames; ++i) frames.emplace_back(format, 0);
  std::vector<std::jthread> threads;
  for (int i = 0; i < kLoopFrames; ++i) {
    threads.emplace_back([&, i] {
      frames[i] =
          test::Video(format, 1, [&](int, int component, int x, int y) { return scene(i, component, x, y); }, device);
      const auto negative = [&](int, int component, int x, int y) { return 255 - frames[i].at(0, component, x, y); };
      frames[kLoopFrames + i] = test::Video(format, 1, negative, device);
    });
  }
  threads.clear();
  return frames;
}

double free_mib(Device device) { return static_cast<double>(make_backend(device, 1)->free_bytes()) / (1 << 20); }

/// The frames that go in, and the one that they come out in.
class Feeder {
 public:
  Feeder(const VideoFormat& format, const VideoFormat& output_format, Device device)
      : format_(format), device_(device), output_(output_format, device) {}

  ConstFrameView next_input() { return moving_frame(format_, device_, index_++); }
  FrameView output() { return output_.view(); }
  void step(Engine& engine) {
    engine.push(next_input());
    engine.pull(output());
  }

 private:
  VideoFormat format_;
  Device device_;
  HostFrame output_;
  std::int64_t index_ = 0;
};

}  // namespace

bool on_each_device(const std::string& name, const std::function<void(benchmark::State&, Device)>& body) {
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::cpu}) {
    const auto guarded = [=](benchmark::State& state) {
      try {
        body(state, select_device({kind}).device);
      } catch (const Error& error) {
        state.SkipWithError(error.what());
      }
    };
    benchmark::RegisterBenchmark((name + (kind == DeviceKind::cuda ? "/cuda" : "/cpu")).c_str(), guarded)
        ->Unit(benchmark::kMicrosecond)
        ->UseRealTime();
  }
  return true;
}

ConstFrameView moving_frame(const VideoFormat& format, Device device, std::int64_t index) {
  // It is never freed, since CUDA may be gone by the time statics are destroyed.
  static auto& loops = *new std::map<std::tuple<int, int, DeviceKind>, std::vector<test::Video>>;
  std::vector<test::Video>& frames = loops[{format.width, format.bit_depth, device.kind}];
  if (frames.empty()) frames = render_loops(format, device);
  return frames[index / kShotFrames % 2 * kLoopFrames + index % kLoopFrames].frame(0);
}

void time_denoiser(benchmark::State& state, const VideoFormat& format, Options options) {
  options.frames_in_flight = options.frames_in_flight.value_or(2);
  const double before = free_mib(options.device);
  Denoiser denoiser(format, options);
  Feeder feeder(format, denoiser.output_format(), options.device);
  const auto step = [&] {
    denoiser.push(feeder.next_input());
    denoiser.pull(feeder.output());
  };
  for (int i = 0; i < denoiser.delay() + 4; ++i) step();
  for ([[maybe_unused]] auto iteration : state) step();
  if (options.device.kind == DeviceKind::cuda) state.counters["gpu_MiB"] = before - free_mib(options.device);
  state.counters["fps"] = benchmark::Counter(static_cast<double>(state.iterations()), benchmark::Counter::kIsRate);
}

void describe_clip(benchmark::State& state) {
  const Device cpu{DeviceKind::cpu};
  double groups = 0;
  double searches = 0;
  double cuts = 0;
  const auto observe = [&](AnyJob any) {
    if (const auto* const* grouping = std::get_if<const GroupingJob*>(&any)) {
      for (const GroupJob& job : (*grouping)->sets) {
        for (int index = 0; index < job.grid.count(); index += 17, ++groups) searches += is_searched(job, index);
      }
      return false;
    }
    return !std::holds_alternative<const FilterJob*>(any);
  };
  Engine engine(k1080p8, {.preset = Preset::veryfast}, {cpu},
                std::make_unique<WatchedBackend>(make_backend(cpu, 0), observe));
  Feeder feeder(k1080p8, k1080p8, cpu);
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < kShotFrames + engine.delay() + 1; ++i) {
      engine.push(feeder.next_input());
      if (const auto info = engine.pull(feeder.output())) cuts += info->index > 0 && info->starts_scene;
    }
  }
  state.counters["search_rate"] = searches / groups;
  state.counters["frames_a_cut"] = static_cast<double>(state.iterations() * kShotFrames) / cuts;
}

void time_latency(benchmark::State& state, const VideoFormat& format, Options options) {
  options.max_delay = 0;
  Engine engine(format, options, {options.device}, make_backend(options.device, options.threads));
  Feeder feeder(format, engine.output_format(), options.device);
  for (int i = 0; i < kLoopFrames; ++i) feeder.step(engine);
  std::vector<double> milliseconds;
  for ([[maybe_unused]] auto iteration : state) {
    const auto start = std::chrono::steady_clock::now();
    feeder.step(engine);
    milliseconds.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(milliseconds);
  state.counters["median_ms"] = milliseconds[milliseconds.size() / 2];
  state.counters["p99_ms"] = milliseconds[milliseconds.size() * 99 / 100];
}

void time_without(benchmark::State& state, const VideoFormat& format, const Options& options,
                  const std::function<bool(AnyJob)>& is_left_out) {
  bool is_timing = false;
  Engine engine(format, options, {options.device},
                std::make_unique<WatchedBackend>(make_backend(options.device, options.threads),
                                                 [&](AnyJob job) { return !is_timing || !is_left_out(job); }));
  Feeder feeder(format, engine.output_format(), options.device);
  // Every slot of every ring then holds a real result.
  for (int i = 0; i < 2 * (engine.delay() + engine.reach()); ++i) feeder.step(engine);
  is_timing = true;
  for ([[maybe_unused]] auto iteration : state) feeder.step(engine);
}

void time_jobs(benchmark::State& state, const VideoFormat& format, const Options& options,
               const std::function<Replay(AnyJob)>& replay, int frame_count) {
  Ring<std::vector<Replay>> frames(frame_count);
  int frame = 0;
  std::unique_ptr<Backend> owned = make_backend(options.device, options.threads);
  Backend& backend = *owned;
  Engine engine(format, options, {options.device}, std::make_unique<WatchedBackend>(std::move(owned), [&](AnyJob job) {
                  if (Replay again = replay(job)) frames[frame].push_back(std::move(again));
                  return true;
                }));
  Feeder feeder(format, engine.output_format(), options.device);
  for (; frame < engine.delay() + 12; ++frame) {
    frames[frame].clear();
    feeder.step(engine);
  }
  backend.drain();

  const Queue queue = backend.make_queue(false);
  benchmark::IterationCount left = state.max_iterations;
  for ([[maybe_unused]] auto iteration : state) {
    for (const Replay& job : frames[frame++]) job(backend, queue);
    if (--left == 0) backend.drain();
  }
}

}  // namespace avdenoise::bench
