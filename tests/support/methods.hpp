#pragma once

#include <ostream>
#include <vector>

#include "avdenoise/options.hpp"

namespace avdenoise::test {

/// An algorithm at one of its presets.
struct Method {
  const char* name;
  Algorithm algorithm;
  Preset preset;

  [[nodiscard]] Options options(Device device = {DeviceKind::cpu}) const {
    return {.algorithm = algorithm, .preset = preset, .device = device};
  }
  friend std::ostream& operator<<(std::ostream& out, const Method& method) { return out << method.name; }
};

/// Every one that gives a picture of its own. The tests of what must hold for all of them loop over this.
inline const std::vector<Method> kMethods{
    {"nl4d_veryfast", Algorithm::nl4d, Preset::veryfast}, {"nl4d_fast", Algorithm::nl4d, Preset::fast},
    {"nl4d_medium", Algorithm::nl4d, Preset::medium},     {"nl4d_slow", Algorithm::nl4d, Preset::slow},
    {"nlmeans_fast", Algorithm::nlmeans, Preset::fast},   {"nlmeans_medium", Algorithm::nlmeans, Preset::medium},
    {"nlmeans_slow", Algorithm::nlmeans, Preset::slow},   {"bilateral", Algorithm::bilateral, Preset::medium},
};

}  // namespace avdenoise::test
