#pragma once

#include <optional>
#include <set>
#include <string>

#include "avdenoise/resample.hpp"
#include "src/media/files/notifier.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {

/// Brings frames whose size, shape, samples, range or matrix change in mid-stream to those of their video, so that they
/// look as they did. A frame of another shape gets black bars.
class Conformer {
 public:
  /// `model` is the frame that `video` was described from, whose tags a container may have overruled. Null stands for a
  /// frame that is tagged as `video` is. Messages call the video `name`.
  Conformer(const VideoProperties& video, const AVFrame* model, std::string name);

  /// Most frames pass untouched, as do all on a GPU.
  FramePtr conform(FramePtr frame);
  /// Warns of each kind of change that was met.
  void report(Notifier& notifier) const;

 private:
  [[nodiscard]] Color color_of(const AVFrame& frame) const;
  /// Where the frame goes in the video's.
  [[nodiscard]] Area place_of(const AVFrame& frame) const;
  Picture to_planes(const AVFrame& frame, const VideoFormat& format, const Color& color);
  Picture fitted(const Picture& picture, const VideoFormat& format, Area place);

  VideoProperties video_;
  AVPixelFormat planar_;  ///< It has the video's samples.
  FramePtr model_;
  std::string name_;
  std::set<std::string> changes_;
  std::optional<SampleConverter> converter_;
  Color converter_color_;
  std::optional<Resampler> resampler_;
};

}  // namespace avdenoise::media
