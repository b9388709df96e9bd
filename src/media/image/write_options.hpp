#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/media/image/kind.hpp"

namespace avdenoise::media::image {

/// How images are stored. What is not set is left to the writer.
struct WriteOptions {
  std::optional<int> compression;  ///< TIFF and EXR, by their own numbers. For PNG, zlib's level.
  std::optional<int> png_filters;  ///< As `png_set_filter` takes them.
  std::optional<int> quality;      ///< JPEG.
  std::optional<bool> is_half;     ///< EXR.
  std::optional<int> dpi;
  bool is_big_endian = false;  ///< A DPX that is not made from a DPX.
  int chroma_shift_x = 0;      ///< A JPEG that is made from RGB.
  int chroma_shift_y = 0;
};

/// Reads `--encoder-option`, whose names are FFmpeg's where it has them. Throws `std::invalid_argument`.
WriteOptions read_write_options(Kind kind, const std::vector<std::pair<std::string, std::string>>& given);

}  // namespace avdenoise::media::image
