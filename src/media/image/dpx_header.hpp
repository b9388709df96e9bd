#pragma once

// The fields of a DPX's header, by SMPTE 268M.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/media/image/dpx_packing.hpp"
#include "src/media/image/header.hpp"

namespace avdenoise::media::image::dpx {

struct Place {
  std::size_t at;
  std::size_t size;
};

/// The part that every file has. The film and television fields follow it, and then the user's.
inline constexpr std::size_t kGenericBytes = 1664;
inline constexpr std::size_t kIndustryBytes = 384;
inline constexpr std::uint32_t kUndefined = 0xffffffff;

inline constexpr Place kImageOffset{4, 4};
inline constexpr Place kFileSize{16, 4};
inline constexpr Place kCreator{160, 100};
inline constexpr Place kOrientation{768, 2};
inline constexpr Place kElementCount{770, 2};
inline constexpr Place kWidth{772, 4};
inline constexpr Place kHeight{776, 4};
inline constexpr Place kInputDevice{1556, 32};
inline constexpr Place kPixelWidth{1628, 4};
inline constexpr Place kPixelHeight{1632, 4};
inline constexpr Place kFilmRate{1724, 4};
inline constexpr Place kTimecode{1920, 4};
inline constexpr Place kVideoRate{1940, 4};

inline constexpr int kMostElements = 8;
constexpr Place element_place(std::size_t index) { return {780 + 72 * index, 72}; }

/// Within an element's fields.
inline constexpr Place kIsSigned{0, 4};
inline constexpr Place kBlack{4, 4};
inline constexpr Place kBlackQuantity{8, 4};
inline constexpr Place kWhite{12, 4};
inline constexpr Place kWhiteQuantity{16, 4};
inline constexpr Place kDescriptor{20, 1};
inline constexpr Place kTransfer{21, 1};
inline constexpr Place kColorimetry{22, 1};
inline constexpr Place kDepth{23, 1};
inline constexpr Place kMethod{24, 2};
inline constexpr Place kEncoding{26, 2};
inline constexpr Place kOffset{28, 4};
inline constexpr Place kRowPadding{32, 4};
inline constexpr Place kImagePadding{36, 4};

enum Descriptor { kRed = 1, kLuma = 6, kRgb = 50, kRgba, kAbgr, kYuv422 = 100, kYuva422, kYuv444, kYuva444 };

/// The codes for a transfer or for colorimetry that H.273 has too. The first that fits is the one to write.
inline constexpr std::array<std::pair<int, ColorCode>, 4> kColorCodes{
    {{6, kBt709}, {5, kBt709}, {7, kBt601Pal}, {8, kBt601Ntsc}}};
inline constexpr int kLinearTransfer = 2;

/// A header, or the fields of one element.
struct Record {
  std::string bytes;
  ByteOrder order = ByteOrder::big;

  /// A field that a short header lacks is undefined, and cannot be set.
  [[nodiscard]] std::uint32_t get(Place place) const {
    return has(place) ? static_cast<std::uint32_t>(number_at(bytes, place.at, place.size, order)) : kUndefined;
  }
  void set(Place place, std::uint64_t number) {
    if (has(place)) bytes.replace(place.at, place.size, bytes_of(number, place.size, order));
  }
  [[nodiscard]] bool has(Place place) const { return place.at + place.size <= bytes.size(); }
  [[nodiscard]] std::string text(Place place) const { return bytes.substr(place.at, place.size); }
};

inline Record header_of(std::string_view bytes) {
  return {std::string(bytes), bytes.starts_with("SDPX") ? ByteOrder::big : ByteOrder::little};
}

/// For each sample of a pixel, or of two where chroma is subsampled, the plane that it belongs to.
inline std::vector<int> planes_in_turn(std::uint32_t descriptor) {
  if (descriptor < 10) return {0};
  if (descriptor == kRgb) return {0, 1, 2};
  if (descriptor == kRgba) return {0, 1, 2, 3};
  if (descriptor == kAbgr) return {3, 2, 1, 0};
  if (descriptor == kYuv422) return {1, 0, 2, 0};
  if (descriptor == kYuva422) return {1, 0, 3, 2, 0, 3};
  if (descriptor == kYuv444) return {1, 0, 2};
  if (descriptor == kYuva444) return {1, 0, 2, 3};
  throw Unsupported("it has a DPX image element of the unknown sort " + std::to_string(descriptor));
}

inline bool is_subsampled(std::uint32_t descriptor) { return descriptor == kYuv422 || descriptor == kYuva422; }

inline std::size_t samples_a_pixel(std::uint32_t descriptor) {
  return planes_in_turn(descriptor).size() / (is_subsampled(descriptor) ? 2 : 1);
}

inline DpxPacking packing_of(const Record& element) {
  return {static_cast<int>(element.get(kDepth)), static_cast<int>(element.get(kMethod)), element.order,
          samples_a_pixel(element.get(kDescriptor)) == 1};
}

/// Calls `move(sample in the plane, sample in the file's row)` for each sample of row `y`.
template <class Planes, class Move>
void for_each_sample(Planes& planes, std::uint32_t descriptor, int y, std::vector<std::uint32_t>& line, Move move) {
  const std::vector<int> turns = planes_in_turn(descriptor);
  for (auto turn = turns.begin(); turn != turns.end(); ++turn) {
    const std::size_t step = std::ranges::count(turns, *turn);
    with_sample_type(planes[*turn], [&]<class Sample>(Sample) {
      auto* row = planes[*turn].template row<Sample>(y) + std::count(turns.begin(), turn, *turn);
      std::uint32_t* stored = line.data() + (turn - turns.begin());
      for (std::size_t at = 0, stride = turns.size(), end = line.size() / stride; at < end; ++at) {
        move(row[at * step], stored[at * stride]);
      }
    });
  }
}

/// YCbCr has limited range unless its black and white say otherwise, and gray only if they say so.
inline bool is_full_range(const Record& element) {
  const std::uint32_t depth = element.get(kDepth);
  const auto states = [&](std::uint32_t black, std::uint32_t white) {
    return element.get(kBlack) == black && element.get(kWhite) == white;
  };
  if (depth > 16) return true;
  if (element.get(kDescriptor) >= kYuv422) return states(0, (1U << depth) - 1);
  return element.get(kDescriptor) != kLuma || !states(16U << (depth - 8), 235U << (depth - 8));
}

}  // namespace avdenoise::media::image::dpx
