#include "src/media/image/conversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

namespace avdenoise::media::image {
namespace {

/// A row of levels: 0 to 1, or -0.5 to 0.5 for chroma.
using Row = std::vector<float>;

/// The sample that stands for level 0, and the steps from there to level 1.
struct Scale {
  float zero = 0;
  float span = 1;
};

Scale scale_of(int bit_depth, bool is_full_range = true, bool is_chroma = false) {
  if (bit_depth == kFloatDepth) return {};
  const auto step = static_cast<float>(1 << (bit_depth - 8));
  if (is_full_range) return {is_chroma ? 128 * step : 0, 256 * step - 1};
  return is_chroma ? Scale{128 * step, 224 * step} : Scale{16 * step, 219 * step};
}

Row read_levels(const Plane& plane, int y, Scale scale) {
  if (plane.bit_depth() == kFloatDepth) return {plane.row<float>(y), plane.row<float>(y) + plane.width()};
  Row levels(plane.width());
  with_sample_type(plane, [&]<class Sample>(Sample) {
    std::transform(plane.row<Sample>(y), plane.row<Sample>(y) + plane.width(), levels.begin(),
                   [&](Sample sample) { return (static_cast<float>(sample) - scale.zero) / scale.span; });
  });
  return levels;
}

void write_levels(Plane& plane, int y, const Row& levels, Scale scale) {
  if (plane.bit_depth() == kFloatDepth) {
    std::ranges::copy(levels, plane.row<float>(y));
    return;
  }
  const float top = scale_of(plane.bit_depth()).span;
  with_sample_type(plane, [&]<class Sample>(Sample) {
    std::ranges::transform(levels, plane.row<Sample>(y), [&](float level) {
      return static_cast<Sample>(std::min(std::max(0.F, level * scale.span + scale.zero + 0.5F), top));  // NaN gives 0.
    });
  });
}

Row read_levels(const Plane& plane, int y) { return read_levels(plane, y, scale_of(plane.bit_depth())); }

/// The three colours of a row, each at the picture's width. Those that gray lacks are 0.
std::array<Row, 3> read_colors(const Raster& raster, int y) {
  const VideoFormat& format = raster.format;
  std::array<Row, 3> colors{Row(), Row(format.width), Row(format.width)};
  for (int plane = 0; plane < color_count(format); ++plane) {
    const bool is_chroma = plane > 0 && format.color_model == ColorModel::yuv;
    Row stored = read_levels(raster.planes[plane], is_chroma ? y >> format.chroma_shift_y : y,
                             scale_of(format.bit_depth, format.full_range, is_chroma));
    for (int x = 0; is_chroma && x < format.width; ++x) colors[plane][x] = stored[x >> format.chroma_shift_x];
    if (!is_chroma) colors[plane] = std::move(stored);
  }
  return colors;
}

void change_model(std::array<Row, 3>& colors, ColorModel from, ColorModel to) {
  auto& [first, second, third] = colors;
  if (from == ColorModel::gray && to == ColorModel::rgb) second = third = first;
  for (std::size_t x = 0; x < first.size(); ++x) {
    const auto [a, b, c] = std::array{first[x], second[x], third[x]};
    if (from == ColorModel::rgb && to == ColorModel::gray && (a != b || b != c)) {
      first[x] = 0.2126F * a + 0.7152F * b + 0.0722F * c;
    } else if (from == ColorModel::yuv && to == ColorModel::rgb) {
      first[x] = a + 1.402F * c;
      second[x] = a - 0.344136F * b - 0.714136F * c;
      third[x] = a + 1.772F * b;
    }
  }
}

/// Replaces each colour by `change(colour, alpha, x, y)`.
template <class Change>
void change_colors(Raster& raster, const Change& change) {
  for (int y = 0; y < raster.format.height; ++y) {
    const Row alpha = read_levels(raster.planes.back(), y);
    for (int plane = 0; plane < color_count(raster.format); ++plane) {
      Row levels = read_levels(raster.planes[plane], y);
      for (int x = 0; x < raster.format.width; ++x) levels[x] = change(levels[x], alpha[x], x, y);
      write_levels(raster.planes[plane], y, levels, scale_of(raster.format.bit_depth));
    }
  }
}

}  // namespace

VideoFormat widest(const VideoFormat& a, const VideoFormat& b) {
  if (a == b) return a;
  return plain_format(a.width, a.height, std::max(a.color_model, b.color_model), std::max(a.bit_depth, b.bit_depth),
                      a.has_alpha || b.has_alpha);
}

Raster converted(Raster raster, const VideoFormat& format) {
  if (raster.format == format) return raster;
  Raster result(format);
  for (int y = 0; y < format.height; ++y) {
    std::array<Row, 3> colors = read_colors(raster, y);
    change_model(colors, raster.format.color_model, format.color_model);
    for (int plane = 0; plane < color_count(format); ++plane) {
      const bool is_chroma = plane > 0 && format.color_model == ColorModel::yuv;
      write_levels(result.planes[plane], y, colors[plane], scale_of(format.bit_depth, true, is_chroma));
    }
    if (!format.has_alpha) continue;
    const Row alpha = raster.format.has_alpha ? read_levels(raster.planes.back(), y) : Row(format.width, 1);
    write_levels(result.planes.back(), y, alpha, scale_of(format.bit_depth));
  }
  return result;
}

Plane at_depth(Plane plane, int bit_depth) {
  if (plane.bit_depth() == bit_depth) return plane;
  Plane result(plane.width(), plane.height(), bit_depth);
  for (int y = 0; y < plane.height(); ++y) write_levels(result, y, read_levels(plane, y), scale_of(bit_depth));
  return result;
}

float find_white(const Raster& floats) {
  constexpr float kBrightestMedian = 4;  // Two stops over white, which no ordinary exposure has.
  const Plane& plane = floats.planes[0];
  Row levels;
  std::copy_if(plane.row<float>(0), plane.row<float>(plane.height()), std::back_inserter(levels),
               [](float level) { return std::abs(level) < 0x1p100F; });
  if (levels.empty()) return 1;
  const auto quantile = [&](std::ptrdiff_t thousandths) {
    const auto place = levels.begin() + std::ssize(levels) * thousandths / 1000;
    std::nth_element(levels.begin(), place, levels.end());
    return *place;
  };
  return quantile(500) > kBrightestMedian ? std::exp2(std::ceil(std::log2(quantile(999)))) : 1;
}

void scale_colors(Raster& floats, float factor) {
  for (int color = 0; factor != 1 && color < color_count(floats.format); ++color) {
    Plane& plane = floats.planes[color];
    std::for_each(plane.row<float>(0), plane.row<float>(plane.height()), [&](float& level) { level *= factor; });
  }
}

void flip_bits(Plane& plane, bool is_signed, bool is_inverted) {
  if (!is_signed && !is_inverted) return;
  const unsigned mask = (is_signed ? 1U << (plane.bit_depth() - 1) : 0) ^ (is_inverted ? ~0U : 0);
  with_sample_type(plane, [&]<class Sample>(Sample) {
    std::for_each(plane.row<Sample>(0), plane.row<Sample>(plane.height()), [&](Sample& sample) { sample ^= mask; });
  });
}

void multiply_by_alpha(Raster& raster) {
  change_colors(raster, [](float color, float alpha, int, int) { return color * alpha; });
}

void divide_by_alpha(Raster& raster) {
  change_colors(raster, [](float color, float alpha, int, int) { return alpha > 0 ? color / alpha : color; });
}

bool is_opaque(const Raster& raster) {
  for (int y = 0; y < raster.format.height; ++y) {
    if (std::ranges::any_of(read_levels(raster.planes.back(), y), [](float alpha) { return alpha < 1; })) return false;
  }
  return true;
}

Plane find_empty_pixels(const Raster& raster) {
  Plane empty(raster.format.width, raster.format.height, 8);
  bool has_glow = false;
  for (int y = 0; y < empty.height(); ++y) {
    const Row alpha = read_levels(raster.planes.back(), y);
    const auto [red, green, blue] = read_colors(raster, y);
    for (int x = 0; x < empty.width(); ++x) {
      if (alpha[x] != 0) continue;
      empty.row(y)[x] = red[x] == 0 && green[x] == 0 && blue[x] == 0 ? 1 : 0;
      has_glow = has_glow || empty.row(y)[x] == 0;
    }
  }
  return has_glow ? std::move(empty) : Plane();
}

void clear_empty_pixels(Raster& raster, const Plane& empty) {
  change_colors(raster, [&](float color, float alpha, int x, int y) {
    return alpha == 0 && color != 0 && (empty.width() == 0 || empty.row(y)[x] != 0) ? 0.F : color;
  });
}

}  // namespace avdenoise::media::image
