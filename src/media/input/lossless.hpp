#pragma once

// Codecs that can be either lossless or lossy.

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Whether the headers of a stream, or of its first packet, put its codec into a lossless mode.
bool is_in_lossless_mode(const AVCodecParameters& stream, const AVPacket& first_packet);

/// Whether the decoder says that this frame was not quantised. VP9 decides that frame by frame.
bool was_coded_losslessly(const AVFrame& frame);

}  // namespace avdenoise::media
