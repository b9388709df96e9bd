#include "src/media/grain/tiling.hpp"

#include <algorithm>
#include <cmath>

namespace avdenoise::grain {
namespace {

/// The multiples of these two, the powers of the plastic number's reciprocal, cover a square evenly.
constexpr double kStepX = 0.7548776662466927;
constexpr double kStepY = 0.5698402909980532;

/// With fewer tiles in a frame, the corners would count for too much.
constexpr int kFewestWithCorner = 4;

int place(std::int64_t number, double step, int last) {
  return static_cast<int>(std::fmod(static_cast<double>(number) * step, 1) * (last + 1));
}

template <class Sample>
std::vector<std::int16_t> read(PlaneView plane, int bit_depth, Offset corner, int width, int height) {
  constexpr int kMost = (1 << kTileDepth) - 1;
  std::vector<std::int16_t> samples(static_cast<std::size_t>(width) * height);
  const std::byte* first = plane.top_left + corner.y * plane.row_bytes + corner.x * plane.column_bytes;
  for (int y = 0; y < height; ++y) __builtin_prefetch(first + y * plane.row_bytes);  // Each row would miss the cache.
  for (int y = 0; y < height; ++y) {
    const std::byte* row = first + y * plane.row_bytes;
    for (int x = 0; x < width; ++x) {
      const int sample = *reinterpret_cast<const Sample*>(row + x * plane.column_bytes);
      const int rounded = ((sample << kTileDepth) + (1 << (bit_depth - 1))) >> bit_depth;
      samples[y * width + x] = static_cast<std::int16_t>(std::min(rounded, kMost));
    }
  }
  return samples;
}

}  // namespace

Tiling::Tiling(const VideoFormat& format)
    : planes_(format.color_model == ColorModel::gray ? 1 : 3),
      chroma_(planes_ == 1 ? Subsampling{} : Subsampling{format.chroma_shift_x, format.chroma_shift_y}),
      tile_width_(std::min(format.width, kTileSide)),
      tile_height_(std::min(format.height, kTileSide)),
      last_place_{format.width - tile_width_, format.height - tile_height_},
      count_(std::min(kMostTiles, format.width * format.height / (tile_width_ * tile_height_))) {}

std::vector<Tile> Tiling::cut(const PictureView& picture, std::int64_t frame_index, int most) const {
  const auto read_plane = picture.bit_depth > 8 ? read<std::uint16_t> : read<std::uint8_t>;
  std::vector<Tile> tiles(std::min(count_, most));
  std::int64_t number = frame_index * count_;
  for (Tile& tile : tiles) {
    Offset luma{place(number, kStepX, last_place_.x), place(number, kStepY, last_place_.y)};
    // Chance would seldom put a tile on a thin bar, so each frame's last lies in one of two opposite corners.
    if (count_ >= kFewestWithCorner && (number + 1) % count_ == 0) luma = frame_index % 2 == 0 ? Offset{} : last_place_;
    luma = {luma.x >> chroma_.x << chroma_.x, luma.y >> chroma_.y << chroma_.y};
    for (int plane = 0; plane < planes_; ++plane) {
      const Offset corner{luma.x >> subsampling(plane).x, luma.y >> subsampling(plane).y};
      tile[plane] = read_plane(picture.planes[plane], picture.bit_depth, corner, width(plane), height(plane));
    }
    ++number;
  }
  return tiles;
}

}  // namespace avdenoise::grain
