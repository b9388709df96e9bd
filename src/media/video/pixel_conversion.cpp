#include "src/media/video/pixel_conversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "src/media/video/implied_matrix.hpp"
#include "src/media/video/nvdec.hpp"
#include "src/media/video/pixel_format.hpp"
#include "src/media/video/recolor.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

namespace avdenoise::media {
namespace {

AVPixelFormat format_of(const AVFrame& frame) { return static_cast<AVPixelFormat>(frame.format); }
const AVPixFmtDescriptor& descriptor_of(const AVFrame& frame) { return *av_pix_fmt_desc_get(format_of(frame)); }

void copy_planes(const FrameView& from, const FrameView& to, const VideoFormat& format) {
  for (int plane = 0; plane < plane_count(format); ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    for (int y = 0; y < shape.rows; ++y) std::memcpy(row_of(to, plane, y), row_of(from, plane, y), shape.row_bytes);
  }
}

/// Calls `move_row(plane, y, line)` for each row, where `line` has room for the row's samples.
template <class MoveRow>
void for_each_row(const VideoFormat& format, const MoveRow& move_row) {
  for (int plane = 0; plane < plane_count(format); ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    std::vector<std::uint16_t> line(shape.row_bytes / (format.bit_depth > 8 ? 2 : 1));
    for (int y = 0; y < shape.rows; ++y) move_row(plane, y, line);
  }
}

struct FieldPlanes {
  std::array<std::uint8_t*, 4> rows{};
  std::array<int, 4> strides{};
};

FieldPlanes field_of(const AVFrame& frame, int field, int fields) {
  FieldPlanes planes;
  for (int plane = 0; plane < 4 && frame.data[plane] != nullptr; ++plane) {
    planes.rows[plane] = frame.data[plane] + std::ptrdiff_t{field} * frame.linesize[plane];
    planes.strides[plane] = fields * frame.linesize[plane];
  }
  return planes;
}

/// A frame that shares the picture's memory.
FramePtr wrap(const Picture& picture, const VideoFormat& format, AVPixelFormat pixel_format) {
  FramePtr frame = make_frame();
  frame->format = pixel_format;
  frame->width = format.width;
  frame->height = format.height;
  for (int component = 0; component < plane_count(format); ++component) {
    const int plane = descriptor_of(*frame).comp[component].plane;
    frame->data[plane] = row_of(picture.view, component, 0);
    frame->linesize[plane] = static_cast<int>(picture.view.planes[component].stride_bytes);

    auto share = std::make_unique<std::shared_ptr<void>>(picture.owner);
    const auto release = [](void* opaque, std::uint8_t*) { delete static_cast<std::shared_ptr<void>*>(opaque); };
    const std::size_t size = std::size_t{1} * frame->linesize[plane] * plane_shape(format, component).rows;
    frame->buf[plane] = allocated(av_buffer_create(frame->data[plane], size, release, share.get(), 0));
    std::ignore = share.release();
  }
  return frame;
}

}  // namespace

FramePtr make_blank_frame(AVPixelFormat pixel_format, int width, int height) {
  FramePtr frame = make_frame(pixel_format, width, height);
  std::memset(frame->buf[0]->data, 0, frame->buf[0]->size);
  frame->pts = 0;
  return frame;
}

/// FFmpeg lists components in the library's order, though it stores RGB as G, B, R.
FrameView view_of_planar(const AVFrame& frame) {
  const AVPixFmtDescriptor& descriptor = descriptor_of(frame);
  FrameView view;
  for (int component = 0; component < descriptor.nb_components; ++component) {
    const int plane = descriptor.comp[component].plane;
    view.planes[component] = {frame.data[plane], frame.linesize[plane]};
  }
  return view;
}

FramePtr pack(const FrameView& view, const VideoFormat& format, AVPixelFormat pixel_format) {
  FramePtr frame = make_frame(pixel_format, format.width, format.height);
  if (is_native_planar(pixel_format)) {
    copy_planes(view, view_of_planar(*frame), format);
    return frame;
  }
  std::memset(frame->buf[0]->data, 0, frame->buf[0]->size);  // FFmpeg ORs each component in.
  for_each_row(format, [&](int plane, int y, std::vector<std::uint16_t>& line) {
    if (format.bit_depth > 8) {
      std::copy_n(row_of<std::uint16_t>(view, plane, y), line.size(), line.begin());
    } else {
      std::copy_n(row_of(view, plane, y), line.size(), line.begin());
    }
    av_write_image_line(line.data(), frame->data, frame->linesize, &descriptor_of(*frame), 0, y, plane,
                        static_cast<int>(line.size()));
  });
  return frame;
}

void unpack(const AVFrame& frame, const FrameView& view, const VideoFormat& format) {
  if (is_native_planar(format_of(frame))) return copy_planes(view_of_planar(frame), view, format);
  std::array<const std::uint8_t*, 4> data{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  for_each_row(format, [&](int plane, int y, std::vector<std::uint16_t>& line) {
    av_read_image_line(line.data(), data.data(), frame.linesize, &descriptor_of(frame), 0, y, plane,
                       static_cast<int>(line.size()), 0);
    if (format.bit_depth > 8) {
      std::copy(line.begin(), line.end(), row_of<std::uint16_t>(view, plane, y));
    } else {
      std::copy(line.begin(), line.end(), row_of(view, plane, y));
    }
  });
}

void SampleConverter::Free::operator()(SwsContext* context) const { sws_freeContext(context); }

int SampleConverter::field_count(const AVFrame& frame, AVPixelFormat format) const {
  const int shift_before = descriptor_of(frame).log2_chroma_h;
  const int shift_after = av_pix_fmt_desc_get(format)->log2_chroma_h;
  const bool has_equal_fields = frame.height % (2 << shift_before) == 0;
  return is_interlaced_ && shift_before + shift_after > 0 && has_equal_fields && samples_of(format_of(frame)) ? 2 : 1;
}

SampleConverter::Context SampleConverter::make_context(const AVFrame& frame, AVPixelFormat format, int field,
                                                       int fields) const {
  Context context(allocated(sws_alloc_context()));
  const auto set = [&](const std::string& name, int value) {
    check(av_opt_set_int(context.get(), name.c_str(), value, 0), "set up a conversion");
  };
  set("sws_flags", SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP | SWS_BITEXACT);
  for (const auto& [side, side_format] :
       {std::pair<std::string, AVPixelFormat>{"src", format_of(frame)}, {"dst", format}}) {
    set(side + "w", frame.width);
    set(side + "h", frame.height / fields);
    set(side + "_format", side_format);
    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(side_format);
    // Interlaced 4:2:0 has its chroma a quarter of the way down from one row of the top field to the next, and three
    // quarters in the bottom field.
    const bool is_field_of_420 = fields == 2 && descriptor.log2_chroma_h == 1;
    if (is_field_of_420) set(side + "_v_chr_pos", 64 + 128 * field);
    if (color_.chroma_location == AVCHROMA_LOC_UNSPECIFIED) continue;
    // swscale takes chroma to be centred unless it is told. It counts in 256ths of a luma sample.
    const ChromaSiting siting = to_siting(color_.chroma_location);
    const auto position = [](int halves, int shift) { return halves * 128 * ((1 << shift) - 1); };
    if (descriptor.log2_chroma_w > 0)
      set(side + "_h_chr_pos", position(is_centered_across(siting) ? 1 : 0, descriptor.log2_chroma_w));
    if (descriptor.log2_chroma_h == 1 && !is_field_of_420) set(side + "_v_chr_pos", position(halves_down(siting), 1));
  }
  // swscale picks its shortcuts by the ranges that it is started with.
  const Color result = color_.stored_as(format);
  set("src_range", color_.range == AVCOL_RANGE_JPEG ? 1 : 0);
  set("dst_range", result.range == AVCOL_RANGE_JPEG ? 1 : 0);
  if (sws_init_context(context.get(), nullptr, nullptr) < 0) {
    throw std::runtime_error(fmt::format("cannot convert {} to {}", name_of(format_of(frame)), name_of(format)));
  }
  const AVColorSpace matrix =
      result.matrix != AVCOL_SPC_RGB ? result.matrix : matrix_meant(color_.matrix, frame.width, frame.height);
  const int* coefficients = sws_getCoefficients(matrix);
  constexpr int kUnity = 1 << 16;
  sws_setColorspaceDetails(context.get(), coefficients, color_.range == AVCOL_RANGE_JPEG ? 1 : 0, coefficients,
                           result.range == AVCOL_RANGE_JPEG ? 1 : 0, 0, kUnity, kUnity);
  return context;
}

FramePtr SampleConverter::convert(const AVFrame& frame, AVPixelFormat format) {
  const Task task{frame.width, frame.height, frame.format, format};
  const int fields = field_count(frame, format);
  FramePtr converted = make_frame(format, frame.width, frame.height);
  for (int field = 0; field < fields; ++field) {
    if (task != prepared_for_) contexts_[field] = make_context(frame, format, field, fields);
    const FieldPlanes from = field_of(frame, field, fields);
    const FieldPlanes to = field_of(*converted, field, fields);
    check(sws_scale(contexts_[field].get(), from.rows.data(), from.strides.data(), 0, frame.height / fields,
                    to.rows.data(), to.strides.data()),
          "convert a frame");
  }
  prepared_for_ = task;
  return converted;
}

Importer::Importer(const VideoProperties& video, Device device, std::string source_name, Notifier& notifier)
    : format_(video.format),
      device_(device),
      source_name_(std::move(source_name)),
      notifier_(notifier),
      pool_(format_, device),
      converter_(video) {}

Picture Importer::to_picture(const AVFrame& frame) {
  if (format_of(frame) == AV_PIX_FMT_CUDA) return picture_on_device(frame, format_);
  const Samples samples = samples_of(format_);
  if (samples_of(format_of(frame)) != samples) {
    const AVPixelFormat regular = nearest_regular_format(format_of(frame));
    const AVPixelFormat wanted = samples_of(regular) == samples ? regular : pixel_format_for(samples);
    notifier_.warn(
        fmt::format("{} frames of {} are converted to {}", name_of(format_of(frame)), source_name_, name_of(wanted)));
    return to_picture(*converter_.convert(frame, wanted));
  }
  if (device_.kind == DeviceKind::cpu && is_native_planar(format_of(frame))) {
    return {.owner = clone(frame), .view = view_of_planar(frame)};
  }
  Picture picture = pool_.take();
  unpack(frame, picture.view, format_);
  return picture;
}

Exporter::Exporter(const VideoProperties& video, AVPixelFormat target, const std::optional<Color>& color)
    : format_(video.format),
      target_(target),
      planar_(pixel_format_for(samples_of(target).value())),
      own_color_(video.color.stored_as(planar_)),
      color_(color.value_or(video.color.stored_as(target))),
      converter_(video) {}

FramePtr Exporter::to_frame(const Picture& picture) {
  const Samples samples = samples_of(target_).value();
  const bool converts = samples != samples_of(format_);
  const bool recolors = samples.color_model == ColorModel::yuv && needs_recoloring(own_color_, color_);
  if (!converts && !recolors) {
    return is_native_planar(target_) ? wrap(picture, format_, target_) : pack(picture.view, format_, target_);
  }
  FramePtr frame = pack(picture.view, format_, pixel_format_for(samples_of(format_)));
  // swscale takes RGB to full range in one step, which rounds only once.
  const bool is_direct = format_.color_model == ColorModel::rgb && implies_full_range(target_) &&
                         own_color_.chroma_location == color_.chroma_location &&
                         !are_other_matrices(own_color_.matrix, color_.matrix);
  if (!recolors || is_direct) return converter_.convert(*frame, target_);

  if (converts) frame = converter_.convert(*frame, planar_);
  VideoFormat format = make_format(samples, format_.width, format_.height);
  format.field_order = format_.field_order;
  recolor(view_of_planar(*frame), format, own_color_, color_);
  return target_ == planar_ ? std::move(frame) : pack(view_of_planar(*frame), format, target_);
}

}  // namespace avdenoise::media
