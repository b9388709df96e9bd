#include "src/media/image/segments.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "src/media/image/bytes.hpp"

namespace avdenoise::media::image {
namespace {

using namespace std::string_view_literals;

/// The keyword, and then the flags, the language and the translation of an uncompressed iTXt chunk.
constexpr std::string_view kXmpChunkStart = "XML:com.adobe.xmp\0\0\0\0\0"sv;
constexpr std::string_view kXmpSegmentStart = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr std::string_view kExifSegmentStart = "Exif\0\0"sv;
constexpr std::string_view kApp1 = "\xe1";
constexpr std::size_t kMostSegmentBytes = 65533;
/// PNG stores a gamma or a chromaticity times this.
constexpr double kPngUnit = 100000;
constexpr int kGamma22 = 4;
constexpr int kGamma28 = 5;

bool is_any_of(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, type) > 0;
}

bool has(const std::vector<Segment>& segments, std::string_view type, std::string_view start = "") {
  return std::ranges::any_of(segments,
                             [&](const Segment& each) { return each.type == type && each.data.starts_with(start); });
}

std::string word(double number) { return bytes_of(std::llround(number), 4, ByteOrder::big); }

/// An Exif block is kept as it is while it holds, since the maker's note cannot be moved.
bool exif_holds(const Header& header) { return !header.changes.places && !header.changes.colors(); }

void add_color_chunks(std::vector<Segment>& chunks, const Header& header) {
  if (header.transfer == kSrgb && (header.primaries == kBt709 || header.primaries == kUnspecified)) {
    return chunks.push_back({"sRGB", std::string(1, '\0')});
  }
  if (header.transfer != kUnspecified && header.primaries != kUnspecified) {
    chunks.push_back({"cICP", {static_cast<char>(header.primaries), static_cast<char>(header.transfer), 0, 1}});
  }
  for (const auto& [transfer, gamma] : {std::pair<int, double>{kLinear, 1}, {kGamma22, 2.2}, {kGamma28, 2.8}}) {
    if (header.transfer == transfer) chunks.push_back({"gAMA", word(kPngUnit / gamma)});
  }
  const auto fits = [](float number) { return number >= 0 && number <= 1; };
  if (header.chromaticities && std::ranges::all_of(*header.chromaticities, fits)) {
    chunks.push_back({"cHRM"});
    for (const int at : {6, 7, 0, 1, 2, 3, 4, 5}) chunks.back().data += word(kPngUnit * (*header.chromaticities)[at]);
  }
}

}  // namespace

void adopt_png_chunk(Header& header, Segment chunk) {
  const std::string& type = chunk.type;
  const auto number = [&](std::size_t at, std::size_t size) {
    return static_cast<double>(number_at(chunk.data, at, size, ByteOrder::big));
  };
  if (type == "pHYs") {
    const bool is_in_meters = number(8, 1) == 1;
    const double scale = is_in_meters ? 100 : 1;
    header.resolution = checked(
        {number(0, 4) / scale, number(4, 4) / scale, is_in_meters ? Resolution::kCentimeter : Resolution::kNone});
    return;
  }
  if (type == "iTXt" && chunk.data.starts_with(kXmpChunkStart)) {
    header.xmp = chunk.data.substr(kXmpChunkStart.size());
    return;
  }
  if (type == "eXIf") adopt_fields(header, read_exif(chunk.data));
  if (type == "cICP" || (type == "sRGB" && !has(header.native.segments, "cICP"))) {
    header.primaries = type == "cICP" ? static_cast<int>(number(0, 1)) : kBt709;
    header.transfer = type == "cICP" ? static_cast<int>(number(1, 1)) : kSrgb;
  }
  if (type == "gAMA" && number(0, 4) == kPngUnit && header.transfer == kUnspecified) header.transfer = kLinear;
  if (type == "cHRM") {
    Chromaticities& points = header.chromaticities.emplace();
    for (std::size_t at = 0; at < points.size(); ++at)
      points[(at + 6) % 8] = static_cast<float>(number(4 * at, 4) / kPngUnit);
  }
  // The case of these two letters says that a chunk is optional, and that an editor may copy it unread.
  const bool is_safe_to_copy = type.size() == 4 && type.front() >= 'a' && type.back() >= 'a';
  if (is_safe_to_copy || is_any_of(type, {"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI", "tIME"})) {
    header.native.segments.push_back(std::move(chunk));
  }
}

std::vector<Segment> png_chunks_of(const Header& header) {
  std::vector<Segment> chunks = header.native.segments;
  const bool keeps_colors = header.kind == Kind::png && !header.changes.colors();
  std::erase_if(chunks, [&](const Segment& chunk) {
    return (!keeps_colors && is_any_of(chunk.type, {"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI"})) ||
           (chunk.type == "eXIf" && !exif_holds(header)) || (chunk.type == "oFFs" && header.changes.places);
  });
  if (!keeps_colors && header.icc_profile.empty()) add_color_chunks(chunks, header);
  if (const std::string exif = exif_of(header); !exif.empty() && !has(chunks, "eXIf")) chunks.push_back({"eXIf", exif});
  if (!header.xmp.empty()) chunks.push_back({"iTXt", std::string(kXmpChunkStart) + header.xmp});
  if (const std::optional<Resolution>& resolution = header.resolution) {
    const bool has_unit = resolution->unit != Resolution::kNone;
    const Resolution whole = has_unit ? *resolution : in_whole_numbers(*resolution);
    const double scale = resolution->unit == Resolution::kInch ? 100 / 2.54 : has_unit ? 100 : 1;
    chunks.push_back({"pHYs", word(whole.across * scale) + word(whole.down * scale) + static_cast<char>(has_unit)});
  }
  return chunks;
}

void adopt_jpeg_segment(Header& header, Segment segment) {
  const std::string_view data = segment.data;
  if (segment.type == kApp1 && data.starts_with(kXmpSegmentStart)) {
    header.xmp = data.substr(kXmpSegmentStart.size());
    return;
  }
  if (segment.type == kApp1 && data.starts_with(kExifSegmentStart) &&
      !has(header.native.segments, kApp1, kExifSegmentStart)) {
    adopt_fields(header, read_exif(data.substr(kExifSegmentStart.size())));
  }
  // libjpeg writes APP0, APP14 and the profile anew. The rest of APP2 points to pictures after this one, and APP11
  // signs the old samples.
  if (!is_any_of(segment.type, {"\xe0", "\xe2", "\xeb", "\xee"})) header.native.segments.push_back(std::move(segment));
}

std::vector<Segment> jpeg_segments_of(const Header& header) {
  std::vector<Segment> segments = header.native.segments;
  const auto is_exif = [](const Segment& each) {
    return each.type == kApp1 && each.data.starts_with(kExifSegmentStart);
  };
  if (!exif_holds(header)) std::erase_if(segments, is_exif);
  if (const std::string exif = exif_of(header); !exif.empty() && std::ranges::none_of(segments, is_exif)) {
    segments.insert(segments.begin(), {std::string(kApp1), std::string(kExifSegmentStart) + exif});
  }
  if (!header.xmp.empty()) {
    segments.insert(std::ranges::find_if_not(segments, is_exif),
                    {std::string(kApp1), std::string(kXmpSegmentStart) + header.xmp});
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.data.size() > kMostSegmentBytes; });
  return segments;
}

}  // namespace avdenoise::media::image
