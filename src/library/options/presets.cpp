#include "src/library/options/presets.hpp"

#include <algorithm>
#include <array>

#include "kernels/device/require.hpp"

namespace avdenoise {
namespace {

// A fourth part in the schedule would speed `veryfast` up by 3%, and `fast` not at all. `slow` is bound by arithmetic
// and not by memory, so it needs no parts.
// clang-format off
constexpr std::array<PresetValues, 4> kPresets{{
    //                  NL4D                                NLMeans
    //                  frames step parts learned refiners  frames patch search
    {Preset::veryfast, {4,     8,   3,    false,  0},       {0,     2,    3}},
    {Preset::fast,     {4,     8,   3,    true,   0},       {0,     2,    3}},
    {Preset::medium,   {4,     8,   3,    true,   1},       {2,     4,    2}},
    {Preset::slow,     {4,     4,   1,    true,   2},       {4,     3,    2}},
}};
// clang-format on

}  // namespace

const PresetValues& preset_values(Preset preset) {
  const auto row = std::ranges::find(kPresets, preset, &PresetValues::preset);
  require(row != kPresets.end(), "there is no such preset");
  return *row;
}

int temporal_radius_for(const Options& options) {
  if (options.algorithm == Algorithm::bilateral) return 0;
  const PresetValues& values = preset_values(options.preset);
  return options.temporal_radius.value_or(options.algorithm == Algorithm::nl4d ? values.nl4d.temporal_radius
                                                                               : values.nlmeans.temporal_radius);
}

}  // namespace avdenoise
