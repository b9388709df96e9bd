#pragma once

// The tagged fields that TIFF and Exif share. One reader serves both, so that they can pass from one to the other.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace avdenoise::media::image {

struct Field {
  int type = 0;       ///< By TIFF's numbers.
  std::string bytes;  ///< At least one value. Numbers are little-endian.

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] double number(std::size_t index = 0) const;
};

/// Fields by their tags.
using Directory = std::map<int, Field>;

struct Fields {
  Directory main;
  Directory exif;
  Directory gps;
};

/// Gives `size` bytes from an offset. Both are within the file.
using ReadAt = std::function<std::string(std::uint64_t offset, std::uint64_t size)>;

/// The directory at `offset` in a TIFF or BigTIFF, or else its first, with those that it points to. Fields that are
/// malformed, or only say where samples lie, are passed over.
Fields read_fields(const ReadAt& read, std::uint64_t file_size, std::optional<std::uint64_t> offset);

/// An Exif block is a TIFF without samples.
Fields read_exif(std::string_view block);
/// Empty if there are no fields. The maker's note is left out, since it points into the block that it came from.
std::string write_exif(const Fields& fields);

}  // namespace avdenoise::media::image
