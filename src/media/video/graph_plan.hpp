#pragma once

#include "src/media/video/filter_graph.hpp"

namespace avdenoise::media {

/// How a user's graph is to be run, and what it will give.
struct GraphPlan {
  GraphSetup setup;
  VideoProperties output;
  GraphFormats formats;
  bool retimes = false;        ///< It may give a frame any time at all.
  bool counts_frames = false;  ///< What it does to a frame depends on how many came before.
  bool forgets_tags = false;   ///< Its frames lack the colour tags and the field order of `output`, though those hold.
};

/// Finds that out by running other instances on blank frames, since only frames tell of fields, colour and times.
/// With `restores_format`, a picture that is converted only to suit a filter is converted back at the end.
/// Throws if the graph cannot take such video.
GraphPlan plan_graph(const GraphText& graph, const VideoProperties& input, bool restores_format);

}  // namespace avdenoise::media
