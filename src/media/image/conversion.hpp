#pragma once

// Changes of a raster's depth, channels and alpha. Floats are never clipped.

#include "src/media/image/raster.hpp"

namespace avdenoise::media::image {

/// A format of `a`'s size that loses nothing of either picture.
VideoFormat widest(const VideoFormat& a, const VideoFormat& b);

/// `format` is the raster's own, or else a `plain_format` of its size. RGB cannot become YUV. YUV is read as JPEG's,
/// and RGB becomes gray by BT.709's weights.
Raster converted(Raster raster, const VideoFormat& format);
/// Scales a plane of full range.
Plane at_depth(Plane plane, int bit_depth);

/// Instruments store counts as floats, while the denoiser needs white near 1. If most of the picture is far above that,
/// this is the power of two under which nearly all of it lies. Otherwise it is 1.
float find_white(const Raster& floats);
/// Multiplies the colours of a picture of floats. That is exact for a power of two.
void scale_colors(Raster& floats, float factor);

/// For 8 and 16 bits: turns signed samples into unsigned ones, and white into black. A second call undoes the first.
void flip_bits(Plane& plane, bool is_signed, bool is_inverted);

/// These take gray or RGB with alpha. Light that has no alpha at all is not divided.
void multiply_by_alpha(Raster& raster);
void divide_by_alpha(Raster& raster);
bool is_opaque(const Raster& raster);

/// 1 where a pixel has neither alpha nor light. The plane has no size if those are all the pixels without alpha.
Plane find_empty_pixels(const Raster& raster);
/// Takes the light from the pixels that have no alpha and are marked in such a plane.
void clear_empty_pixels(Raster& raster, const Plane& empty);

}  // namespace avdenoise::media::image
