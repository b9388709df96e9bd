#pragma once

// Whole numbers of 1 to 8 bytes within a header.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace avdenoise::media::image {

enum class ByteOrder { little, big };

/// Bytes past the end count as 0.
inline std::uint64_t number_at(std::string_view bytes, std::size_t at, std::size_t size, ByteOrder order) {
  std::uint64_t number = 0;
  for (std::size_t byte = 0; byte < size; ++byte) {
    const std::size_t place = at + (order == ByteOrder::big ? byte : size - 1 - byte);
    number = number << 8 | (place < bytes.size() ? static_cast<std::uint8_t>(bytes[place]) : 0);
  }
  return number;
}

inline std::string bytes_of(std::uint64_t number, std::size_t size, ByteOrder order) {
  std::string bytes(size, '\0');
  for (std::size_t byte = 0; byte < size; ++byte) {
    bytes[order == ByteOrder::big ? size - 1 - byte : byte] = static_cast<char>(number >> (8 * byte));
  }
  return bytes;
}

}  // namespace avdenoise::media::image
