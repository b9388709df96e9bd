#pragma once

#include <cstdint>
#include <optional>

#include "src/media/files/notifier.hpp"
#include "src/media/video/conformer.hpp"
#include "src/media/video/graph_plan.hpp"

namespace avdenoise::media {

/// Runs a graph as planned. Frames go in and come out on the caller's clock, while the filters count from the start of
/// the file, as they do in the `ffmpeg` program.
class GraphRun {
 public:
  /// `file_start` is on the caller's clock, in the input's time base.
  GraphRun(const GraphPlan& plan, std::int64_t file_start);

  /// For a run that starts at frame `index` of the video. Call it before that frame is pushed.
  void start_at(std::int64_t index, const AVFrame& frame);
  /// Takes the frame's data and its field order. Null ends the input.
  void push(AVFrame* frame);
  /// Null if more input is needed, and at the end. The frames are as the plan's output says, and their times rise
  /// strictly.
  FramePtr pull();

  [[nodiscard]] bool input_has_ended() const { return graph_.input_has_ended(); }
  /// Warns of frames that had to be converted, and if the whole output is longer or shorter than the input, since no
  /// other stream follows it.
  void report(Notifier& notifier) const;

 private:
  [[nodiscard]] std::int64_t to_output_time(std::int64_t input_time) const;

  GraphPlan plan_;
  std::int64_t file_start_;
  FilterGraph graph_;
  Conformer conformer_;
  std::int64_t shift_;                      ///< From the filters' clock to the caller's, in the output's time base.
  std::optional<std::int64_t> first_time_;  ///< Set if the next frame must come out then, whatever the graph says.
  std::optional<std::int64_t> last_time_;
};

}  // namespace avdenoise::media
