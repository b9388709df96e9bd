#include "src/media/image/header.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "src/media/image/bytes.hpp"

namespace avdenoise::media::image {
namespace {

enum Tag {
  kDescription = 270,
  kOrientation = 274,
  kResolutionAcross = 282,
  kResolutionDown = 283,
  kResolutionUnit = 296,
  kXmp = 700,
  kCopyright = 33432,
  kIccProfile = 34675,
  kImageJCounts = 50838,
  kImageJData = 50839,
};

/// The names of document, make, model and page, the software, date, artist and computer, white point and primaries.
constexpr std::array kCommonTags{269, 270, 271, 272, 285, 305, 306, 315, 316, 318, 319};
/// The subfile's type, its place on the page, and the page's number.
constexpr std::array kPageTags{254, 286, 287, 297};
/// SGI's matte, data type and depths, and LERC's parameters, which describe storage. Zeiss's block, which has offsets.
constexpr std::array kPrivateStorageTags{32995, 32996, 32997, 32998, 50674, 34412};
constexpr int kLastStandardTag = 600;

constexpr std::uint32_t kDropsFrames = 0x40;
constexpr std::uint32_t kTimecodeDigits = 0x3f7f7f3f;

void erase(Directory& directory, std::initializer_list<int> tags) {
  for (const int tag : tags) directory.erase(tag);
}

/// Whether a description is one in which ImageJ, OME or tifffile gives the size, the type and the order of the pages.
bool describes_stack(std::string_view text) {
  return text.starts_with("ImageJ=") || text.starts_with("{\"shape\"") || text.find("<OME") != std::string_view::npos;
}

/// Sets each orientation in an XMP packet to 1, whether it is an attribute or an element.
void set_upright(std::string& xmp) {
  for (const std::string_view start : {"tiff:Orientation=\"", "tiff:Orientation='", "<tiff:Orientation>"}) {
    const std::size_t at = xmp.find(start);
    if (at != std::string::npos && at + start.size() < xmp.size()) xmp[at + start.size()] = '1';
  }
}

bool suits(const std::string& icc_profile, const VideoFormat& format) {
  constexpr std::size_t kColorSpaceAt = 16;
  return icc_profile.size() > kColorSpaceAt &&
         icc_profile.compare(kColorSpaceAt, 4, format.color_model == ColorModel::gray ? "GRAY" : "RGB ") == 0;
}

}  // namespace

std::optional<Resolution> checked(const Resolution& resolution) {
  const auto is_plausible = [](double number) { return number > 1e-9 && number < 4e9; };
  const bool holds = is_plausible(resolution.across) && is_plausible(resolution.down) && resolution.aspect() > 0.01 &&
                     resolution.aspect() < 100;
  return holds ? std::optional(resolution) : std::nullopt;
}

Resolution in_whole_numbers(const Resolution& resolution) {
  const auto fits = [](double number) { return number == std::floor(number) && number <= UINT16_MAX; };
  if (fits(resolution.across) && fits(resolution.down)) return {resolution.across, resolution.down};
  const double across = resolution.aspect() > 1 ? std::round(30000 / resolution.aspect()) : 30000;
  return {across, std::round(across * resolution.aspect())};
}

Page::Page(std::vector<Layer> its_layers, const Header& header, std::uint64_t its_offset)
    : layers(std::move(its_layers)),
      orientation(header.orientation),
      pixel_aspect(header.resolution.value_or(Resolution{}).aspect()),
      frame_rate(header.frame_rate),
      timecode(header.timecode),
      offset(its_offset) {}

void adopt_fields(Header& header, Fields fields) {
  Directory& main = fields.main;
  const auto number = [&](int tag, double unstated) { return main.contains(tag) ? main[tag].number() : unstated; };
  if (const double code = number(kOrientation, 1); code >= 1 && code <= 8) header.orientation = static_cast<int>(code);
  const double unit = number(kResolutionUnit, Resolution::kInch);
  if ((!header.resolution || header.resolution->unit == Resolution::kNone) && unit >= 1 && unit <= 3) {
    const auto stated = checked({number(kResolutionAcross, 0), number(kResolutionDown, 0),
                                 static_cast<Resolution::Unit>(static_cast<int>(unit))});
    if (stated && (!header.resolution || header.resolution->aspect() == stated->aspect())) header.resolution = stated;
  }
  if (auto xmp = main.extract(kXmp)) header.xmp = std::move(xmp.mapped().bytes);
  if (auto profile = main.extract(kIccProfile)) header.icc_profile = std::move(profile.mapped().bytes);
  std::erase_if(main, [](const auto& entry) {
    const auto is_in = [&](const auto& tags) { return std::ranges::count(tags, entry.first) > 0; };
    return entry.first <= kLastStandardTag ? !is_in(kCommonTags) && !is_in(kPageTags) : is_in(kPrivateStorageTags);
  });
  header.fields = std::move(fields);
}

std::string exif_of(const Header& header) {
  constexpr int kShort = 3;
  Fields fields = header.fields;
  if (header.orientation != 1) fields.main[kOrientation] = {kShort, bytes_of(header.orientation, 2, ByteOrder::little)};
  return write_exif(fields);
}

void revise(Header& header, Kind kind, const VideoFormat& format) {
  const Changes& changes = header.changes;
  Directory& main = header.fields.main;
  const bool is_own_kind = header.kind == kind;
  if (changes.colors() || !suits(header.icc_profile, format)) header.icc_profile.clear();
  if (changes.colors()) {
    erase(main, {318, 319});                    // The white point and the primaries.
    erase(header.fields.exif, {40961, 42240});  // The colour space and the gamma.
  }
  if (changes.places) erase(main, {286, 287, 33550, 33922, 34264});  // The place on the page, and on GeoTIFF's map.
  if (changes.places || (!is_own_kind && header.orientation != 1)) {
    erase(header.fields.exif, {37396, 40962, 40963, 41492});  // The size, and where the subject is.
  }
  if (changes.pages) erase(main, {254, 297});  // The subfile's type and the page's number.
  if ((changes.places || changes.samples || changes.pages || !is_own_kind) && main.contains(kDescription) &&
      describes_stack(main[kDescription].bytes)) {
    erase(main, {kDescription, kImageJCounts, kImageJData});
  }
  if (changes.drops_rest) header.native.extras.clear();
  if (is_own_kind) return;
  std::erase_if(main, [](const auto& entry) {
    return entry.first != kCopyright && std::ranges::count(kCommonTags, entry.first) == 0;
  });
  header.native = {};
  header.orientation = 1;
  set_upright(header.xmp);
}

std::string timecode_text(std::uint32_t packed) {
  std::array<char, 12> text{};
  const std::uint32_t digits = packed & kTimecodeDigits;
  std::snprintf(text.data(), text.size(), "%02x:%02x:%02x%c%02x", digits >> 24, digits >> 16 & 0xff, digits >> 8 & 0xff,
                (packed & kDropsFrames) != 0 ? ';' : ':', digits & 0xff);
  const std::string time = text.data();
  const bool is_time =
      time.find_first_of("abcdef") == std::string::npos && time < "24" && time[3] < '6' && time[6] < '6';
  return is_time ? time : "";
}

std::optional<std::uint32_t> packed_timecode(const std::string& text) {
  std::array<unsigned, 4> parts{};
  char mark = 0;
  if (std::sscanf(text.c_str(), "%2x:%2x:%2x%c%2x", &parts[0], &parts[1], &parts[2], &mark, &parts[3]) != 5) {
    return std::nullopt;
  }
  const std::uint32_t digits = parts[0] << 24 | parts[1] << 16 | parts[2] << 8 | parts[3];
  if ((digits & ~kTimecodeDigits) != 0) return std::nullopt;  // It cannot count over 39 frames.
  return digits | (mark == ':' ? 0 : kDropsFrames);
}

}  // namespace avdenoise::media::image
