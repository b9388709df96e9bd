#include "src/media/video/orientation.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"

namespace avdenoise::media {
namespace {

/// A transposition reads across rows; a tile of them stays in the cache.
constexpr int kTileSide = 64;

template <class Sample>
void turn_plane(const FrameView& from, const FrameView& to, int plane, PlaneShape shape, Orientation orientation) {
  const int width = static_cast<int>(shape.row_bytes / sizeof(Sample));
  for (int left = 0; left < width; left += kTileSide) {
    for (int y = 0; y < shape.rows; ++y) {
      const int v = orientation.flips_y ? shape.rows - 1 - y : y;
      auto* row = row_of<Sample>(to, plane, y);
      for (int x = left; x < std::min(left + kTileSide, width); ++x) {
        const int u = orientation.flips_x ? width - 1 - x : x;
        row[x] = orientation.transposes ? row_of<Sample>(from, plane, u)[v] : row_of<Sample>(from, plane, v)[u];
      }
    }
  }
}

AVChromaLocation turned(AVChromaLocation location, Orientation orientation) {
  // By vertical, then horizontal position. Chroma at the right edge has no name.
  constexpr std::array<std::array<AVChromaLocation, 3>, 3> kGrid{{
      {AVCHROMA_LOC_TOPLEFT, AVCHROMA_LOC_TOP, AVCHROMA_LOC_UNSPECIFIED},
      {AVCHROMA_LOC_LEFT, AVCHROMA_LOC_CENTER, AVCHROMA_LOC_UNSPECIFIED},
      {AVCHROMA_LOC_BOTTOMLEFT, AVCHROMA_LOC_BOTTOM, AVCHROMA_LOC_UNSPECIFIED},
  }};
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 2; ++x) {
      if (kGrid[y][x] != location) continue;
      const int u = orientation.transposes ? y : x;
      const int v = orientation.transposes ? x : y;
      return kGrid[orientation.flips_y ? 2 - v : v][orientation.flips_x ? 2 - u : u];
    }
  }
  return location;
}

}  // namespace

std::optional<Orientation> orientation_of(const VideoProperties& video) {
  std::array<std::int32_t, 9> matrix{};
  const auto found = video.side_data.find(AV_PKT_DATA_DISPLAYMATRIX);
  if (found == video.side_data.end() || found->second.size() < sizeof matrix) return Orientation{};
  std::memcpy(matrix.data(), found->second.data(), sizeof matrix);
  // A stored point (x, y) is shown at (a x + c y, b x + d y).
  const auto [a, b, c, d] = std::array{matrix[0], matrix[1], matrix[3], matrix[4]};
  if (b == 0 && c == 0) return Orientation{.flips_x = a < 0, .flips_y = d < 0};
  if (a == 0 && d == 0) return Orientation{.transposes = true, .flips_x = c < 0, .flips_y = b < 0};
  return std::nullopt;
}

VideoProperties turned(VideoProperties video, Orientation orientation) {
  VideoFormat& format = video.format;
  std::erase_if(video.side_data, [](const auto& entry) {
    return entry.first == AV_PKT_DATA_DISPLAYMATRIX || counts_pixels(entry.first);
  });
  video.color.chroma_location = turned(video.color.chroma_location, orientation);
  if (orientation.transposes) {
    std::swap(format.width, format.height);
    std::swap(format.chroma_shift_x, format.chroma_shift_y);
    format.field_order = FieldOrder::progressive;
    if (video.sample_aspect_ratio.num > 0) video.sample_aspect_ratio = av_inv_q(video.sample_aspect_ratio);
  } else if (orientation.flips_y && format.height % 2 == 0 && format.field_order != FieldOrder::progressive) {
    format.field_order = format.field_order == FieldOrder::top_first ? FieldOrder::bottom_first : FieldOrder::top_first;
  }
  return video;
}

void turn(const FrameView& from, const FrameView& to, const VideoFormat& turned_format, Orientation orientation) {
  auto* turn_one = turned_format.bit_depth > 8 ? turn_plane<std::uint16_t> : turn_plane<std::uint8_t>;
  if (turned_format.bit_depth == kFloatDepth) turn_one = turn_plane<float>;
  for (int plane = 0; plane < plane_count(turned_format); ++plane) {
    turn_one(from, to, plane, plane_shape(turned_format, plane), orientation);
  }
}

}  // namespace avdenoise::media
