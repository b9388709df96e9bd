#pragma once

// The ranges and matrices that a codec in a container can state.

#include "src/media/files/notifier.hpp"
#include "src/media/output/container.hpp"
#include "src/media/video/video_properties.hpp"

namespace avdenoise::media {

/// The matrix that a player uses. With no tag, it goes by the size.
AVColorSpace matrix_in_use(AVColorSpace tag, int width, int height);

/// A change of the picture, from its own range and matrix to those that players will read.
struct Recoloring {
  Color from;  ///< It names the matrix even where the video only implies one.
  Color to;    ///< The tags to write.
};

/// What `video` needs in order to look the same once it is stored in this way. Usually that is no change.
Recoloring recoloring_for(const VideoProperties& video, AVPixelFormat pixel_format, AVCodecID codec,
                          const Container& container);
/// Says why the samples change, if they do.
void warn_of_recoloring(const Recoloring& change, AVCodecID codec, const Container& container, Notifier& notifier);

}  // namespace avdenoise::media
