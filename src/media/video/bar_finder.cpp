#include "src/media/video/bar_finder.hpp"

#include <algorithm>

#include "src/media/video/crop.hpp"
#include "src/media/video/levels.hpp"

namespace avdenoise::media {
namespace {

constexpr float kLimitedRangeBlack = 16;

// A line shows picture if it is this many 8-bit levels over black: on the whole, as a dim scene is; in a short run, as
// lettering is; or in one sample, as a star is. Noise of sigma 4 in a bar reaches none of them.
constexpr float kDimMean = 3;
constexpr float kDimRun = 10;
constexpr float kDimSample = 40;
constexpr int kRunLength = 8;

}  // namespace

BarFinder::BarFinder(const VideoFormat& format)
    : format_(format), columns_{.first = format.width}, rows_{.first = format.height} {}

void BarFinder::add(const FrameView& frame) {
  extend(rows_, frame, Line::row, format_.height);
  extend(columns_, frame, Line::column, format_.width);
}

void BarFinder::extend(Extent& extent, const FrameView& frame, Line line, int count) const {
  for (int index = 0; index < extent.first; ++index) {
    if (shows_picture(frame, line, index)) extent.first = index;
  }
  for (int index = count - 1; index >= std::max(extent.end, extent.first); --index) {
    if (shows_picture(frame, line, index)) extent.end = index + 1;
  }
}

bool BarFinder::shows_picture(const FrameView& frame, Line line, int index) const {
  const bool is_rgb = format_.color_model == ColorModel::rgb;
  const float black = format_.full_range ? 0 : kLimitedRangeBlack;
  const int length = line == Line::row ? format_.width : format_.height;
  for (int plane = 0; plane < (is_rgb ? 3 : 1); ++plane) {
    float sum = 0;
    float run = 0;
    for (int at = 0; at < length; ++at) {
      const float level = line == Line::row ? level_at(frame, format_.bit_depth, plane, at, index)
                                            : level_at(frame, format_.bit_depth, plane, index, at);
      if (at % kRunLength == 0) run = 0;
      run += level - black;
      sum += level - black;
      if (level - black > kDimSample || run > kDimRun * kRunLength) return true;
    }
    if (sum > kDimMean * static_cast<float>(length)) return true;
  }
  return false;
}

bool BarFinder::is_settled() const {
  return columns_.end > 0 && rows_.end > 0 && picture() == Area{format_.width, format_.height};
}

Area BarFinder::picture() const {
  if (columns_.end == 0 || rows_.end == 0) return {format_.width, format_.height};
  // Even sides suit every encoder, so the grid is at least that of 4:2:0.
  VideoFormat grid = format_;
  grid.color_model = ColorModel::yuv;
  grid.chroma_shift_x = std::max(format_.chroma_shift_x, 1);
  grid.chroma_shift_y = std::max(format_.chroma_shift_y, 1);
  return widened_to_grid(grid, {columns_.end - columns_.first, rows_.end - rows_.first, columns_.first, rows_.first});
}

}  // namespace avdenoise::media
