#pragma once

// How the samples of a DPX's image element lie in its bytes, by SMPTE 268M.

#include <cstdint>
#include <span>

#include "src/media/image/bytes.hpp"

namespace avdenoise::media::image {

struct DpxPacking {
  /// For 10 and 12 bits: where a word's spare bits are, if it has any.
  enum Method { kPacked, kSpareBitsLow, kSpareBitsHigh };

  int bit_depth = 10;  ///< 8, 10, 12, 16, or 32 for floats.
  int method = kSpareBitsLow;
  ByteOrder order = ByteOrder::big;
  bool is_one_channel = false;  ///< Then the first of three 10-bit samples is at the low end of its word.

  /// The bytes that this many samples reach into. A word that holds several counts whole.
  [[nodiscard]] std::uint64_t bytes_for(std::uint64_t samples) const;

  /// Reads samples from the one at `first` on. `data` must hold them.
  void unpack(const char* data, std::uint64_t first, std::span<std::uint32_t> samples) const;
  /// The reverse. Their bits in `data` must be 0.
  void pack(char* data, std::uint64_t first, std::span<const std::uint32_t> samples) const;
};

}  // namespace avdenoise::media::image
