#include <benchmark/benchmark.h>

#include "avdenoise/device.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  for (const avdenoise::DeviceInfo& info : avdenoise::list_devices()) {
    benchmark::AddCustomContext(avdenoise::to_string(info.device), info.name);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
