#pragma once

// Image files of any kind. What is read goes by a file's first bytes, and not by its name.

#include <optional>
#include <span>
#include <string>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

/// Nothing for a file of another sort, or one that cannot be read.
std::optional<Kind> kind_of_file(const std::string& path);

/// These throw `Unsupported`, or another `std::runtime_error` for a damaged file.
Contents describe_file(const std::string& path);

struct Choice {
  std::uint64_t page_offset = 0;
  int layer = 0;
  std::optional<Box> window;  ///< Of an EXR. Default: its display window.
};
Image read_file(const std::string& path, const Choice& choice);

/// Whether the file is empty, or starts as an image does and lacks its end. Of a whole one, little is read.
bool is_unfinished(const std::string& path);

/// The format nearest to `wanted` that a file of this kind can have. It is not YUV.
VideoFormat storable_format(Kind kind, VideoFormat wanted);

/// The bytes of a file. Only an EXR takes several `images`, or sets `fault`: see `write_exr`.
std::string write_file(Kind kind, std::span<const Image> images, const WriteOptions& options, std::string& fault);

}  // namespace avdenoise::media::image
