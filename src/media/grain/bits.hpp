#pragma once

// Bit fields as AV1 has them, the most significant first.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

namespace avdenoise::grain {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

class BitReader {
 public:
  explicit BitReader(ByteView bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t position() const { return position_; }

  bool flag() {
    if (position_ >= 8 * bytes_.size()) throw std::runtime_error("an AV1 header ends early");
    const std::size_t at = position_++;
    return (bytes_[at / 8] >> (7 - at % 8) & 1) != 0;
  }

  /// Takes up to 31 bits.
  int number(int bits) {
    int value = 0;
    while (bits-- > 0) value = 2 * value + (flag() ? 1 : 0);
    return value;
  }

  int signed_number(int bits) {
    const int value = number(bits);
    return value >= 1 << (bits - 1) ? value - (1 << bits) : value;
  }

  /// A number from 0 to `count` - 1, of which the lower ones take a bit less.
  int number_below(int count) {
    const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(count)));
    const int short_ones = (1 << bits) - count;
    const int value = number(bits - 1);
    return value < short_ones ? value : 2 * value - short_ones + number(1);
  }

  void skip(int bits) {
    while (bits-- > 0) flag();
  }

  /// Skips a flag, and `bits` more if it is set. Returns the flag.
  bool skip_optional(int bits) {
    const bool is_set = flag();
    if (is_set) skip(bits);
    return is_set;
  }

 private:
  ByteView bytes_;
  std::size_t position_ = 0;
};

class BitWriter {
 public:
  /// Starts with the first `bits` of `bytes`.
  BitWriter(ByteView bytes, std::size_t bits) {
    for (BitReader reader(bytes); reader.position() < bits;) put(reader.number(1), 1);
  }

  void put(int value, int bits) {
    while (bits-- > 0) {
      if (count_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= (value >> bits & 1) << (7 - count_++ % 8);
    }
  }

  /// The last byte is filled with zeros.
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
  std::size_t count_ = 0;
};

}  // namespace avdenoise::grain
