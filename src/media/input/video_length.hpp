#pragma once

#include <cstdint>
#include <optional>

#include "src/media/input/source.hpp"

namespace avdenoise::media {

/// About how many frames the source gives. Many containers state only the length of their longest stream, which
/// `Source::estimated_frames` goes by. This looks for the video's last packet, in a reading of its own.
std::optional<std::int64_t> frames_to_sample(const Source& source);

}  // namespace avdenoise::media
