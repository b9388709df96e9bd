#include "src/media/video/graph_edits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "src/media/ffmpeg/ffmpeg.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavutil/opt.h>
}

namespace avdenoise::media {
namespace {

constexpr const char* kAction = "set up a filter graph";
constexpr std::string_view kAddedPrefix = "avdenoise_";

/// Those that differ from their defaults, as KEY=VALUE:KEY=VALUE. `object` is a filter, or its private part.
std::string options_of(void* object) {
  char* text = nullptr;
  check(av_opt_serialize(object, 0, AV_OPT_SERIALIZE_SKIP_DEFAULTS, &text, '=', ':'), kAction);
  const std::unique_ptr<char, decltype(&av_free)> owner(text, av_free);
  return text != nullptr ? text : "";
}

/// Whether `text` holds `word` other than as part of a longer one.
bool has_word(std::string text, const std::string& word) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  return (" " + text + " ").find(" " + word + " ") != std::string::npos;
}

}  // namespace

bool is_kind(const AVFilterContext& filter, std::string_view kind) { return filter.filter->name == kind; }

std::vector<AVFilterContext*> filters_of(const AVFilterGraph& graph, const std::vector<std::string_view>& kinds) {
  std::vector<AVFilterContext*> filters(graph.filters, graph.filters + graph.nb_filters);
  std::erase_if(filters, [&](const auto* filter) { return std::ranges::count(kinds, filter->filter->name) == 0; });
  return filters;
}

bool is_added(const AVFilterContext& filter) { return std::string_view(filter.name).starts_with(kAddedPrefix); }

int input_pad_of(const AVFilterLink& link) {
  const std::span pads(link.dst->inputs, link.dst->nb_inputs);
  return static_cast<int>(std::ranges::find(pads, &link) - pads.begin());
}

bool counts_frames(const AVFilterGraph& graph) {
  return std::ranges::any_of(std::span(graph.filters, graph.nb_filters), [](AVFilterContext* filter) {
    const std::string options =
        options_of(filter) + ":" + (filter->filter->priv_class != nullptr ? options_of(filter->priv) : "");
    const auto is_named = [&](const char* word) { return has_word(options, word); };
    // A fade without a duration lasts a number of frames. The others repeat a cycle of frames.
    return (is_kind(*filter, "fade") && !is_named("duration")) ||
           is_one_of<std::string_view>(filter->filter->name, {"framestep", "decimate", "telecine", "tinterlace"}) ||
           std::ranges::any_of(std::array{"n", "N", "frame_num", "start_frame", "end_frame"}, is_named);
  });
}

AVFilterContext* add_filter(AVFilterGraph& graph, const char* kind, const std::string& arguments) {
  AVFilterContext* filter = nullptr;
  const std::string name = fmt::format("{}{}_{}", kAddedPrefix, kind, graph.nb_filters);
  check(avfilter_graph_create_filter(&filter, avfilter_get_by_name(kind), name.c_str(),
                                     arguments.empty() ? nullptr : arguments.c_str(), nullptr, &graph),
        kAction);
  return filter;
}

AVFilterContext* insert_filter(AVFilterGraph& graph, AVFilterLink* link, const char* kind,
                               const std::string& arguments) {
  AVFilterContext* filter = add_filter(graph, kind, arguments);
  check(avfilter_insert_filter(link, filter, 0, 0), kAction);
  return filter;
}

void bypass(AVFilterGraph& graph, const std::vector<std::string_view>& kinds) {
  for (AVFilterContext* filter : filters_of(graph, kinds)) {
    if (filter->nb_outputs != 1) continue;
    std::vector<std::pair<AVFilterContext*, int>> sources;
    for (const AVFilterLink* link : std::span(filter->inputs, filter->nb_inputs)) {
      const std::span pads(link->src->outputs, link->src->nb_outputs);
      sources.emplace_back(link->src, std::ranges::find(pads, link) - pads.begin());
    }
    AVFilterContext* after = filter->outputs[0]->dst;
    const int after_pad = input_pad_of(*filter->outputs[0]);
    avfilter_free(filter);  // Its links go with it.
    check(avfilter_link(sources[0].first, sources[0].second, after, after_pad), kAction);
    for (const auto& [source, pad] : std::span(sources).subspan(1)) {
      check(avfilter_link(source, pad, add_filter(graph, "nullsink", ""), 0), kAction);
    }
  }
}

void refine_clocks(AVFilterGraph& graph, const std::vector<std::string_view>& kinds) {
  // Matroska's milliseconds and QuickTime's 600ths are fine enough.
  const std::string time_base = fmt::format("expr=if(gt(intb,0.002),1/{},intb)", kFineClockRate);
  for (const AVFilterContext* filter : filters_of(graph, kinds)) {
    insert_filter(graph, filter->inputs[0], "settb", time_base);
  }
}

}  // namespace avdenoise::media
