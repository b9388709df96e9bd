#include "src/media/video/pixel_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include "src/media/ffmpeg/error.hpp"

namespace avdenoise::media {
namespace {

bool has_flag(const AVPixFmtDescriptor& descriptor, std::uint64_t flags) { return (descriptor.flags & flags) != 0; }

AVPixelFormat search_formats(const Samples& samples) {
  AVPixelFormat packed = AV_PIX_FMT_NONE;
  for (const auto* each = av_pix_fmt_desc_next(nullptr); each != nullptr; each = av_pix_fmt_desc_next(each)) {
    const AVPixelFormat format = av_pix_fmt_desc_get_id(each);
    if (samples_of(format) != samples || implies_full_range(format)) continue;
    if (is_native_planar(format)) return format;
    if (packed == AV_PIX_FMT_NONE) packed = format;
  }
  return packed;
}

}  // namespace

Samples samples_of(const VideoFormat& format) {
  const bool is_yuv = format.color_model == ColorModel::yuv;
  return {format.color_model, is_yuv ? format.chroma_shift_x : 0, is_yuv ? format.chroma_shift_y : 0, format.bit_depth,
          format.has_alpha};
}

std::optional<Samples> samples_of(AVPixelFormat format) {
  const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(format);
  constexpr std::uint64_t kIrregular =
      AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_BAYER;
  if (descriptor == nullptr || has_flag(*descriptor, kIrregular) ||
      is_one_of(format, {AV_PIX_FMT_XYZ12LE, AV_PIX_FMT_XYZ12BE, AV_PIX_FMT_UYYVYY411})) {
    return std::nullopt;
  }
  const int depth = descriptor->comp[0].depth;
  for (int component = 1; component < descriptor->nb_components; ++component) {
    if (descriptor->comp[component].depth != depth) return std::nullopt;
  }
  const bool is_float = has_flag(*descriptor, AV_PIX_FMT_FLAG_FLOAT);
  if (is_float ? depth != kFloatDepth || !is_native_planar(format) : depth < 8 || depth > 16) return std::nullopt;

  ColorModel model = has_flag(*descriptor, AV_PIX_FMT_FLAG_RGB) ? ColorModel::rgb : ColorModel::yuv;
  if (descriptor->nb_components < 3) model = ColorModel::gray;
  return Samples{model, descriptor->log2_chroma_w, descriptor->log2_chroma_h, depth,
                 has_flag(*descriptor, AV_PIX_FMT_FLAG_ALPHA)};
}

VideoFormat make_format(const Samples& samples, int width, int height) {
  return {.width = width,
          .height = height,
          .color_model = samples.color_model,
          .chroma_shift_x = samples.chroma_shift_x,
          .chroma_shift_y = samples.chroma_shift_y,
          .bit_depth = samples.bit_depth,
          .has_alpha = samples.has_alpha};
}

bool can_hold(const Samples& wider, const Samples& samples) {
  if (wider.bit_depth < samples.bit_depth || (samples.has_alpha && !wider.has_alpha)) return false;
  if (samples.color_model == ColorModel::gray) return true;
  return wider.color_model == samples.color_model && wider.chroma_shift_x <= samples.chroma_shift_x &&
         wider.chroma_shift_y <= samples.chroma_shift_y;
}

bool is_native_planar(AVPixelFormat format) {
  const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(format);
  if (av_pix_fmt_count_planes(format) != descriptor.nb_components) return false;
  const AVComponentDescriptor& first = descriptor.comp[0];
  const bool is_native = has_flag(descriptor, AV_PIX_FMT_FLAG_BE) == (std::endian::native == std::endian::big);
  return first.shift == 0 && (first.depth == 8 || is_native);
}

bool implies_full_range(AVPixelFormat format) { return name_of(format).starts_with("yuvj"); }

AVPixelFormat pixel_format_for(const Samples& samples) {
  if (const AVPixelFormat format = search_formats(samples); format != AV_PIX_FMT_NONE) return format;
  throw std::runtime_error("FFmpeg has no " + std::to_string(samples.bit_depth) +
                           "-bit pixel format with this picture's planes; try another --depth");
}

AVPixelFormat find_pixel_format(const std::string& name) {
  const AVPixelFormat format = av_get_pix_fmt(name.c_str());
  if (format == AV_PIX_FMT_NONE) {
    throw UsageError("FFmpeg has no pixel format '" + name + "'; `ffmpeg -pix_fmts` lists them");
  }
  if (!samples_of(format)) {
    throw UsageError("--pixel-format takes gray, YUV or RGB of 8 to 16 bits or of 32-bit floats, not " + name);
  }
  return format;
}

int depth_on_the_way(const Samples& samples, const Samples& target) {
  Samples between = samples;
  between.bit_depth = target.bit_depth;
  // A matrix needs all the precision that there is, and swscale has no more than 16 bits.
  if (samples.color_model != target.color_model) {
    between.bit_depth = std::min(std::max(samples.bit_depth, target.bit_depth), 16);
  }
  return search_formats(between) != AV_PIX_FMT_NONE ? between.bit_depth : samples.bit_depth;
}

AVPixelFormat nearest_regular_format(AVPixelFormat format) {
  if (samples_of(format)) return format;
  if (const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(format);
      has_flag(descriptor, AV_PIX_FMT_FLAG_FLOAT)) {
    if (descriptor.nb_components == 1) return AV_PIX_FMT_GRAYF32;
    return has_flag(descriptor, AV_PIX_FMT_FLAG_ALPHA) ? AV_PIX_FMT_GBRAPF32 : AV_PIX_FMT_GBRPF32;
  }
  if (format == AV_PIX_FMT_PAL8) return AV_PIX_FMT_RGBA;
  static constexpr std::array kChoices{AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16, AV_PIX_FMT_RGB24,   AV_PIX_FMT_RGBA,
                                       AV_PIX_FMT_RGB48, AV_PIX_FMT_RGBA64, AV_PIX_FMT_YUV411P, AV_PIX_FMT_NONE};
  return avcodec_find_best_pix_fmt_of_list(kChoices.data(), format, 1, nullptr);
}

}  // namespace avdenoise::media
