#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "src/media/input/item.hpp"
#include "src/media/video/graph_run.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {

/// The deinterlacers look two frames back at most.
inline constexpr int kGraphMemoryFrames = 4;

/// Passes the denoised pictures through the graph of `--vf-after`.
class AfterGraph {
 public:
  using Sink = std::function<void(VideoItem)>;

  /// Throws if the graph cannot take pictures of `denoised`. `file_start` is in their time base.
  AfterGraph(const Request& request, const VideoProperties& denoised, std::int64_t file_start, Notifier& notifier);

  [[nodiscard]] const VideoProperties& output() const { return plan_.output; }
  /// Whether frames come out one for one, in the size, the samples and the rate in which they go in.
  [[nodiscard]] bool keeps_frames() const;

  /// Whether a graph that starts `kGraphMemoryFrames` before a frame is known to give for it what a whole run does.
  [[nodiscard]] bool has_short_memory() const;

  /// Call this before `push`. The pictures that go to `sink` are those of `output()`, at this depth.
  void connect(int bit_depth, Sink sink);
  /// `origin` is the time in the source that is zero to `item`.
  void push(const VideoItem& item, std::int64_t origin);
  /// Hands on the frames that the graph still holds.
  void end_input();
  /// The same at the end of a whole run. Throws if the graph has given no frame, and warns of what it has done.
  void flush();

 private:
  void drain();

  Notifier& notifier_;
  GraphPlan plan_;
  std::int64_t file_start_;
  std::optional<GraphRun> graph_;  ///< Set from the first frame on.
  SampleConverter converter_;
  std::optional<AVPixelFormat> format_at_depth_;  ///< Set if the graph gives another depth.
  std::optional<Importer> importer_;
  Sink sink_;
  std::deque<std::int64_t> image_numbers_;  ///< Of the frames in the graph.
  std::int64_t next_image_number_ = 0;
  bool has_given_frames_ = false;
};

}  // namespace avdenoise::media
