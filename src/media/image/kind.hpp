#pragma once

#include <array>
#include <cstddef>

namespace avdenoise::media::image {

enum class Kind { dpx, tiff, exr, png, jpeg };

inline const char* name_of(Kind kind) {
  return std::array{"dpx", "tiff", "exr", "png", "jpeg"}[static_cast<std::size_t>(kind)];
}

}  // namespace avdenoise::media::image
