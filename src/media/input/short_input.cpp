#include "src/media/input/short_input.hpp"

#include "src/media/files/pending_file.hpp"

namespace avdenoise::media {
namespace {

/// A denoiser's longest rings span about this many frames, so a larger count would save little.
constexpr int kMostFrames = 32;

}  // namespace

std::optional<int> count_short_input(const Source& source) {
  if (const ImageSequence* images = source.images_as_frames()) return static_cast<int>(images->numbers.size());
  if (is_pipe(source.path()) || source.estimated_frames().value_or(0) > kMostFrames) return std::nullopt;
  Source scout(source.path(), false, source.intake());
  std::optional<int> count;
  while (const std::optional<VideoItem> video = scout.next_frame()) {
    if (video->index >= kMostFrames) return std::nullopt;
    count = static_cast<int>(video->index) + 1;
  }
  return count;
}

}  // namespace avdenoise::media
