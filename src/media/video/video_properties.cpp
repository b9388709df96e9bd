#include "src/media/video/video_properties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/video/implied_matrix.hpp"
#include "src/media/video/orientation.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace avdenoise::media {
namespace {

/// The second letter of FFmpeg's name is meant to be the field shown first, but its own codecs go by the first.
FieldOrder to_field_order(AVFieldOrder order) {
  if (is_one_of(order, {AV_FIELD_TT, AV_FIELD_TB})) return FieldOrder::top_first;
  if (is_one_of(order, {AV_FIELD_BB, AV_FIELD_BT})) return FieldOrder::bottom_first;
  return FieldOrder::progressive;
}

Color color_of(const AVCodecParameters& stream, const AVFrame& frame) {
  const auto stated = [](auto first, auto second, auto unspecified) { return first != unspecified ? first : second; };
  Color color{
      .range = stated(frame.color_range, stream.color_range, AVCOL_RANGE_UNSPECIFIED),
      .primaries = stated(frame.color_primaries, stream.color_primaries, AVCOL_PRI_UNSPECIFIED),
      .transfer = stated(frame.color_trc, stream.color_trc, AVCOL_TRC_UNSPECIFIED),
      .matrix = stated(frame.colorspace, stream.color_space, AVCOL_SPC_UNSPECIFIED),
      .chroma_location = stated(frame.chroma_location, stream.chroma_location, AVCHROMA_LOC_UNSPECIFIED),
  };
  if (color.primaries == AVCOL_PRI_RESERVED0) color.primaries = AVCOL_PRI_UNSPECIFIED;
  if (color.transfer == AVCOL_TRC_RESERVED0) color.transfer = AVCOL_TRC_UNSPECIFIED;
  const auto format = static_cast<AVPixelFormat>(frame.format);
  if (color.matrix == AVCOL_SPC_RGB) color.matrix = AVCOL_SPC_UNSPECIFIED;  // Right for RGB only, as set below.
  return color.stored_as(nearest_regular_format(format));
}

SideData lasting_side_data(const AVStream& stream, const AVFrame& frame) {
  SideData kept;
  for (const auto& [in_frame, in_stream] : {
           std::pair{AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA},
           std::pair{AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL},
           std::pair{AV_FRAME_DATA_DISPLAYMATRIX, AV_PKT_DATA_DISPLAYMATRIX},
           std::pair{AV_FRAME_DATA_STEREO3D, AV_PKT_DATA_STEREO3D},
           std::pair{AV_FRAME_DATA_SPHERICAL, AV_PKT_DATA_SPHERICAL},
           std::pair{AV_FRAME_DATA_ICC_PROFILE, AV_PKT_DATA_ICC_PROFILE},
       }) {
    if (const AVFrameSideData* found = av_frame_get_side_data(&frame, in_frame)) {
      kept[in_stream].assign(found->data, found->data + found->size);
    }
  }
  for (const AVPacketSideData& found : side_data_of(stream)) {
    if (describes_picture(found.type)) kept[found.type].assign(found.data, found.data + found.size);
  }
  return kept;
}

/// Sets the pixel format, the colour and all of `format` but its field order.
void describe_picture(VideoProperties& video, const AVCodecParameters& stream, const AVFrame& frame) {
  video.pixel_format = static_cast<AVPixelFormat>(frame.format);
  video.color = color_of(stream, frame);
  const Samples samples = samples_of(nearest_regular_format(video.pixel_format)).value();
  video.format = make_format(samples, frame.width, frame.height);
  video.format.full_range = video.color.range == AVCOL_RANGE_JPEG || samples.bit_depth == kFloatDepth;
  video.format.chroma_siting = to_siting(video.color.chroma_location);
}

/// The side that keeps the picture's shape, rounded to what the chroma planes need.
int side_to_match(int other_new, int other_old, int old, int multiple) {
  const double exact = static_cast<double>(old) * other_new / other_old;
  return std::max(static_cast<int>(std::lround(exact / multiple)), 1) * multiple;
}

}  // namespace

ChromaSiting to_siting(AVChromaLocation location) {
  switch (location) {
    case AVCHROMA_LOC_CENTER:
      return ChromaSiting::center;
    case AVCHROMA_LOC_TOPLEFT:
      return ChromaSiting::top_left;
    case AVCHROMA_LOC_TOP:
      return ChromaSiting::top;
    case AVCHROMA_LOC_BOTTOMLEFT:
      return ChromaSiting::bottom_left;
    case AVCHROMA_LOC_BOTTOM:
      return ChromaSiting::bottom;
    default:
      return ChromaSiting::left;
  }
}

bool is_centered_across(ChromaSiting siting) {
  return is_one_of(siting, {ChromaSiting::center, ChromaSiting::top, ChromaSiting::bottom});
}

int halves_down(ChromaSiting siting) {
  if (is_one_of(siting, {ChromaSiting::top_left, ChromaSiting::top})) return 0;
  return is_one_of(siting, {ChromaSiting::left, ChromaSiting::center}) ? 1 : 2;
}

