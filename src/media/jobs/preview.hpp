#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

struct Preview {
  std::string image;                  ///< A PNG of one frame before and after denoising, and of their difference.
  std::string video;                  ///< A few seconds from that frame on, before and after side by side.
  std::optional<std::int64_t> frame;  ///< Default: one near the middle.
  std::optional<Area> region;         ///< Default: the most detailed part that fits a screen.
  double exposure_stops = 0;

  [[nodiscard]] bool is_wanted() const { return !image.empty() || !video.empty(); }
};

/// Writes the files that `preview` names. Ignores what `request` says about the output, but for `overwrite` and
/// `graph_after`. Returns the frames that are shown.
FrameRange write_preview(const Request& request, const Preview& preview, Listener& listener);

}  // namespace avdenoise::media
