#include "src/media/jobs/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "src/media/jobs/checks.hpp"
#include "src/media/jobs/folder_walk.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

/// Follows links as far as they exist.
std::string resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : result;
}

}  // namespace

std::vector<BatchFile> list_batch(const std::vector<std::string>& inputs, const std::string& directory,
                                  bool recursive) {
  std::vector<BatchFile> files;
  const auto add = [&](const fs::path& input, fs::path name) {
    if (!has_usual_extension(name)) name.replace_extension(".mkv");
    files.push_back({input, directory / name});
  };
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (recursive && fs::is_directory(input, ignored)) {
      find_videos(input, directory, [&](const fs::path& video) { add(video, video.lexically_relative(input)); });
    } else {
      add(input, fs::path(input).filename());
    }
  }
  return files;
}

void check_batch(const std::vector<BatchFile>& files) {
  std::map<std::string, const BatchFile*> read;
  for (const BatchFile& file : files) read.emplace(resolved(file.input), &file);
  std::map<std::string, const BatchFile*> written;
  for (const BatchFile& file : files) {
    const std::string target = resolved(file.output);
    if (read.contains(target))
      throw UsageError(fmt::format("{} would overwrite the input {}", file.output, read[target]->input));
    if (const auto [other, is_new] = written.emplace(target, &file); !is_new) {
      throw UsageError(
          fmt::format("{} and {} would both be written to {}", other->second->input, file.input, file.output));
    }
  }
}

std::vector<FileResult> run_batch(const std::vector<BatchFile>& files, int jobs,
                                  const std::function<FileResult(const BatchFile&)>& action,
                                  const std::function<void(const std::exception&)>& on_failure) {
  std::vector<FileResult> results(files.size(), FileResult::not_done);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < files.size(); index = next++) {
      try {
        results[index] = action(files[index]);
      } catch (const std::exception& failure) {  // Even wrong usage: an option may suit one file's encoder only.
        on_failure(failure);
        if (is_device_fault(failure)) {
          next = files.size();
        } else {
          results[index] = FileResult::failed;
        }
      }
    }
  };
  std::vector<std::jthread> others;
  while (std::ssize(others) + 1 < std::min<std::ptrdiff_t>(jobs, std::ssize(files))) others.emplace_back(work);
  work();
  others.clear();
  return results;
}

}  // namespace avdenoise::media
