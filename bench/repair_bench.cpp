#include "bench/support.hpp"
#include "kernels/repair/item_jobs.hpp"

namespace avdenoise::bench {
namespace {

bool register_repairs(const std::string& name, Preset preset) {
  return on_each_device("Repair/" + name + "/1080p8", [=](benchmark::State& state, Device device) {
    time_denoiser(state, k1080p8, {.preset = preset, .device = device, .dirt = 1, .scratches = 1, .deflicker = 1});
  });
}

const Options kRepairs{.preset = Preset::veryfast, .dirt = 1, .scratches = 1, .deflicker = 1};

const std::array kRegistered{
    register_repairs("veryfast", Preset::veryfast),
    register_repairs("medium", Preset::medium),
    stage<AlignJob>("repair_align", kRepairs),
    stage<OpacityJob>("repair_opacity", kRepairs),
    stage<ShiftChoiceJob>("repair_shift_choice", kRepairs),
    stage<WarpJob>("repair_warp", kRepairs),
    // Only the latest frame's neighbours are kept. Against those, an earlier frame would have a blob in every cell.
    stage<JudgeJob>("repair_judge", kRepairs, 1),
    stage<TravelJob>("repair_travel", kRepairs, 1),
};

}  // namespace
}  // namespace avdenoise::bench
