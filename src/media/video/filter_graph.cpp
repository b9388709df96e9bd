#include "src/media/video/filter_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace avdenoise::media {
namespace {

/// One more than a round of `decimate`, which waits longest of the usual filters.
constexpr int kProbeFrames = 6;
/// Filters that match or drop fields move the end by a few frames, which nobody hears.
constexpr double kLeastDriftSeconds = 0.5;

using OpenPads = std::unique_ptr<AVFilterInOut, FreedBy<avfilter_inout_free>>;

struct ParsedGraph {
  std::shared_ptr<AVFilterGraph> graph;
  OpenPads input;
  OpenPads output;
};

ParsedGraph parse(const GraphText& graph) {
  capture_ffmpeg_log();
  forget_ffmpeg_log();
  ParsedGraph parsed{.graph = {allocated(avfilter_graph_alloc()), FreedBy<avfilter_graph_free>()}};
  AVFilterInOut* input = nullptr;
  AVFilterInOut* output = nullptr;
  const int result = avfilter_graph_parse2(parsed.graph.get(), graph.text.c_str(), &input, &output);
  parsed.input.reset(input);
  parsed.output.reset(output);
  try {
    check(result, fmt::format("read {} '{}'", graph.option, graph.text));
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  if (input == nullptr || output == nullptr || input->next != nullptr || output->next != nullptr ||
      avfilter_pad_get_type(input->filter_ctx->input_pads, input->pad_idx) != AVMEDIA_TYPE_VIDEO ||
      avfilter_pad_get_type(output->filter_ctx->output_pads, output->pad_idx) != AVMEDIA_TYPE_VIDEO) {
    throw UsageError(fmt::format("{} '{}' must have one video input and one video output", graph.option, graph.text));
  }
  return parsed;
}

std::string source_arguments(const VideoProperties& video) {
  const auto ratio = [](AVRational value) { return fmt::format("{}/{}", value.num, std::max(value.den, 1)); };
  const std::string color =
      fmt::format(":colorspace={}:range={}", static_cast<int>(video.color.matrix), static_cast<int>(video.color.range));
  return fmt::format("video_size={}x{}:pix_fmt={}:time_base={}:frame_rate={}:pixel_aspect={}{}", video.format.width,
                     video.format.height, name_of(video.pixel_format), ratio(video.time_base), ratio(video.frame_rate),
                     ratio(video.sample_aspect_ratio), kGraphsNegotiateColor ? color : "");
}

std::int64_t frame_period(AVRational frame_rate, AVRational time_base) {
  return std::max<std::int64_t>(av_rescale_q(1, av_inv_q(frame_rate), time_base), 1);
}

}  // namespace

void check_graph(const GraphText& graph) { parse(graph); }

VideoProperties describe_output(const GraphText& graph, const VideoProperties& input) {
  FilterGraph probe(graph, input);
  const FramePtr blank = make_frame(input.pixel_format, input.format.width, input.format.height);
  std::memset(blank->buf[0]->data, 0, blank->buf[0]->size);
  set_field_order(*blank, input.format.field_order);
  set_color(*blank, input.color);
  blank->chroma_location = input.color.chroma_location;
  FramePtr made;
  for (int count = 0; !made && count <= kProbeFrames; ++count) {
    blank->pts = av_rescale_q(count, av_inv_q(input.frame_rate), input.time_base);
    probe.push(count < kProbeFrames ? clone(*blank).get() : nullptr);
    made = probe.pull();
  }
  if (!made) {  // Such a graph picks frames, so it is taken to leave their flags alone.
    made = probe.output_model();
    check(av_frame_copy_props(made.get(), blank.get()), "copy a frame's properties");
  }
  check_frame_size(made->width, made->height);
  VideoProperties output = describe_filtered(input, *made);
  output.sample_aspect_ratio = probe.output_model()->sample_aspect_ratio;
  output.time_base = probe.time_base();
  output.frame_rate = probe.frame_rate();
  return output;
}

FilterGraph::FilterGraph(const GraphText& graph, const VideoProperties& input)
    : action_(fmt::format("run {} '{}'", graph.option, graph.text)), input_(input) {
  build(graph, {});
  // Only a configured graph shows where it converts, and by then it cannot be changed.
  std::vector<Conversion> from_rgb = formats().conversions;
  std::erase_if(from_rgb, [](const Conversion& conversion) { return !conversion.leaves_rgb(); });
  if (!from_rgb.empty()) build(graph, from_rgb);
}

void FilterGraph::build(const GraphText& graph, const std::vector<Conversion>& from_rgb) {
  const ParsedGraph parsed = parse(graph);
  graph_ = parsed.graph;
  const auto add = [&](const char* name, const std::string& arguments) {
    AVFilterContext* filter = nullptr;
    check(avfilter_graph_create_filter(&filter, avfilter_get_by_name(name), name,
                                       arguments.empty() ? nullptr : arguments.c_str(), nullptr, graph_.get()),
          action_);
    return filter;
  };
  source_ = add("buffer", source_arguments(input_));
  // Most filters cannot follow a change in mid-stream. These two undo one, and otherwise pass frames untouched.
  AVFilterContext* scale = add("scale", fmt::format("w={}:h={}", input_.format.width, input_.format.height));
  AVFilterContext* format = add("format", "pix_fmts=" + name_of(input_.pixel_format));
  sink_ = add("buffersink", "");
  check(avfilter_link(source_, 0, scale, 0), action_);
  check(avfilter_link(scale, 0, format, 0), action_);
  check(avfilter_link(format, 0, parsed.input->filter_ctx, parsed.input->pad_idx), action_);
  check(avfilter_link(parsed.output->filter_ctx, parsed.output->pad_idx, sink_, 0), action_);
  const AVColorSpace matrix = input_.color.stored_as(AV_PIX_FMT_YUV444P).matrix;
  for (const Conversion& conversion : from_rgb) set_matrix(*graph_, conversion, matrix);
  check(avfilter_graph_config(graph_.get(), nullptr), action_);
}

void FilterGraph::push(AVFrame* frame) {
  input_has_ended_ = frame == nullptr;
  if (frame != nullptr) {
    set_color(*frame, input_.color);
    frame->chroma_location = input_.color.chroma_location;
    frame->sample_aspect_ratio = input_.sample_aspect_ratio;
    input_end_ = frame->pts + frame_period(input_.frame_rate, input_.time_base);
  }
  if (output_has_ended_) return;
  const int result =
      frame != nullptr ? av_buffersrc_add_frame(source_, frame) : av_buffersrc_close(source_, input_end_, 0);
  if (result != AVERROR_EOF) check(result, action_);
}

FramePtr FilterGraph::pull() {
  FramePtr frame = make_frame();
  const int result = av_buffersink_get_frame(sink_, frame.get());
  output_has_ended_ = result == AVERROR_EOF;
  if (result == AVERROR(EAGAIN) || output_has_ended_) return nullptr;
  check(result, action_);
  const std::int64_t period = frame_period(frame_rate(), time_base());
  if (frame->pts == AV_NOPTS_VALUE) frame->pts = last_time_ ? *last_time_ + period : 0;
  if (last_time_) frame->pts = std::max(frame->pts, *last_time_ + 1);
  last_time_ = frame->pts;
  set_frame_duration(*frame, period);  // Few filters keep it true.
  return frame;
}

AVRational FilterGraph::time_base() const { return av_buffersink_get_time_base(sink_); }

AVRational FilterGraph::frame_rate() const {
  const AVRational stated = av_buffersink_get_frame_rate(sink_);
  return stated.num > 0 && stated.den > 0 ? stated : input_.frame_rate;
}

FramePtr FilterGraph::output_model() const {
  FramePtr frame = make_frame();
  frame->width = av_buffersink_get_w(sink_);
  frame->height = av_buffersink_get_h(sink_);
  frame->format = av_buffersink_get_format(sink_);
  frame->sample_aspect_ratio = av_buffersink_get_sample_aspect_ratio(sink_);
  return frame;
}

void FilterGraph::warn_of_drift(Notifier& notifier) const {
  if (!input_has_ended_ || !last_time_) return;
  const double period = 1 / av_q2d(frame_rate());
  const double drift = static_cast<double>(*last_time_) * av_q2d(time_base()) + period -
                       static_cast<double>(input_end_) * av_q2d(input_.time_base);
  if (std::abs(drift) < std::max(kLeastDriftSeconds, period)) return;
  notifier.warn(fmt::format("a filter graph makes the video end {:.1f} s {}; the other streams keep their times",
                            std::abs(drift), drift > 0 ? "later" : "earlier"));
}

}  // namespace avdenoise::media
