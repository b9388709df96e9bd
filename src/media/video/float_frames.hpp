#pragma once

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Turns a frame of half floats or packed floats, as later FFmpegs decode EXR and TIFF, into planes of 32-bit floats
/// with the same values. swscale would round them to 16-bit integers, and clip them at 1. Other frames pass unchanged.
FramePtr with_planar_floats(FramePtr frame);

}  // namespace avdenoise::media
