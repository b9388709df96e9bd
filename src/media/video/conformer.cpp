#include "src/media/video/conformer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/media/video/crop.hpp"
#include "src/media/video/pixel_format.hpp"
#include "src/media/video/recolor.hpp"

namespace avdenoise::media {
namespace {

/// Shapes that differ by less are meant to be the same, as those of 704 and 720 columns of broadcast video are.
constexpr double kLeastStretch = 1.03;
/// A call may have hundreds of sizes.
constexpr std::size_t kMostNamedChanges = 8;

AVPixelFormat format_of(const AVFrame& frame) { return static_cast<AVPixelFormat>(frame.format); }
double ratio_or_square(AVRational aspect) { return aspect.num > 0 && aspect.den > 0 ? av_q2d(aspect) : 1; }

template <class Sample>
void fill_plane(const FrameView& view, const VideoFormat& format, int plane, int value) {
  const PlaneShape shape = plane_shape(format, plane);
  for (int y = 0; y < shape.rows; ++y) {
    std::fill_n(row_of<Sample>(view, plane, y), shape.row_bytes / sizeof(Sample), static_cast<Sample>(value));
  }
}

/// Any alpha is transparent.
Picture black_picture(const VideoFormat& format) {
  Picture picture = PicturePool(format).take();
  const int depth = format.bit_depth;
  for (int plane = 0; plane < plane_count(format); ++plane) {
    if (depth == kFloatDepth) {
      fill_plane<float>(picture.view, format, plane, 0);
      continue;
    }
    const bool is_chroma = format.color_model == ColorModel::yuv && (plane == 1 || plane == 2);
    const int level = is_chroma ? 128 : plane == 0 && !format.full_range ? 16 : 0;
    (depth > 8 ? fill_plane<std::uint16_t> : fill_plane<std::uint8_t>)(picture.view, format, plane,
                                                                       level << (depth - 8));
  }
  return picture;
}

}  // namespace

Conformer::Conformer(const VideoProperties& video, const AVFrame* model, std::string name)
    : video_(video), planar_(pixel_format_for(samples_of(video.format))), model_(make_frame()), name_(std::move(name)) {
  set_color(*model_, video.color);
  model_->sample_aspect_ratio = video.sample_aspect_ratio;
  if (model != nullptr) check(av_frame_copy_props(model_.get(), model), "copy a frame's properties");
}

Color Conformer::color_of(const AVFrame& frame) const {
  Color color = video_.color;
  if (frame.color_range != model_->color_range) color.range = frame.color_range;
  if (frame.colorspace != model_->colorspace && frame.colorspace != AVCOL_SPC_UNSPECIFIED) {
    color.matrix = frame.colorspace;
  }
  return color.stored_as(nearest_regular_format(format_of(frame)));
}

Area Conformer::place_of(const AVFrame& frame) const {
  const VideoFormat& whole = video_.format;
  // Some decoders state the pixels' shape in key frames alone.
  const bool is_unstated =
      frame.sample_aspect_ratio.num == 0 && frame.width == whole.width && frame.height == whole.height;
  const double stretch = ratio_or_square(frame.sample_aspect_ratio) / ratio_or_square(model_->sample_aspect_ratio) *
                         frame.width / whole.width * whole.height / frame.height;
  if (is_unstated || std::max(stretch, 1 / stretch) < kLeastStretch) return {whole.width, whole.height};
  const auto bar = [](int side, double share) { return static_cast<int>(side * (1 - std::min(share, 1.0)) / 2); };
  const int x = bar(whole.width, stretch);
  const int y = bar(whole.height, 1 / stretch);
  return widened_to_grid(whole, {whole.width - 2 * x, whole.height - 2 * y, x, y});
}

FramePtr Conformer::conform(FramePtr frame) {
  if (format_of(*frame) == AV_PIX_FMT_CUDA) return frame;
  const auto differs = [](auto tag, auto usual, auto unstated) {
    return tag != usual && tag != unstated && usual != unstated;
  };
  if (differs(frame->color_trc, model_->color_trc, AVCOL_TRC_UNSPECIFIED) ||
      differs(frame->color_primaries, model_->color_primaries, AVCOL_PRI_UNSPECIFIED)) {
    changes_.insert(fmt::format("the primaries or the transfer of {} change; those frames keep their own", name_));
  }

  const VideoFormat& whole = video_.format;
  const Samples samples = samples_of(whole);
  const Color color = color_of(*frame);
  const Color converted_color = color.stored_as(planar_);
  const Area place = place_of(*frame);
  const bool converts = samples_of(nearest_regular_format(format_of(*frame))) != samples;
  const bool recolors = samples.color_model == ColorModel::yuv && needs_recoloring(converted_color, video_.color);
  const bool resizes = frame->width != whole.width || frame->height != whole.height;
  const bool gets_bars = place != Area{whole.width, whole.height};
  if (!converts && !recolors && !resizes && !gets_bars) return frame;

  const AVPixelFormat pixel_format = samples_of(video_.pixel_format) == samples ? video_.pixel_format : planar_;
  if (converts) {
    changes_.insert(
        fmt::format("{} frames of {} are converted to {}", name_of(format_of(*frame)), name_, name_of(pixel_format)));
  }
  if (recolors)
    changes_.insert(fmt::format("the range or the matrix of {} changes; those frames are converted", name_));
  if (resizes && changes_.size() < kMostNamedChanges) {
    changes_.insert(fmt::format("the size of {} changes to {}x{}; those frames are scaled to {}x{}", name_,
                                frame->width, frame->height, place.width, place.height));
  }
  if (gets_bars) changes_.insert(fmt::format("the aspect ratio of {} changes; those frames get black bars", name_));

  VideoFormat format = whole;
  format.width = frame->width;
  format.height = frame->height;
  Picture picture = to_planes(*frame, format, color);
  if (recolors) recolor(picture.view, format, converted_color, video_.color);
  if (resizes || gets_bars) picture = fitted(picture, format, place);
  FramePtr conformed = pack(picture.view, whole, pixel_format);
  check(av_frame_copy_props(conformed.get(), frame.get()), "copy a frame's properties");
  set_color(*conformed, video_.color);
  conformed->sample_aspect_ratio = video_.sample_aspect_ratio;
  return conformed;
}

Picture Conformer::to_planes(const AVFrame& frame, const VideoFormat& format, const Color& color) {
  Picture picture = PicturePool(format).take();
  if (samples_of(format_of(frame)) == samples_of(format)) {
    unpack(frame, picture.view, format);
    return picture;
  }
  if (!converter_ || color.range != converter_color_.range || color.matrix != converter_color_.matrix) {
    converter_color_ = color;
    converter_.emplace(VideoProperties{.format = format, .color = color});
  }
  unpack(*converter_->convert(frame, planar_), picture.view, format);
  return picture;
}

Picture Conformer::fitted(const Picture& picture, const VideoFormat& format, Area place) {
  VideoFormat to = format;
  to.width = place.width;
  to.height = place.height;
  if (!resampler_ || resampler_->input_format() != format || resampler_->output_format() != to) {
    resampler_.emplace(format, to, ResampleOptions{.device = {DeviceKind::cpu}});
  }
  Picture canvas = black_picture(video_.format);
  resampler_->resample(picture.view, part_of(canvas, video_.format, place).view);
  return canvas;
}

void Conformer::report(Notifier& notifier) const {
  for (const std::string& change : changes_) notifier.warn(change);
}

}  // namespace avdenoise::media
