#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "avdenoise/frame.hpp"
#include "src/media/grain/description.hpp"

namespace avdenoise::grain {

/// Tiles hold 10 bits at every depth: finer than any visible grain, yet a tile's products sum within 32 bits.
inline constexpr int kTileDepth = 10;
inline constexpr int kTileSide = 32;
/// Enough for a scene of one frame.
inline constexpr int kMostTiles = 24;

/// Integer samples in host memory. With a step for each axis, it can show a turned picture upright.
struct PlaneView {
  const std::byte* top_left = nullptr;
  std::ptrdiff_t column_bytes = 0;
  std::ptrdiff_t row_bytes = 0;
};

struct PictureView {
  std::array<PlaneView, 3> planes;
  int bit_depth = 8;
};

/// Y, U and V of one part of a picture. Each has its rows one after another.
using Tile = std::array<std::vector<std::int16_t>, 3>;

/// Picks the parts of each frame that are measured. Their number is bounded, and they move from frame to frame.
class Tiling {
 public:
  /// `format` is gray, or YUV that is subsampled by 2 at most.
  explicit Tiling(const VideoFormat& format);

  /// Gives up to `most` tiles. Frames of one index are cut at the same places, in the same order.
  [[nodiscard]] std::vector<Tile> cut(const PictureView& picture, std::int64_t frame_index, int most) const;

  [[nodiscard]] int planes() const { return planes_; }
  [[nodiscard]] Subsampling subsampling(int plane) const { return plane == 0 ? Subsampling{} : chroma_; }
  [[nodiscard]] int width(int plane) const { return tile_width_ >> subsampling(plane).x; }
  [[nodiscard]] int height(int plane) const { return tile_height_ >> subsampling(plane).y; }

 private:
  int planes_;
  Subsampling chroma_;
  int tile_width_;
  int tile_height_;
  Offset last_place_;
  int count_;
};

}  // namespace avdenoise::grain
