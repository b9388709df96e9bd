#pragma once

#include "avdenoise/options.hpp"

namespace avdenoise {

/// The frames that are used on each side: as given, or else as the algorithm and the preset choose.
inline int temporal_radius_for(const Options& options) {
  if (options.algorithm == Algorithm::bilateral) return 0;
  if (options.algorithm == Algorithm::nl4d || options.preset == Preset::slow)
    return options.temporal_radius.value_or(4);
  return options.temporal_radius.value_or(options.preset == Preset::medium ? 2 : 0);
}

inline bool has_repairs(const Options& options) {
  return options.dirt > 0 || options.scratches > 0 || options.deflicker > 0;
}

inline bool has_refiner(const Options& options) {
  return options.algorithm == Algorithm::nl4d && (options.preset == Preset::medium || options.preset == Preset::slow);
}

}  // namespace avdenoise
