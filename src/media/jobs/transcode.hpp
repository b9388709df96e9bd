#pragma once

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Denoises `request.input` into `request.output`. Throws `UsageError` or `FileError`, and then leaves no output.
Outcome transcode(const Request& request, Listener& listener);

}  // namespace avdenoise::media
