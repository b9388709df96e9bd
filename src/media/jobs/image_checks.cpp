#include "src/media/jobs/image_checks.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace avdenoise::media {
namespace {

std::pair<dev_t, ino_t> identity_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::pair(status.st_dev, status.st_ino) : std::pair<dev_t, ino_t>();
}

/// The number of the image that each frame becomes, where no filter graph changes that.
class Numbering {
 public:
  explicit Numbering(const Request& request) {
    if (const auto input = ImagePattern::parse(request.input)) numbers_ = input->existing_numbers();
  }

  [[nodiscard]] std::int64_t frame_count() const { return numbers_.empty() ? FrameRange::kOpenEnd : ssize(numbers_); }
  [[nodiscard]] std::int64_t number_of(std::int64_t frame) const {
    if (numbers_.empty()) return frame + 1;
    return frame < frame_count() ? numbers_[frame] : numbers_.back() + 1;
  }

 private:
  std::vector<std::int64_t> numbers_;  ///< Empty for a film.
};

bool has_graph(const Request& request) { return !request.graph_before.empty() || !request.graph_after.empty(); }

}  // namespace

void check_sequence(const Request& request, const ImagePattern& output) {
  std::set<std::pair<dev_t, ino_t>> read;
  for (const std::string& name : {request.input, request.reference}) {
    read.insert(identity_of(name));
    if (const auto images = ImagePattern::parse(name)) {
      for (const std::int64_t number : images->existing_numbers()) read.insert(identity_of(images->path_of(number)));
    }
  }
  read.erase({0, 0});
  const std::vector<std::int64_t> existing = output.existing_numbers();
  for (const std::int64_t number : existing) {
    const std::string path = output.path_of(number);
    if (read.contains(identity_of(path))) throw UsageError(fmt::format("{} would overwrite an input", path));
  }
  if (request.overwrite || request.skip_existing) return;
  const Numbering numbering(request);
  const auto first = std::lower_bound(existing.begin(), existing.end(), numbering.number_of(request.frames.first));
  if (first != existing.end() && (has_graph(request) || *first < numbering.number_of(request.frames.end))) {
    throw FileError(output.path_of(*first), "the file exists; --overwrite replaces it, and --skip-existing keeps it");
  }
}

FrameRange frames_to_resume(const Request& request, const ImagePattern& output) {
  if (!request.skip_existing || has_graph(request)) return request.frames;
  const Numbering numbering(request);
  const std::vector<std::int64_t> existing = output.existing_numbers();
  const auto is_written = [&](std::int64_t frame) {
    return frame < std::min(request.frames.end, numbering.frame_count()) &&
           std::binary_search(existing.begin(), existing.end(), numbering.number_of(frame));
  };
  FrameRange rest = request.frames;
  while (is_written(rest.first) && is_written(rest.first + 1)) ++rest.first;
  return rest;
}

}  // namespace avdenoise::media
