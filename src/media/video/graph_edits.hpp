#pragma once

// Looking into a graph of libavfilter's, and changing one that is linked and not yet configured.

#include <string>
#include <string_view>
#include <vector>

struct AVFilterContext;
struct AVFilterGraph;
struct AVFilterLink;

namespace avdenoise::media {

/// Ticks in a second that give each usual frame rate a whole number of them.
inline constexpr int kFineClockRate = 120'000;

/// Kinds are FFmpeg's names for filters, such as "scale".
bool is_kind(const AVFilterContext& filter, std::string_view kind);
std::vector<AVFilterContext*> filters_of(const AVFilterGraph& graph, const std::vector<std::string_view>& kinds);
/// Whether `add_filter` made it, and not the user's text.
bool is_added(const AVFilterContext& filter);
/// Which of its destination's inputs the link is.
int input_pad_of(const AVFilterLink& link);
/// Whether a filter goes by how many frames it has seen, as `fade=in:0:25` and `enable='gte(n,100)'` do.
bool counts_frames(const AVFilterGraph& graph);

AVFilterContext* add_filter(AVFilterGraph& graph, const char* kind, const std::string& arguments);
AVFilterContext* insert_filter(AVFilterGraph& graph, AVFilterLink* link, const char* kind,
                               const std::string& arguments);

/// Takes out the filters of these kinds that have one output. Their first inputs pass, and the others are dropped.
void bypass(AVFilterGraph& graph, const std::vector<std::string_view>& kinds);
/// Gives filters of these kinds the fine clock, where theirs ticks too seldom to place a frame between two others.
void refine_clocks(AVFilterGraph& graph, const std::vector<std::string_view>& kinds);

}  // namespace avdenoise::media
