#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// `kind` is FFmpeg's name for a filter.
bool has_filter(const GraphText& graph, std::string_view kind);
bool has_only_filters(const GraphText& graph, const std::vector<std::string_view>& kinds);
/// Whether it deinterlaces by the field order that its input is flagged with.
bool deinterlaces_by_flags(const GraphText& graph);

/// In the video's time base, and at least 1.
std::int64_t frame_period(const VideoProperties& video);

/// A user's graph for one video, and what the program changes in it. graph_edits.hpp explains the changes.
struct GraphSetup {
  GraphText graph;
  VideoProperties input;
  bool has_fine_clock = false;
  std::optional<AVPixelFormat> last_format;  ///< What the result is converted to.
  std::vector<std::string_view> bypassed;    ///< Kinds of filter.
};

/// One instance of a graph. Where RGB becomes YUV, it gets the matrix that it would get outside a graph.
class FilterGraph {
 public:
  explicit FilterGraph(const GraphSetup& setup);

  /// Takes the frame's data and its field order. Null ends the input.
  void push(AVFrame* frame);
  /// Null if more input is needed, and at the end. Times are the filters' own, in `time_base()`.
  FramePtr pull();

  [[nodiscard]] bool input_has_ended() const { return input_has_ended_; }
  /// When the latest frame that was pushed ends.
  [[nodiscard]] std::int64_t input_end() const { return input_end_; }
  [[nodiscard]] AVRational time_base() const;
  /// The input's, if the graph states none.
  [[nodiscard]] AVRational frame_rate() const;
  /// A frame without samples, of the size and format that come out.
  [[nodiscard]] FramePtr output_model() const;
  [[nodiscard]] GraphFormats formats() const { return find_formats(*graph_); }
  [[nodiscard]] bool counts_frames() const;

 private:
  void build(const GraphSetup& setup, const std::vector<Conversion>& from_rgb);

  std::string action_;
  VideoProperties input_;
  std::shared_ptr<AVFilterGraph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
  std::int64_t input_end_ = 0;
  bool input_has_ended_ = false;
  bool output_has_ended_ = false;
};

}  // namespace avdenoise::media
