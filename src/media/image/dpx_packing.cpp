#include "src/media/image/dpx_packing.hpp"

#include <bit>
#include <cstring>

namespace avdenoise::media::image {
namespace {

/// The words of an element. `Byte` is const for reading.
template <class Word, class Byte>
struct Words {
  Byte* data;
  bool is_swapped;

  [[nodiscard]] Word in_order(Word word) const {
    if constexpr (sizeof(Word) == 2) return is_swapped ? __builtin_bswap16(word) : word;
    if constexpr (sizeof(Word) == 4) return is_swapped ? __builtin_bswap32(word) : word;
    return word;
  }

  [[nodiscard]] std::uint32_t get(std::uint64_t index) const {
    Word word = 0;
    std::memcpy(&word, data + index * sizeof word, sizeof word);
    return in_order(word);
  }

  void add(std::uint64_t index, std::uint32_t bits) const {
    const Word word = in_order(static_cast<Word>(get(index) | bits));
    std::memcpy(data + index * sizeof word, &word, sizeof word);
  }
};

/// Calls `visit(words, word, shift, sample)` for each word that holds bits of each of `count` samples. The sample's
/// lowest bit is at `shift` in the word, which is negative if the word before has that bit.
template <class Byte, class Visit>
void for_each_place(const DpxPacking& packing, Byte* data, std::uint64_t first, std::size_t count, Visit visit) {
  const bool is_swapped = (packing.order == ByteOrder::big) != (std::endian::native == std::endian::big);
  const int depth = packing.bit_depth;
  const bool is_low = packing.method == DpxPacking::kSpareBitsLow;
  const auto one_a_word = [&](auto words, int shift) {
    for (std::size_t sample = 0; sample < count; ++sample) visit(words, first + sample, shift, sample);
  };
  const Words<std::uint32_t, Byte> words{data, is_swapped};
  if (depth == 8) return one_a_word(Words<std::uint8_t, Byte>{data, false}, 0);
  if (depth == 32) return one_a_word(words, 0);
  if (depth == 16 || (depth == 12 && packing.method != DpxPacking::kPacked)) {
    return one_a_word(Words<std::uint16_t, Byte>{data, is_swapped}, depth == 12 && is_low ? 4 : 0);
  }
  if (packing.method == DpxPacking::kPacked) {
    for (std::size_t sample = 0; sample < count; ++sample) {
      const std::uint64_t bit = (first + sample) * depth;
      const auto shift = static_cast<int>(bit % 32);
      visit(words, bit / 32, shift, sample);
      if (shift + depth > 32) visit(words, bit / 32 + 1, shift - 32, sample);
    }
    return;
  }
  const int first_shift = (is_low ? 2 : 0) + (packing.is_one_channel ? 0 : 20);
  const int step = packing.is_one_channel ? 10 : -10;
  for (std::size_t sample = 0; sample < count; ++sample) {
    visit(words, (first + sample) / 3, first_shift + step * static_cast<int>((first + sample) % 3), sample);
  }
}

}  // namespace

std::uint64_t DpxPacking::bytes_for(std::uint64_t samples) const {
  if (bit_depth % 8 == 0) return samples * bit_depth / 8;
  if (method == kPacked) return (samples * bit_depth + 31) / 32 * 4;
  return bit_depth == 10 ? (samples + 2) / 3 * 4 : 2 * samples;
}

void DpxPacking::unpack(const char* data, std::uint64_t first, std::span<std::uint32_t> samples) const {
  const std::uint32_t mask = UINT32_MAX >> (32 - bit_depth);
  for_each_place(*this, data, first, samples.size(), [=](auto words, std::uint64_t word, int shift, std::size_t at) {
    samples[at] = (shift >= 0 ? words.get(word) >> shift : samples[at] | words.get(word) << -shift) & mask;
  });
}

void DpxPacking::pack(char* data, std::uint64_t first, std::span<const std::uint32_t> samples) const {
  for_each_place(*this, data, first, samples.size(), [=](auto words, std::uint64_t word, int shift, std::size_t at) {
    words.add(word, shift >= 0 ? samples[at] << shift : samples[at] >> -shift);
  });
}

}  // namespace avdenoise::media::image
