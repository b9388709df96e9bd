#pragma once

#include "kernels/noise/window.hpp"

namespace avdenoise {

/// The estimator with the weights that the library embeds.
const NoiseNetwork& trained_noise_network();

}  // namespace avdenoise
