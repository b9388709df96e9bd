#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "avdenoise/resample.hpp"
#include "src/media/jobs/after_graph.hpp"

namespace avdenoise::media {

using PairSink = std::function<void(const Picture& before, const Picture& after)>;

/// The graph gave nothing for the few frames of a preview, as one that drops frames may.
struct NothingToShow : std::exception {};

/// Takes both sides of a preview through `--vf-after`, so that they differ by the denoising alone. `--resize` comes
/// first, as it does for the output, since the graph was written for that size.
class PreviewGraph {
 public:
  PreviewGraph(const Request& request, const VideoProperties& video, std::int64_t file_start, Notifier& notifier);

  [[nodiscard]] const VideoProperties& output() const { return sides_.front().graph.output(); }
  /// Returns the frames to be pushed, so that `sink` gets what the graph makes of those in `shown`.
  FrameRange start(FrameRange shown, PairSink sink);
  /// `after` has the source's time.
  void push(const Picture& before, VideoItem after);
  /// Throws `NothingToShow`.
  void flush();

 private:
  struct Side {
    Side(const Request& request, const VideoProperties& video, std::int64_t file_start, Notifier& notifier)
        : graph(request, video, file_start, notifier) {}

    AfterGraph graph;
    std::deque<Picture> waiting;
    bool has_shown = false;
  };

  [[nodiscard]] bool is_shown(const AVFrame& frame, bool may_be_late) const;
  void hand_on();

  VideoProperties input_;
  std::optional<Resampler> resampler_;
  std::deque<Side> sides_;  ///< Before, and after.
  FrameRange shown_;
  /// In seconds, when the frames that are shown start and end, once those have been pushed.
  std::optional<double> start_;
  std::optional<double> end_;
  PairSink sink_;
};

}  // namespace avdenoise::media
