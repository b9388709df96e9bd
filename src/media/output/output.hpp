#pragma once

#include <optional>
#include <string>

#include "src/media/input/excerpt.hpp"
#include "src/media/input/item.hpp"
#include "src/media/input/source.hpp"
#include "src/media/output/encoder.hpp"
#include "src/media/output/output_file.hpp"
#include "src/media/video/orientation.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {

/// A broadcast clock starts anywhere, and other containers would show that as hours of nothing. AVI starts at zero.
std::int64_t time_origin(const Demuxer& source, const Container& container);

/// Encodes the denoised pictures into an `OutputFile`.
class Output {
 public:
  /// `video` describes the denoised pictures. `origin` is the source time that becomes zero, and `device` is the
  /// denoiser's.
  Output(const Request& request, const Container& container, const Source& source, const VideoProperties& video,
         std::int64_t origin, Device device, Notifier& notifier);

  /// The depth that `write` needs: the video's, unless the encoder lacks it.
  [[nodiscard]] int picture_depth() const { return stored_.format.bit_depth; }
  [[nodiscard]] Plan plan() const;
  [[nodiscard]] const OutputClock& clock() const { return encoder_.clock(); }

  void write(Item item);
  /// Returns how many packets of the other streams were lost to damage.
  [[nodiscard]] int finish(const TimeSpan& span);
  void commit() { file_.commit(); }

 private:
  void warn_of_unasked_loss() const;

  const Container& container_;
  Notifier& notifier_;
  Orientation turn_;  ///< What the pictures go through because the container cannot say it.
  VideoProperties stored_;
  Encoder encoder_;
  std::optional<PicturePool> turned_pictures_;
  std::optional<Exporter> exporter_;
  OutputFile file_;
  bool loses_unasked_ = false;  ///< The encoder is lossy by default, and not by the user's choice.
  bool all_frames_were_lossless_ = true;
};

}  // namespace avdenoise::media
