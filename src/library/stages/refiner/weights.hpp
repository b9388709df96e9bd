#pragma once

#include "src/library/chain/weights_file.hpp"

namespace avdenoise {

/// Of the refiner at this place in the chain: the small one for 0, and the large one for 1.
WeightsFile refiner_weights(int place);

}  // namespace avdenoise
