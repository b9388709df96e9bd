#pragma once

// DPX has no library in common use, so it is read and written here.

#include <cstdint>
#include <string>
#include <string_view>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

inline constexpr std::size_t kDpxHeadBytes = 2048;

/// `head` is the file's first `kDpxHeadBytes`, or all of a shorter one.
Contents describe_dpx(std::string_view head, std::uint64_t file_size);
Image read_dpx(std::string_view file);

/// Takes gray without alpha, RGB, and YUV of 4:4:4 or of 4:2:2 with an even width, in 8, 10, 12 or 16 bits or floats.
std::string write_dpx(const Image& image, const WriteOptions& options);

}  // namespace avdenoise::media::image
