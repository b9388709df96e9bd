#pragma once

// The files of a batch, and the order of work on them.

#include <functional>
#include <string>
#include <vector>

namespace avdenoise::media {

struct BatchFile {
  std::string input;
  std::string output;
  /// Names in other containers, best first, for a result that the container of `output` cannot hold. No other file of
  /// the batch has any of them.
  std::vector<std::string> spare_outputs;
};

/// Each input, and with `recursive` each video below an input that is a folder, with an output of the same name and
/// place below `directory`. A video gets `extension`. If that is empty, it keeps its own, or gets ".mkv" for one that
/// stands for none of the usual output containers, and has spares. A picture or a sequence stays one.
std::vector<BatchFile> list_batch(const std::vector<std::string>& inputs, const std::string& directory, bool recursive,
                                  const std::string& extension);

/// Throws `UsageError` if two outputs would share a name, or if one is any of the inputs. Each image of a sequence
/// counts.
void check_batch(const std::vector<BatchFile>& files);

enum class FileResult { done, damaged, skipped, failed, not_done };

/// Runs `action` on each file, on `jobs` threads, and returns how each went. A failure goes to `on_failure`, on the
/// same thread, and does not stop the other files, unless the device is at fault.
std::vector<FileResult> run_batch(const std::vector<BatchFile>& files, int jobs,
                                  const std::function<FileResult(const BatchFile&)>& action,
                                  const std::function<void(const std::exception&)>& on_failure);

}  // namespace avdenoise::media
