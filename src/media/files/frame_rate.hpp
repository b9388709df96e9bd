#pragma once

#include <string>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Takes a fraction, or a decimal number. One within a hundredth of an NTSC rate, such as 23.976, is that rate.
/// Throws `std::invalid_argument`.
FrameRate read_frame_rate(const std::string& text);

}  // namespace avdenoise::media