Color Color::stored_as(AVPixelFormat format) const {
  Color result = *this;
  const auto samples = samples_of(format);
  if (samples && samples->color_model == ColorModel::rgb) {
    result.matrix = AVCOL_SPC_RGB;
    result.range = AVCOL_RANGE_JPEG;
  } else if (matrix == AVCOL_SPC_RGB) {
    result.matrix = matrix_for_yuv;
    result.range = AVCOL_RANGE_MPEG;
  }
  if (implies_full_range(format)) result.range = AVCOL_RANGE_JPEG;
  return result;
}

AVFieldOrder VideoProperties::field_order() const {
  if (format.field_order == FieldOrder::progressive) return AV_FIELD_PROGRESSIVE;
  if (to_field_order(stated_field_order) == format.field_order) return stated_field_order;
  return format.field_order == FieldOrder::top_first ? AV_FIELD_TT : AV_FIELD_BB;
}

void VideoProperties::set_size(int width, int height) {
  std::erase_if(side_data, [](const auto& entry) { return counts_pixels(entry.first); });
  const AVColorSpace meant = matrix_meant(color.matrix, format.width, format.height);
  if (format.color_model == ColorModel::yuv && meant != matrix_in_use(color.matrix, width, height))
    color.matrix = meant;
  format.width = width;
  format.height = height;
}

VideoProperties describe_video(AVFormatContext& file, AVStream& stream, const AVFrame& first_frame,
                               AVRational frame_rate, std::optional<FieldOrder> field_order) {
  VideoProperties video{
      .sample_aspect_ratio = av_guess_sample_aspect_ratio(&file, &stream, const_cast<AVFrame*>(&first_frame)),
      .time_base = stream.time_base,
      .frame_rate = frame_rate,
      .stated_field_order = stream.codecpar->field_order,
      .side_data = lasting_side_data(stream, first_frame),
  };
  describe_picture(video, *stream.codecpar, first_frame);
  FieldOrder flagged = field_order_of(first_frame);
  if (flagged == FieldOrder::progressive) flagged = to_field_order(video.stated_field_order);
  video.format.field_order = field_order.value_or(flagged);
  return video;
}

VideoProperties describe_filtered(VideoProperties video, const AVFrame& frame) {
  const bool was_untagged = video.color.matrix == AVCOL_SPC_UNSPECIFIED;
  if (frame.width != video.format.width || frame.height != video.format.height) {
    video.set_size(frame.width, frame.height);
  }
  const Color old = video.color;
  const bool was_yuv = video.format.color_model == ColorModel::yuv;
  describe_picture(video, *make_parameters(), frame);
  // The frame lacks a tag that `set_size` has just added.
  if (was_untagged && video.color.matrix == AVCOL_SPC_UNSPECIFIED && video.format.color_model == ColorModel::yuv) {
    video.color.matrix = old.matrix;
  }
  if (video.color.primaries == old.primaries) video.color.matrix_for_yuv = was_yuv ? old.matrix : old.matrix_for_yuv;
  video.format.field_order = field_order_of(frame);
  if (old.transfer != AVCOL_TRC_UNSPECIFIED && video.color.transfer != old.transfer) {  // It has been tone-mapped.
    video.side_data.erase(AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
    video.side_data.erase(AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
  }
  return video;
}

Resize apply_resize(VideoProperties& video, Resize request) {
  VideoFormat& format = video.format;
  if (orientation_of(video).value_or(Orientation{}).transposes) std::swap(request.width, request.height);
  const bool keeps_shape = request.width < 0 || request.height < 0;
  const int rows_a_group = (1 << format.chroma_shift_y) * (format.field_order == FieldOrder::progressive ? 1 : 2);
  if (request.width < 0) {
    request.width = side_to_match(request.height, format.height, format.width, 1 << format.chroma_shift_x);
  } else if (request.height < 0) {
    request.height = side_to_match(request.width, format.width, format.height, rows_a_group);
  }
  check_frame_size(request.width, request.height);

  // Rounding a side is not worth pixels that are almost square.
  const AVRational stretch{format.width * request.height, format.height * request.width};
  if (!keeps_shape && stretch.num != stretch.den) {
    const AVRational old = video.sample_aspect_ratio.num > 0 ? video.sample_aspect_ratio : AVRational{1, 1};
    video.sample_aspect_ratio = av_mul_q(old, stretch);
  }
  video.set_size(request.width, request.height);
  return request;
}

void check_frame_size(int width, int height) {
  if (width > kMaxFrameSide || height > kMaxFrameSide) {
    throw std::runtime_error(
        fmt::format("frames of {}x{} are over the limit of {} pixels a side", width, height, kMaxFrameSide));
  }
  if (width > 0 && height > 0 && av_image_check_size(width, height, 0, nullptr) < 0) {
    throw std::runtime_error(
        fmt::format("frames of {}x{} are too large: FFmpeg takes at most about 264 million pixels", width, height));
  }
}

void check_logged_frame_size(const std::string& log) {
  const std::size_t start = log.find("Picture size ");
  int width = 0;
  int height = 0;
  if (start != std::string::npos && std::sscanf(&log[start], "Picture size %9dx%9d", &width, &height) == 2) {
    check_frame_size(width, height);
  }
}

}  // namespace avdenoise::media
