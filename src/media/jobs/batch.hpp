#pragma once

// Checks on file names that come before any work.

#include <string>
#include <vector>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Throws `UsageError` if a file of the request's or of `other_outputs` would replace an input, if two outputs are one
/// file, or if FFmpeg has no such container or encoder. Throws `FileError` if the output exists and may not be
/// replaced.
void check_files(const Request& request, const std::vector<std::string>& other_outputs);

/// One copy of `model` for each input, writing a file of the same name in `directory`. An extension that stands for
/// none of the usual output containers becomes ".mkv". Throws `UsageError` if two outputs would share a name, or if one
/// is any of the inputs.
std::vector<Request> plan_batch(const Request& model, const std::vector<std::string>& inputs,
                                const std::string& directory);

}  // namespace avdenoise::media
