// How the CPU backend scales, beside two measures of how far the machine lets anything scale.

#include <thread>

#include "bench/support.hpp"

namespace avdenoise::bench {
namespace {

constexpr Device kCpu{DeviceKind::cpu};
const int kProcessors = static_cast<int>(std::thread::hardware_concurrency());

void one_denoiser(benchmark::State& state) {
  time_denoiser(state, k1080p8, {.device = kCpu, .threads = static_cast<int>(state.range(0))});
}

/// Denoisers of one thread each, which share nothing but the machine.
void side_by_side(benchmark::State& state) { time_denoiser(state, k1080p8, {.device = kCpu, .threads = 1}); }

/// Fills a core's multipliers without touching memory. Two hardware threads of one core make no more of this than one.
void arithmetic(benchmark::State& state) {
  std::array<float, 48> values{};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(values);
    for (int step = 0; step < 10000; ++step) {
      for (float& value : values) value = 0.5F * value + 1;
    }
  }
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK(one_denoiser)
    ->Name("Scaling/one_denoiser/cpu")
    ->RangeMultiplier(2)
    ->Range(1, kProcessors)
    ->Iterations(8)
    ->UseRealTime();
BENCHMARK(side_by_side)
    ->Name("Scaling/side_by_side/cpu")
    ->Setup([](const benchmark::State&) { moving_frame(k1080p8, kCpu, 0); })  // Renders the clip, once for all threads.
    ->Threads(kProcessors)
    ->Iterations(8)
    ->UseRealTime();
BENCHMARK(arithmetic)->Name("Scaling/arithmetic/cpu")->ThreadRange(1, kProcessors)->UseRealTime();

}  // namespace
}  // namespace avdenoise::bench
