#pragma once

// The changes of pixel format inside a filter graph, most of which libavfilter makes unasked.

#include <string>
#include <vector>

#include "src/media/video/pixel_format.hpp"

struct AVFilterGraph;

namespace avdenoise::media {

/// A `scale` filter that changes the samples.
struct Conversion {
  Samples from;
  Samples to;
  std::string next_filter;  ///< The name of the instance that takes the result.
  int next_pad = 0;

  [[nodiscard]] bool leaves_rgb() const {
    return from.color_model == ColorModel::rgb && to.color_model != ColorModel::rgb;
  }
};

struct GraphFormats {
  std::vector<Conversion> conversions;
  std::vector<Samples> named;  ///< What the user's `format` filters give.
};

/// `graph` must be configured.
GraphFormats find_formats(const AVFilterGraph& graph);

/// Makes a conversion from RGB use `matrix` and tag its frames so, where swscale would use BT.601 and tag nothing. A
/// matrix that the user gave to the filter stays. `graph` is a twin of the one that had the conversion, linked and not
/// yet configured.
void set_matrix(AVFilterGraph& graph, const Conversion& conversion, AVColorSpace matrix);

}  // namespace avdenoise::media
