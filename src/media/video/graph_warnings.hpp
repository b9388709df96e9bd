#pragma once

#include <string>

#include "src/media/video/filter_graph.hpp"

namespace avdenoise::media {

/// Warns of what the graph does to `input`, on the way to `output`, that its text does not show. `pixel_format` is that
/// of `--pixel-format`, if any.
void warn_of_surprises(const GraphText& graph, const VideoProperties& input, const VideoProperties& output,
                       const std::string& pixel_format, Notifier& notifier);

}  // namespace avdenoise::media
