#pragma once

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Throws for Dolby Vision whose pictures are green and purple without its metadata, as those of profile 5 are.
void require_base_layer(const AVStream& video, const AVFrame& first_frame);

}  // namespace avdenoise::media
