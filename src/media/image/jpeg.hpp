#pragma once

// JPEG, through libjpeg.

#include <iosfwd>
#include <string>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

Contents describe_jpeg(std::istream& file);
/// YCbCr stays so, at its own subsampling wherever the upright picture can have that.
Image read_jpeg(std::istream& file);

/// Takes 8 bits of gray, of RGB, or of YUV in JPEG's own range and matrix.
std::string write_jpeg(const Image& image, const WriteOptions& options);

}  // namespace avdenoise::media::image
