#pragma once

// PNG, through libpng.

#include <iosfwd>
#include <string>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

Contents describe_png(std::istream& file);
/// A palette becomes RGB, a transparent colour alpha, and fewer bits 8.
Image read_png(std::istream& file);

/// Takes gray and RGB in 8 or 16 bits, with straight alpha.
std::string write_png(const Image& image, const WriteOptions& options);

}  // namespace avdenoise::media::image
