#pragma once

// What can be refused before any file is read.

#include <string>
#include <vector>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Whether the extension is that of a container in which a batch keeps a file.
bool has_usual_extension(const std::string& name);

/// Whether the request has an option that no output of images takes.
bool asks_for_video(const Request& request);

/// Throws `UsageError` for an encoder, a pixel format or a filter graph that would be wrong for any file.
void check_settings(const Request& request);

/// Throws `UsageError` if the input is a pipe, naming `option` as the cause.
void refuse_pipe(const std::string& input, const std::string& option);

/// Checks the settings. Throws `UsageError` if a file of the request's or of `other_outputs` would replace an input, if
/// two outputs are one file, or if a file does not suit an option. Each name of a sequence counts as such a file.
/// Throws `FileError` if the output exists and may not be replaced.
void check_files(const Request& request, const std::vector<std::string>& other_outputs);

}  // namespace avdenoise::media
