#pragma once

// Between images and FFmpeg's frames.

#include <cstddef>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/image/header.hpp"
#include "src/media/video/video_properties.hpp"

namespace avdenoise::media {

AVCodecID codec_of(image::Kind kind);

/// How many images are decoded at once, and how many are encoded.
std::size_t images_at_once();

/// The format of a picture that is stored in this orientation, once it is upright.
VideoFormat upright_format(VideoFormat stored, int orientation);
/// These turn the picture and all that lies beside it, and leave `header.orientation` as it is.
void turn_upright(image::Image& image);
void turn_back(image::Image& image);

/// The header stays with the frame, through any copy of the frame's properties.
FramePtr to_frame(image::Image image);
/// Null for a frame that was no image.
const image::Header* header_of(const AVFrame& frame);

/// `format` has the frame's size and samples.
image::Raster to_raster(const AVFrame& frame, const VideoFormat& format);
/// Nothing for primaries that FFmpeg does not know.
std::optional<image::Chromaticities> chromaticities_of(AVColorPrimaries primaries);

}  // namespace avdenoise::media
