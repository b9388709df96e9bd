#include "src/media/video/graph_conversions.hpp"

#include <fmt/core.h>

#include <span>

#include "src/media/video/graph_edits.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavutil/opt.h>
}

namespace avdenoise::media {
namespace {

constexpr const char* kAction = "set a graph's matrix";
constexpr const char* kMatrixOption = "out_color_matrix";

std::optional<Samples> samples_on(const AVFilterLink& link) {
  return samples_of(nearest_regular_format(static_cast<AVPixelFormat>(link.format)));
}

/// The name that every version of the `scale` filter knows. swscale takes any other matrix for BT.601, both ways.
const char* scaler_name_of(AVColorSpace matrix) {
  if (is_one_of(matrix, {AVCOL_SPC_BT2020_NCL, AVCOL_SPC_BT2020_CL})) return "bt2020";
  return is_one_of(matrix, {AVCOL_SPC_BT709, AVCOL_SPC_FCC, AVCOL_SPC_SMPTE240M}) ? av_color_space_name(matrix)
                                                                                  : "bt601";
}

}  // namespace

GraphFormats find_formats(const AVFilterGraph& graph) {
  GraphFormats formats;
  for (const AVFilterContext* filter : std::span(graph.filters, graph.nb_filters)) {
    const bool is_named_format = is_kind(*filter, "format") && !is_added(*filter);
    if (!is_named_format && !is_kind(*filter, "scale")) continue;
    const AVFilterLink* result = filter->outputs[0];
    const std::optional<Samples> from = samples_on(*filter->inputs[0]);
    const std::optional<Samples> to = samples_on(*result);
    if (!from || !to) continue;
    if (is_named_format) formats.named.push_back(*to);
    if (from != to) formats.conversions.push_back({*from, *to, result->dst->name, input_pad_of(*result)});
  }
  return formats;
}

void set_matrix(AVFilterGraph& graph, const Conversion& conversion, AVColorSpace matrix) {
  const AVFilterContext* next = avfilter_graph_get_filter(&graph, conversion.next_filter.c_str());
  // The user may give several filters one name, and libavfilter adds filters of its own.
  if (next == nullptr || conversion.next_pad >= static_cast<int>(next->nb_inputs)) return;
  AVFilterContext* scaler = next->inputs[conversion.next_pad]->src;
  if (!is_kind(*scaler, "scale"))
    scaler = insert_filter(graph, next->inputs[conversion.next_pad], "scale", "w=iw:h=ih");
  if (av_opt_is_set_to_default_by_name(scaler->priv, kMatrixOption, 0) == 0) return;
  check(av_opt_set(scaler->priv, kMatrixOption, scaler_name_of(matrix), 0), kAction);
  insert_filter(graph, scaler->outputs[0], "setparams", fmt::format("colorspace={}", static_cast<int>(matrix)));
}

}  // namespace avdenoise::media
