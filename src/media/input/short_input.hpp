#pragma once

#include <optional>

#include "src/media/input/source.hpp"

namespace avdenoise::media {

/// How many frames a photograph or a clip of about a second has, for `Options::max_frames`. A container's count is only
/// an estimate, so a video that may be that short is decoded to its end, apart from `source`. Returns nothing for a
/// longer video and for a pipe.
std::optional<int> count_short_input(const Source& source);

}  // namespace avdenoise::media
