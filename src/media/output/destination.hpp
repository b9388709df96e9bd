#pragma once

#include "src/media/files/request.hpp"
#include "src/media/input/excerpt.hpp"
#include "src/media/input/item.hpp"

namespace avdenoise::media {

/// Where the denoised pictures go: a video file, or images.
class Destination {
 public:
  virtual ~Destination() = default;

  /// `format` has the depth that `write` needs: the video's, unless the encoder lacks it.
  [[nodiscard]] virtual Plan plan() const = 0;

  virtual void write(Item item) = 0;
  /// Returns how many packets of the other streams were lost to damage.
  [[nodiscard]] virtual int finish(const TimeSpan& span) = 0;
  virtual void commit() = 0;
};

}  // namespace avdenoise::media
