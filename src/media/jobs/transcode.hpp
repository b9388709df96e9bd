#pragma once

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Denoises `request.input` into `request.output`. Throws `UsageError`, `FileError` or what
/// `is_device_fault` knows, and then leaves no output.
Outcome transcode(const Request& request, Listener& listener);

}  // namespace avdenoise::media
