#include "src/media/image/raster.hpp"

#include <algorithm>
#include <cstring>
#include <string>

namespace avdenoise::media::image {

void check_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) throw std::runtime_error("its header gives it no pixels");
  if (width > kMaxFrameSide || height > kMaxFrameSide) {
    throw Unsupported("frames of " + std::to_string(width) + "x" + std::to_string(height) + " are over the limit of " +
                      std::to_string(kMaxFrameSide) + " pixels a side");
  }
}

Box united(const Box& a, const Box& b) {
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(a.x + a.width, b.x + b.width) - x, std::max(a.y + a.height, b.y + b.height) - y};
}

Plane::Plane(int width, int height, int bit_depth) : width_(width), height_(height), bit_depth_(bit_depth) {
  check_size(width, height);
  bytes_.resize(row_bytes() * height);
}

void Plane::take_row(int x, int y, int count, const void* samples, int first, int step) {
  with_sample_type(*this, [&]<class Sample>(Sample) {
    const Sample* from = static_cast<const Sample*>(samples) + first;
    Sample* to = row<Sample>(y) + x;
    for (std::ptrdiff_t at = 0, end = count, stride = step; at < end; ++at) to[at] = from[at * stride];
  });
}

void Plane::give_row(int y, void* samples, int first, int step) const {
  with_sample_type(*this, [&]<class Sample>(Sample) {
    const Sample* from = row<Sample>(y);
    Sample* to = static_cast<Sample*>(samples) + first;
    for (std::ptrdiff_t at = 0, end = width_, stride = step; at < end; ++at) to[at * stride] = from[at];
  });
}

Plane Plane::cut(const Box& box) const {
  Plane part(box.width, box.height, bit_depth_);
  const int left = std::max(box.x, 0);
  const int count = std::min(box.x + box.width, width_) - left;
  for (int y = std::max(box.y, 0); count > 0 && y < std::min(box.y + box.height, height_); ++y) {
    std::memcpy(part.row(y - box.y) + (left - box.x) * sample_bytes(), row(y) + left * sample_bytes(),
                count * sample_bytes());
  }
  return part;
}

VideoFormat plain_format(std::int64_t width, std::int64_t height, ColorModel model, int bit_depth, bool has_alpha) {
  check_size(width, height);
  return {.width = static_cast<int>(width),
          .height = static_cast<int>(height),
          .color_model = model,
          .chroma_shift_x = 0,
          .chroma_shift_y = 0,
          .bit_depth = bit_depth,
          .has_alpha = has_alpha,
          .full_range = true};
}

Raster::Raster(const VideoFormat& its_format) : format(its_format) {
  for (int plane = 0; plane < color_count(format) + (format.has_alpha ? 1 : 0); ++plane) {
    const bool is_chroma = format.color_model == ColorModel::yuv && (plane == 1 || plane == 2);
    const auto shrunk = [&](int side, int shift) { return is_chroma ? (side + (1 << shift) - 1) >> shift : side; };
    planes.emplace_back(shrunk(format.width, format.chroma_shift_x), shrunk(format.height, format.chroma_shift_y),
                        format.bit_depth);
  }
}

void Raster::take_row(int y, const void* pixels) {
  const int count = static_cast<int>(planes.size());
  for (int plane = 0; plane < count; ++plane) planes[plane].take_row(0, y, format.width, pixels, plane, count);
}

void Raster::give_row(int y, void* pixels) const {
  const int count = static_cast<int>(planes.size());
  for (int plane = 0; plane < count; ++plane) planes[plane].give_row(y, pixels, plane, count);
}

}  // namespace avdenoise::media::image
