#pragma once

#include <vector>

#include "src/media/files/request.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {

/// Shows pictures as a player would on an ordinary screen, but for their aspect ratio: upright, in BT.709's colours,
/// and with HDR's highlights compressed.
class Screen {
 public:
  /// `stored` is the part to show, and must lie on the grid. The light is doubled `exposure_stops` times.
  Screen(const VideoProperties& video, Area stored, double exposure_stops);

  /// Returns RGB48.
  FramePtr show(const Picture& picture);

 private:
  void map_light(const FrameView& rgb) const;

  VideoFormat whole_;
  Area area_;
  VideoProperties part_;
  Exporter to_rgb_;
  std::vector<float> light_of_code_;  ///< 1 is the screen's white. Empty if the codes suit the screen as they are.
};

}  // namespace avdenoise::media
