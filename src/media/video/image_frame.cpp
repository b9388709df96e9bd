#include "src/media/video/image_frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <thread>
#include <utility>

#include "src/media/image/conversion.hpp"
#include "src/media/video/orientation.hpp"
#include "src/media/video/pixel_conversion.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavutil/csp.h>
}

namespace avdenoise::media {
namespace {

/// Each image that is under way takes its own size twice or more, so this bounds the memory.
constexpr unsigned kMostImagesAtOnce = 8;

Orientation turn_for(int exif_code) {
  return {.transposes = exif_code > 4,
          .flips_x = is_one_of(exif_code, {2, 3, 6, 7}),
          .flips_y = is_one_of(exif_code, {3, 4, 7, 8})};
}

PlaneView view_of(image::Plane& plane) { return {plane.row(0), static_cast<std::ptrdiff_t>(plane.row_bytes())}; }

FrameView view_of(image::Raster& raster) {
  FrameView view;
  std::ranges::transform(raster.planes, view.planes.begin(), [](image::Plane& plane) { return view_of(plane); });
  return view;
}

void turn_plane(image::Plane& plane, Orientation orientation) {
  if (plane.width() == 0) return;
  VideoFormat format = image::plain_format(plane.width(), plane.height(), ColorModel::gray, plane.bit_depth(), false);
  if (orientation.transposes) std::swap(format.width, format.height);
  image::Plane turned(format.width, format.height, format.bit_depth);
  turn({{view_of(plane)}}, {{view_of(turned)}}, format, orientation);
  plane = std::move(turned);
}

void turn_image(image::Image& image, Orientation orientation) {
  if (orientation == Orientation{}) return;
  image::Header& header = image.header;
  image.raster.format = upright_format(image.raster.format, header.orientation);
  for (image::Plane& plane : image.raster.planes) turn_plane(plane, orientation);
  for (image::Extra& extra : header.native.extras) {
    for (image::Plane& plane : extra.planes) turn_plane(plane, orientation);
  }
  turn_plane(header.empty_pixels, orientation);
  if (header.resolution && orientation.transposes) std::swap(header.resolution->across, header.resolution->down);
}

AVPixelFormat frame_format_for(const VideoFormat& format) {
  const AVPixelFormat plain = pixel_format_for(samples_of(format));
  if (format.color_model != ColorModel::yuv || !format.full_range) return plain;
  // Older filters know full range only by these names.
  const AVPixelFormat full = av_get_pix_fmt(std::string("yuvj").append(name_of(plain), 3).c_str());
  return full != AV_PIX_FMT_NONE ? full : plain;
}

AVColorPrimaries primaries_of(const image::Header& header) {
  const auto stated = static_cast<AVColorPrimaries>(header.primaries);
  if (chromaticities_of(stated)) return stated;
  for (const auto known : {AVCOL_PRI_BT709, AVCOL_PRI_BT2020, AVCOL_PRI_SMPTE431, AVCOL_PRI_SMPTE432}) {
    const auto is_near = [](float a, float b) { return std::abs(a - b) < 0.001F; };
    if (header.chromaticities && std::ranges::equal(*header.chromaticities, *chromaticities_of(known), is_near))
      return known;
  }
  return AVCOL_PRI_UNSPECIFIED;
}

void tag(AVFrame& frame, const VideoFormat& format, const image::Header& header) {
  const auto transfer = static_cast<AVColorTransferCharacteristic>(header.transfer);
  frame.color_trc = header.transfer < AVCOL_TRC_NB ? transfer : AVCOL_TRC_UNSPECIFIED;
  frame.color_primaries = primaries_of(header);
  frame.color_range = format.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  if (format.color_model == ColorModel::rgb) frame.colorspace = AVCOL_SPC_RGB;
  if (format.color_model == ColorModel::yuv) {
    frame.colorspace = static_cast<AVColorSpace>(header.matrix);
    frame.chroma_location = format.chroma_siting == ChromaSiting::center ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_LEFT;
  }
  constexpr int kLargestTerm = 1000;  // So that 300 by 299.99 dots an inch are square.
  if (header.resolution) frame.sample_aspect_ratio = av_d2q(header.resolution->aspect(), kLargestTerm);
  if (const std::string& profile = header.icc_profile; !profile.empty()) {
    std::ranges::copy(profile,
                      allocated(av_frame_new_side_data(&frame, AV_FRAME_DATA_ICC_PROFILE, profile.size()))->data);
  }
}

void free_header(void*, std::uint8_t* header) { delete reinterpret_cast<image::Header*>(header); }

}  // namespace

AVCodecID codec_of(image::Kind kind) {
  constexpr std::array kCodecs{AV_CODEC_ID_DPX, AV_CODEC_ID_TIFF, AV_CODEC_ID_EXR, AV_CODEC_ID_PNG, AV_CODEC_ID_MJPEG};
  return kCodecs[static_cast<std::size_t>(kind)];
}

std::size_t images_at_once() { return std::clamp(std::thread::hardware_concurrency(), 2U, kMostImagesAtOnce); }

VideoFormat upright_format(VideoFormat stored, int orientation) {
  if (!turn_for(orientation).transposes) return stored;
  std::swap(stored.width, stored.height);
  std::swap(stored.chroma_shift_x, stored.chroma_shift_y);
  return stored;
}

void turn_upright(image::Image& image) { turn_image(image, turn_for(image.header.orientation)); }

void turn_back(image::Image& image) {
  Orientation orientation = turn_for(image.header.orientation);
  if (orientation.transposes) std::swap(orientation.flips_x, orientation.flips_y);
  turn_image(image, orientation);
}

FramePtr to_frame(image::Image image) {
  VideoFormat format = image.raster.format;
  check_frame_size(format.width, format.height);
  if (format.color_model == ColorModel::gray && format.has_alpha && !is_one_of(format.bit_depth, {8, 16})) {
    format.color_model = ColorModel::rgb;
    image.raster = image::converted(std::move(image.raster), format);
    image.header.is_gray_as_rgb = true;
  }
  FramePtr frame = pack(view_of(image.raster), format, frame_format_for(format));
  tag(*frame, format, image.header);
  auto header = std::make_unique<image::Header>(std::move(image.header));
  frame->opaque_ref = allocated(av_buffer_create(reinterpret_cast<std::uint8_t*>(header.get()), sizeof(image::Header),
                                                 free_header, nullptr, AV_BUFFER_FLAG_READONLY));
  std::ignore = header.release();
  return frame;
}

const image::Header* header_of(const AVFrame& frame) {
  return frame.opaque_ref != nullptr ? reinterpret_cast<const image::Header*>(frame.opaque_ref->data) : nullptr;
}

image::Raster to_raster(const AVFrame& frame, const VideoFormat& format) {
  image::Raster raster(format);
  unpack(frame, view_of(raster), format);
  return raster;
}

std::optional<image::Chromaticities> chromaticities_of(AVColorPrimaries primaries) {
  const AVColorPrimariesDesc* known = av_csp_primaries_desc_from_id(primaries);
  if (known == nullptr) return std::nullopt;
  image::Chromaticities points{};
  std::ranges::transform(std::array{known->prim.r.x, known->prim.r.y, known->prim.g.x, known->prim.g.y, known->prim.b.x,
                                    known->prim.b.y, known->wp.x, known->wp.y},
                         points.begin(), [](AVRational number) { return static_cast<float>(av_q2d(number)); });
  return points;
}

}  // namespace avdenoise::media
