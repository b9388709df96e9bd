#include "src/media/jobs/image_checks.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "src/media/files/pending_file.hpp"
#include "src/media/input/source.hpp"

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

  [[nodiscard]] std::int64_t number_of(std::int64_t frame) const {
    if (numbers_.empty()) return frame + 1;
    return frame < ssize(numbers_) ? numbers_[frame] : numbers_.back() + 1;
  }

 private:
  std::vector<std::int64_t> numbers_;  ///< Empty for a film.
};

bool has_graph(const Request& request) { return !request.graph_before.empty() || !request.graph_after.empty(); }

/// Containers only estimate their length, so this reads the film from the frame before `frame`.
bool ends_before(const std::string& film, std::int64_t frame) {
  Source source(film, false);
  source.seek(frame - 1);
  while (const std::optional<VideoItem> video = source.next_frame()) {
    if (video->index >= frame) return false;
  }
  return true;
}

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

Resumption find_resumption(const Request& request) {
  Resumption resumption{.frames = request.frames};
  const std::optional<ImagePattern> output = ImagePattern::parse(request.output);
  if (!request.skip_existing || !output || output->is_single() || has_graph(request)) return resumption;
  const std::vector<std::int64_t> existing = output->existing_numbers();
  if (existing.empty()) return resumption;

  const auto images = blaming(request.input, [&] { return ImageSequence::find(request.input, request.frame_rate); });
  const std::int64_t end = images ? std::min(request.frames.end, std::ssize(images->numbers)) : request.frames.end;
  std::vector<std::string> faults;
  bool has_begun = false;
  std::int64_t next = request.frames.first;
  for (; next < end; ++next) {
    if (std::ranges::binary_search(existing, images ? images->numbers[next] : next + 1)) {
      has_begun = true;
    } else if (const auto loss = images ? images->loss_at(next) : std::nullopt) {
      faults.push_back(*loss);
    } else {
      break;
    }
    if (const auto gap = images ? images->gap_before(next) : std::nullopt) faults.push_back(*gap);
  }
  if (!has_begun) return resumption;

  resumption.faults = std::move(faults);
  resumption.frames.first = next;
  if (next == end) {
    resumption.is_finished = true;
  } else if (is_pipe(request.input)) {
    --resumption.frames.first;  // The pipe may end there, and a range must not be empty.
  } else if (!images) {
    resumption.is_finished = ends_before(request.input, next);
  }
  return resumption;
}

}  // namespace avdenoise::media
