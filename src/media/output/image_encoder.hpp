#pragma once

#include <string>
#include <utility>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

using EncoderOptions = std::vector<std::pair<std::string, std::string>>;

/// The bytes of an image file that shows `frame`. Throws `UsageError` for an option that the encoder does not take.
std::string encode_image(const AVFrame& frame, AVCodecID codec, const EncoderOptions& options = {},
                         AVRational frame_rate = {0, 1});

}  // namespace avdenoise::media
