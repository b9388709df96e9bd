#include "src/media/video/filter_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/media/ffmpeg/error.hpp"
#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/video/graph_edits.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/opt.h>
}

namespace avdenoise::media {
namespace {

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

}  // namespace

void check_graph(const GraphText& graph) { parse(graph); }

bool has_filter(const GraphText& graph, std::string_view kind) {
  return !filters_of(*parse(graph).graph, {kind}).empty();
}

bool has_only_filters(const GraphText& graph, const std::vector<std::string_view>& kinds) {
  const ParsedGraph parsed = parse(graph);
  return filters_of(*parsed.graph, kinds).size() == parsed.graph->nb_filters;
}

bool deinterlaces_by_flags(const GraphText& graph) {
  const ParsedGraph parsed = parse(graph);
  // These change the flags, or which field is on top.
  if (!filters_of(*parsed.graph, {"fieldmatch", "fieldorder", "idet", "il", "phase", "setfield", "setparams", "vflip"})
           .empty())
    return false;
  return std::ranges::any_of(
      filters_of(*parsed.graph, {"bwdif", "estdif", "w3fdif", "yadif"}), [](AVFilterContext* filter) {
        std::int64_t parity = 0;
        check(av_opt_get_int(filter, "parity", AV_OPT_SEARCH_CHILDREN, &parity), "read a filter's parity");
        return parity < 0;
      });
}

std::int64_t frame_period(const VideoProperties& video) {
  return std::max<std::int64_t>(av_rescale_q(1, av_inv_q(video.frame_rate), video.time_base), 1);
}

FilterGraph::FilterGraph(const GraphSetup& setup)
    : action_(fmt::format("run {} '{}'", setup.graph.option, setup.graph.text)), input_(setup.input) {
  build(setup, {});
  // Only a configured graph shows where it converts, and by then it cannot be changed.
  std::vector<Conversion> from_rgb = formats().conversions;
  std::erase_if(from_rgb, [](const Conversion& conversion) { return !conversion.leaves_rgb(); });
  if (!from_rgb.empty()) build(setup, from_rgb);
}

void FilterGraph::build(const GraphSetup& setup, const std::vector<Conversion>& from_rgb) {
  const ParsedGraph parsed = parse(setup.graph);
  graph_ = parsed.graph;
  source_ = add_filter(*graph_, "buffer", source_arguments(input_));
  // Most filters cannot follow a change of layout in mid-stream. These two undo one, and pass other frames untouched.
  AVFilterContext* scale =
      add_filter(*graph_, "scale", fmt::format("w={}:h={}", input_.format.width, input_.format.height));
  AVFilterContext* format = add_filter(*graph_, "format", "pix_fmts=" + name_of(input_.pixel_format));
  sink_ = add_filter(*graph_, "buffersink", "");
  check(avfilter_link(source_, 0, scale, 0), action_);
  check(avfilter_link(scale, 0, format, 0), action_);
  check(avfilter_link(format, 0, parsed.input->filter_ctx, parsed.input->pad_idx), action_);
  check(avfilter_link(parsed.output->filter_ctx, parsed.output->pad_idx, sink_, 0), action_);

  bypass(*graph_, setup.bypassed);
  if (setup.has_fine_clock) refine_clocks(*graph_, {"setpts", "decimate"});
  if (setup.last_format) insert_filter(*graph_, sink_->inputs[0], "format", "pix_fmts=" + name_of(*setup.last_format));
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
    input_end_ = frame->pts + frame_period(input_);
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

bool FilterGraph::counts_frames() const { return media::counts_frames(*graph_); }

}  // namespace avdenoise::media
