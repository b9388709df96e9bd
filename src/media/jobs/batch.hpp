#pragma once

// Checks on file names that come before any work, and the order of work in a batch.

#include <functional>
#include <string>
#include <vector>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Throws `UsageError` if a file of the request's or of `other_outputs` would replace an input, if two outputs are one
/// file, or if FFmpeg has no such container or encoder. Throws `FileError` if the output exists and may not be
/// replaced.
void check_files(const Request& request, const std::vector<std::string>& other_outputs);

/// A table, a report or a preview replaces an earlier one unasked. This throws `FileError` if `path` is a video or
/// another file of media instead.
void refuse_to_replace_media(const std::string& path);

/// One copy of `model` for each input, writing a file of the same name in `directory`. An extension that stands for
/// none of the usual output containers becomes ".mkv". Throws `UsageError` if two outputs would share a name, or if one
/// is any of the inputs.
std::vector<Request> plan_batch(const Request& model, const std::vector<std::string>& inputs,
                                const std::string& directory);

enum class FileResult { done, damaged, skipped, failed, not_done };

/// Runs `action` on each request, and returns how each went. A failure goes to `on_failure` and does not stop the other
/// files, unless the device is at fault.
std::vector<FileResult> run_batch(const std::vector<Request>& requests,
                                  const std::function<FileResult(const Request&)>& action,
                                  const std::function<void(const std::exception&)>& on_failure);

}  // namespace avdenoise::media
