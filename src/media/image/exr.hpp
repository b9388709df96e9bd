#pragma once

// EXR, through OpenEXR.

#include <optional>
#include <span>
#include <string>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

Contents describe_exr(const std::string& path);
/// Whether the last row of the last part can be read.
bool has_last_exr_rows(const std::string& path);
/// The picture is that `window` of the layer, or else the display window. It is black where the file has no samples.
Image read_exr(const std::string& path, int layer, std::optional<Box> window);

/// Takes gray and RGB floats, premultiplied. `images` are one picture, or one for each layer of the EXR that they came
/// from, whose other channels and attributes are then kept. `fault` is set if some of those are damaged.
std::string write_exr(std::span<const Image> images, const WriteOptions& options, std::string& fault);

}  // namespace avdenoise::media::image
