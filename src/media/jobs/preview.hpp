#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Writes a PNG of one frame before and after denoising, and of their difference. Without `frame`, takes one near the
/// middle. Ignores what `request` says about the output. Returns the frame's index.
std::int64_t write_preview(const Request& request, const std::string& png_path, std::optional<std::int64_t> frame,
                           Listener& listener);

}  // namespace avdenoise::media
