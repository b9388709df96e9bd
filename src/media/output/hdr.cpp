#include "src/media/output/hdr.hpp"

#include <fmt/core.h>

#include <cstring>
#include <optional>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

namespace avdenoise::media {
namespace {

template <class Metadata>
std::optional<Metadata> read(const SideData& side_data, AVPacketSideDataType type) {
  const auto found = side_data.find(type);
  if (found == side_data.end() || found->second.size() < sizeof(Metadata)) return std::nullopt;
  Metadata metadata{};
  std::memcpy(&metadata, found->second.data(), sizeof metadata);
  return metadata;
}

/// SMPTE ST 2086 counts chromaticity in steps of 0.00002, and luminance in steps of 0.0001 cd/m2.
std::int64_t in_steps(AVRational value, int steps_a_unit) {
  return value.den > 0 ? av_rescale(value.num, steps_a_unit, value.den) : 0;
}

std::string point(const AVRational* xy) {
  return fmt::format("({},{})", in_steps(xy[0], 50000), in_steps(xy[1], 50000));
}

}  // namespace

std::string hdr10_parameters(const SideData& side_data, std::string_view display_key, std::string_view light_key) {
  std::string text;
  const auto display = read<AVMasteringDisplayMetadata>(side_data, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (display && display->has_primaries != 0 && display->has_luminance != 0) {
    text = fmt::format("{}=G{}B{}R{}WP{}L({},{})", display_key, point(display->display_primaries[1]),
                       point(display->display_primaries[2]), point(display->display_primaries[0]),
                       point(display->white_point), in_steps(display->max_luminance, 10000),
                       in_steps(display->min_luminance, 10000));
  }
  if (const auto light = read<AVContentLightMetadata>(side_data, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)) {
    text += fmt::format("{}{}={},{}", text.empty() ? "" : ":", light_key, light->MaxCLL, light->MaxFALL);
  }
  return text;
}

void offer_hdr10(const SideData& side_data, AVCodecContext& encoder) {
  for (const auto& [in_stream, in_frame] : {
           std::pair{AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
           std::pair{AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
       }) {
    if (side_data.contains(in_stream)) offer_side_data(encoder, in_frame, side_data.at(in_stream));
  }
}

}  // namespace avdenoise::media
