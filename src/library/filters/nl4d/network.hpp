#pragma once

#include "kernels/common/network.hpp"

namespace avdenoise {

struct Trained {
  Network network;
  Across<LocalWeights> local_weights;
};

/// The weights that were embedded at build time, unpacked on first use.
const Trained& trained();

}  // namespace avdenoise
