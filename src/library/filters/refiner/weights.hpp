#pragma once

#include <cstddef>
#include <span>

#include "avdenoise/options.hpp"

namespace avdenoise {

/// The weights file that was embedded at build time: the large network's for `slow`, and otherwise the small one's.
std::span<const std::byte> refiner_weights(Preset preset);

}  // namespace avdenoise
