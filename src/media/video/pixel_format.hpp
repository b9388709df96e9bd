#pragma once

#include <optional>
#include <string>

#include "avdenoise/frame.hpp"
#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// What a pixel holds, however it is arranged in memory. Formats with equal samples convert without loss.
struct Samples {
  ColorModel color_model = ColorModel::yuv;
  int chroma_shift_x = 0;
  int chroma_shift_y = 0;
  int bit_depth = 8;
  bool has_alpha = false;

  bool operator==(const Samples&) const = default;
};

Samples samples_of(const VideoFormat& format);
/// Nothing for what the library has no samples for: palettes, Bayer mosaics, fewer than 8 bits and the like.
std::optional<Samples> samples_of(AVPixelFormat format);

/// A planar picture of these samples.
VideoFormat make_format(const Samples& samples, int width, int height);

/// Whether `wider` can hold every picture of `samples` without reducing anything.
bool can_hold(const Samples& wider, const Samples& samples);

/// Whether the library can use frames of this format as they are.
bool is_native_planar(AVPixelFormat format);
/// Whether this is one of the old "yuvj" formats, which imply full range.
bool implies_full_range(AVPixelFormat format);

/// A format with these samples, planar if there is one. Throws if there is none.
AVPixelFormat pixel_format_for(const Samples& samples);
/// The format that `--pixel-format` names. Throws `UsageError` unless there is one, and it has `Samples`.
AVPixelFormat find_pixel_format(const std::string& name);
/// The depth at which pictures of `samples` lose least on their way to `target`.
int depth_on_the_way(const Samples& samples, const Samples& target);
/// `format` if it has `Samples`, and otherwise the closest that has.
AVPixelFormat nearest_regular_format(AVPixelFormat format);

inline std::string name_of(AVPixelFormat format) { return av_get_pix_fmt_name(format); }

}  // namespace avdenoise::media
