#pragma once

#include "src/media/files/image_pattern.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Checks a request whose output is the numbered images of `output`, as `check_files` does one whose output is a file.
void check_sequence(const Request& request, const ImagePattern& output);

/// The range that is left of a sequence that an earlier run began. It starts at the last image before the first that is
/// missing, and so is never empty.
FrameRange frames_to_resume(const Request& request, const ImagePattern& output);

}  // namespace avdenoise::media
