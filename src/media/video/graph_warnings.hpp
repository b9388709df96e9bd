#pragma once

#include <string>

#include "src/media/files/notifier.hpp"
#include "src/media/video/graph_plan.hpp"

namespace avdenoise::media {

/// Warns of what a graph does that its text does not show. `pixel_format` is that of `--pixel-format`, if any.
void warn_of_surprises(const GraphPlan& plan, const std::string& pixel_format, Notifier& notifier);

}  // namespace avdenoise::media
