#include "src/media/jobs/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <set>
#include <thread>

#include "src/media/files/image_pattern.hpp"
#include "src/media/jobs/checks.hpp"
#include "src/media/jobs/folder_walk.hpp"
#include "src/media/jobs/image_checks.hpp"
#include "src/media/output/muxing/container.hpp"
#include "src/media/system/paths.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

std::optional<ImagePattern> sequence_of(const std::string& name) {
  const std::optional<ImagePattern> images = ImagePattern::parse(name);
  return images && !images->is_single() ? images : std::nullopt;
}

/// `name` itself, or for a sequence its images that exist and those that have the numbers of `input`.
std::set<std::string> paths_of(const std::string& name, const std::string& input) {
  const std::optional<ImagePattern> images = ImagePattern::of_output(name, input);
  if (!images || images->is_single()) return {name};
  std::set<std::string> paths;
  for (const ImagePattern& numbered : {*images, sequence_of(input).value_or(*images)}) {
    for (const std::int64_t number : numbered.existing_numbers()) paths.insert(images->path_of(number));
  }
  return paths;
}

/// MOV comes first for an MP4, since it holds the same data tracks. Those may need MP4 for a MOV, and an MXF's need
/// MXF.
std::vector<std::string> spare_extensions(const BatchFile& file) {
  const auto is = [](const std::string& name, const char* list) { return av_match_ext(name.c_str(), list) != 0; };
  if (image_kind_of(file.output)) return {};
  std::vector<std::string> extensions{"mkv", "mov"};
  if (is(file.input, "mp4,m4v")) std::swap(extensions[0], extensions[1]);
  if (is(file.input, "mov")) extensions.emplace_back("mp4");
  if (is(file.input, "mxf")) extensions.emplace_back("mxf");
  std::erase_if(extensions, [&](const std::string& each) { return is(file.output, each.c_str()); });
  return extensions;
}

/// Where a name is taken, the input's own extension stays in it, as in "clip.avi.mkv".
std::string long_name(const BatchFile& file, const fs::path& name) {
  return (name.parent_path() / (fs::path(file.input).filename() += name.extension())).string();
}

/// Gives each file its spares, and a long name if its changed extension made it share one with another file.
void choose_names(std::vector<BatchFile>& files) {
  std::multimap<std::string, BatchFile*> outputs;
  for (BatchFile& file : files) outputs.emplace(path_key(file.output), &file);
  // An earlier run, which did not see the name's present owner, may have given it to `file`.
  const auto yield_name = [&](const BatchFile& file, const fs::path& name) {
    const std::string longer = long_name(file, name);
    std::error_code ignored;
    const bool has_own = fs::exists(longer, ignored) || fs::exists(file.copy, ignored);
    for (auto [owner, end] = outputs.equal_range(path_key(name)); owner != end && !has_own; ++owner) {
      if (owner->second != &file && fs::exists(name, ignored)) owner->second->rival = file.input;
    }
    return longer;
  };
  for (BatchFile& file : files) {
    const bool is_renamed = file.output != file.copy && !image_kind_of(file.output);
    if (is_renamed && outputs.count(path_key(file.output)) > 1) file.output = yield_name(file, file.output);
  }

  std::set<std::string> taken;
  for (const BatchFile& file : files) taken.insert({path_key(file.input), path_key(file.output)});
  for (BatchFile& file : files) {
    for (const std::string& extension : spare_extensions(file)) {
      std::string name = fs::path(file.output).replace_extension(extension).string();
      if (taken.contains(path_key(name))) name = yield_name(file, name);
      if (taken.insert(path_key(name)).second) file.spare_outputs.push_back(name);
    }
  }
}

}  // namespace

std::vector<BatchFile> list_batch(const std::vector<std::string>& inputs, const std::string& directory, bool recursive,
                                  const std::string& extension) {
  if (!extension.empty()) const Container known(fs::path("NAME").replace_extension(extension).string());  // Or throws.
  std::vector<BatchFile> files;
  const auto add = [&](const fs::path& input, fs::path name) {
    const fs::path copy = directory / name;
    if (const std::optional<std::string> own = picture_extension(input.string())) {
      name.replace_extension(*own);
    } else if (!extension.empty() || !has_usual_extension(name.string())) {
      name.replace_extension(extension.empty() ? ".mkv" : extension);
    }
    files.push_back({.input = input.string(), .output = (directory / name).string(), .copy = copy.string()});
  };
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (recursive && fs::is_directory(input, ignored)) {
      find_videos(input, directory, [&](const fs::path& video) { add(video, video.lexically_relative(input)); });
    } else {
      add(input, fs::path(input).filename());
    }
  }
  if (extension.empty()) choose_names(files);
  return files;
}

void check_batch(const std::vector<BatchFile>& files) {
  std::map<std::string, const BatchFile*> read;
  for (const BatchFile& file : files) {
    for (const std::string& path : paths_of(file.input, file.input)) read.emplace(path_key(path), &file);
  }
  std::map<std::string, const BatchFile*> written;
  for (const BatchFile& file : files) {
    std::set<std::string> paths = paths_of(file.output, file.input);
    if (!file.copy.empty()) paths.insert(file.copy);
    for (const std::string& path : paths) {
      const std::string target = path_key(path);
      if (read.contains(target))
        throw UsageError(fmt::format("{} would overwrite the input {}", path, read[target]->input));
      if (const auto [other, is_new] = written.emplace(target, &file); !is_new) {
        throw UsageError(fmt::format("{} and {} would both be written to {}", other->second->input, file.input, path));
      }
    }
  }
}

std::size_t run_batch(std::size_t count, int jobs, const std::function<bool(std::size_t index)>& action) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> goes_on = true;
  const auto work = [&] {
    for (std::size_t index = 0; goes_on && (index = next++) < count;) {
      if (!action(index)) goes_on = false;
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min<std::size_t>(jobs, count)) others.emplace_back(work);
  work();
  others.clear();
  return std::min<std::size_t>(next, count);
}

}  // namespace avdenoise::media
