#include "src/media/video/graph_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/media/video/orientation.hpp"

namespace avdenoise::media {

void warn_of_surprises(const GraphPlan& plan, const std::string& pixel_format, Notifier& notifier) {
  const GraphText& graph = plan.setup.graph;
  const VideoProperties& input = plan.setup.input;
  const VideoProperties& output = plan.output;
  if (orientation_of(input) != Orientation{}) {
    notifier.warn(fmt::format("the video has a rotation or a flip, and {} sees it as stored ({}x{}), not upright",
                              graph.option, input.format.width, input.format.height));
  }
  if (output.color.matrix == AVCOL_SPC_UNSPECIFIED && input.color.matrix != AVCOL_SPC_UNSPECIFIED &&
      output.format.color_model == ColorModel::yuv) {
    notifier.warn(graph.option + " leaves the matrix untagged; end the graph with setparams=colorspace=NAME");
  }

  auto [conversions, named] = plan.formats;
  const Samples result = samples_of(output.format);
  if (!pixel_format.empty()) {
    named.push_back(samples_of(find_pixel_format(pixel_format)).value());
  } else if (!conversions.empty() && result != samples_of(input.format) && std::ranges::count(named, result) == 0) {
    notifier.warn(fmt::format("{} turns {} into {} to suit a filter; --pixel-format chooses the output's format",
                              graph.option, name_of(input.pixel_format), name_of(output.pixel_format)));
  }
  // No later format brings back the bits that are lost on the way.
  int wanted_depth = input.format.bit_depth;
  for (const Samples& samples : named) wanted_depth = std::min(wanted_depth, samples.bit_depth);
  int least_depth = wanted_depth;
  for (const Conversion& conversion : conversions) least_depth = std::min(least_depth, conversion.to.bit_depth);
  if (least_depth < wanted_depth) {
    notifier.warn(fmt::format("{} has a filter that works in {} bits, so the precision of {} bits is lost",
                              graph.option, least_depth, wanted_depth));
  }
}

}  // namespace avdenoise::media
