#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "src/media/files/notifier.hpp"
#include "src/media/video/graph_conversions.hpp"
#include "src/media/video/video_properties.hpp"

struct AVFilterContext;
struct AVFilterGraph;

namespace avdenoise::media {

/// A user's graph of FFmpeg's filters, which only libavfilter ever reads.
struct GraphText {
  std::string option;  ///< The flag that gave it, for messages.
  std::string text;
};

/// Throws `UsageError` unless the text is a graph with one video input and one video output.
void check_graph(const GraphText& graph);

/// What the graph makes of `input`. A second instance is run on blank frames, since only a frame tells of fields and
/// colour. Throws if the graph cannot take such video.
VideoProperties describe_output(const GraphText& graph, const VideoProperties& input);

/// Runs a graph. Frames of another size or format than `input` has are converted first. Where RGB becomes YUV,
/// it gets the matrix that it would get outside a graph.
class FilterGraph {
 public:
  FilterGraph(const GraphText& graph, const VideoProperties& input);

  /// Takes the frame's data and its field order. Null ends the input.
  void push(AVFrame* frame);
  /// Null if more input is needed, and at the end. Times rise strictly, and are in `time_base()`.
  FramePtr pull();

  [[nodiscard]] bool input_has_ended() const { return input_has_ended_; }
  [[nodiscard]] AVRational time_base() const;
  /// The input's, if the graph states none.
  [[nodiscard]] AVRational frame_rate() const;
  /// A frame without samples, of the size and format that come out.
  [[nodiscard]] FramePtr output_model() const;
  [[nodiscard]] GraphFormats formats() const { return find_formats(*graph_); }

  /// Warns if the whole output is longer or shorter than the input, since no other stream follows it.
  void warn_of_drift(Notifier& notifier) const;

 private:
  void build(const GraphText& graph, const std::vector<Conversion>& from_rgb);

  std::string action_;
  VideoProperties input_;
  std::shared_ptr<AVFilterGraph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
  std::int64_t input_end_ = 0;
  std::optional<std::int64_t> last_time_;
  bool input_has_ended_ = false;
  bool output_has_ended_ = false;
};

}  // namespace avdenoise::media
