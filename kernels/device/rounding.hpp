#pragma once

#include "kernels/device/portable.hpp"

namespace avdenoise {

/// Adding this to a float within 2^22 of zero leaves no bits for a fraction. The sum's low bits then hold the nearest
/// whole number, with ties to even, and subtracting it again gives that number as a float.
inline constexpr float kRounder = 0x1.8p23F;

}  // namespace avdenoise
