#include "src/media/output/image_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <tuple>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/output/metadata.hpp"
#include "src/media/video/image_format.hpp"
#include "src/media/video/pixel_format.hpp"
#include "src/media/video/png_chunks.hpp"

namespace avdenoise::media {
namespace {

const char* name_of(ImageKind kind) { return avcodec_get_name(codec_of(kind)); }

/// The formats of DPX that `pack_gray_dpx` adds to FFmpeg's.
constexpr std::array kPackedGrays{AV_PIX_FMT_GRAY10LE, AV_PIX_FMT_GRAY10BE, AV_PIX_FMT_GRAY12LE, AV_PIX_FMT_GRAY12BE};

bool is_big_endian(AVPixelFormat format) { return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_BE) != 0; }

/// The format that FFmpeg's encoder is told of.
AVPixelFormat format_for_encoder(AVPixelFormat format) {
  if (std::ranges::count(kPackedGrays, format) == 0) return format;
  return is_big_endian(format) ? AV_PIX_FMT_GRAY16BE : AV_PIX_FMT_GRAY16LE;
}

/// Images are gray or RGB. A DPX keeps the byte order of its source, so that it can keep its header.
AVPixelFormat choose_format(ImageKind kind, const VideoProperties& video, const std::string& named, bool big_endian) {
  const AVCodec* codec = avcodec_find_encoder(codec_of(kind));
  if (codec == nullptr) throw std::runtime_error(fmt::format("this FFmpeg cannot write {}", name_of(kind)));
  Samples wanted = named.empty() ? samples_of(video.format) : samples_of(find_pixel_format(named)).value();
  if (named.empty() && wanted.color_model == ColorModel::yuv) wanted.color_model = ColorModel::rgb;
  std::vector<AVPixelFormat> formats = pixel_formats_of(*codec);
  if (kind == ImageKind::dpx) formats.insert(formats.end(), kPackedGrays.begin(), kPackedGrays.end());
  std::erase_if(formats, [&](AVPixelFormat format) {
    const std::optional<Samples> samples = samples_of(format);
    return !samples || (named.empty() ? samples->color_model == ColorModel::yuv : samples != wanted);
  });
  if (formats.empty()) throw std::runtime_error(fmt::format("{} cannot hold {}", name_of(kind), named));
  const auto distance = [&](AVPixelFormat format) {
    const Samples samples = samples_of(format).value();
    return std::tuple(samples.has_alpha != wanted.has_alpha, samples.color_model != wanted.color_model,
                      std::max(wanted.bit_depth - samples.bit_depth, 0), samples.bit_depth,
                      is_big_endian(format) != big_endian, format);
  };
  return *std::min_element(formats.begin(), formats.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
}

EncoderOptions options_for(ImageKind kind, std::string_view source_header, const EncoderSettings& user) {
  EncoderOptions options;
  if (kind == ImageKind::exr) {
    options = {{"compression", "zip16"}, {"format", is_half_exr(source_header) ? "half" : "float"}};
  }
  // FFmpeg's default makes noisy pictures larger, and FFmpeg 5.1 can then run out of room for them.
  if (kind == ImageKind::tiff) options = {{"compression_algo", "raw"}};
  options.insert(options.end(), user.options.begin(), user.options.end());
  return options;
}

void warn_of_losses(const Request& request, ImageKind kind, const Source& source, const VideoProperties& video,
                    AVPixelFormat pixel_format, Notifier& notifier) {
  const Samples stored = samples_of(pixel_format).value();
  if (request.encoder.pixel_format.empty() &&
      (stored.bit_depth < video.format.bit_depth || (video.format.has_alpha && !stored.has_alpha))) {
    notifier.warn(fmt::format("{} cannot hold all of the samples, so the picture is reduced to {}", name_of(kind),
                              media::name_of(pixel_format)));
  }
  if (request.tracks != TrackPolicy::video_only && source.demuxer().file().nb_streams > 1) {
    notifier.warn("the other streams are left out: images cannot hold them");
  }
}

bool has_header_fields(const Source& source, const VideoProperties& video) {
  return has_image_headers(source) || has_timecode(source) || video.color.transfer != AVCOL_TRC_UNSPECIFIED ||
         video.side_data.contains(AV_PKT_DATA_ICC_PROFILE) ||
         source.demuxer().video().codecpar->codec_id == AV_CODEC_ID_APNG;
}

/// Whether the source is PNG files whose chunks are still true of the picture that `fitter` stores.
bool png_chunks_hold(const Source& source, const PictureFitter& fitter) {
  const AVFrame& first = source.first_frame();
  const VideoProperties& stored = fitter.stored();
  const auto shape_of = [](AVRational ratio) { return ratio.num == 0 ? AVRational{1, 1} : ratio; };
  return image_kind_of(source.path()) == ImageKind::png &&
         source.demuxer().video().codecpar->codec_id == AV_CODEC_ID_PNG && fitter.turn() == Orientation{} &&
         av_cmp_q(shape_of(stored.sample_aspect_ratio), shape_of(first.sample_aspect_ratio)) == 0 &&
         stored.color.transfer == first.color_trc && stored.color.primaries == first.color_primaries;
}

}  // namespace

ImageOutput::ImageOutput(const Request& request, ImagePattern pattern, const Source& source,
                         const VideoProperties& video, Notifier& notifier)
    : request_(request),
      pattern_(std::move(pattern)),
      notifier_(notifier),
      fitter_(video, request.encoder, "an image", false, notifier),
      pixel_format_(choose_format(pattern_.kind(), video, request.encoder.pixel_format,
                                  is_big_endian_dpx(header_of(source.first_frame())))),
      options_(options_for(pattern_.kind(), header_of(source.first_frame()), request.encoder)),
      keeps_png_chunks_(pattern_.kind() == ImageKind::png && png_chunks_hold(source, fitter_)) {
  fitter_.aim_at(pixel_format_);
  // A trial, so that a wrong option or folder is found before any work.
  const FramePtr blank = make_frame(format_for_encoder(pixel_format_), 16, 16);
  std::memset(blank->buf[0]->data, 0, blank->buf[0]->size);
  encode_image(*blank, codec_of(pattern_.kind()), options_);
  if (!pattern_.is_single()) const PendingFile trial(request.output, true);
  warn_of_losses(request, pattern_.kind(), source, video, pixel_format_, notifier);
  if (pattern_.kind() != ImageKind::dpx && !keeps_png_chunks_ && has_header_fields(source, video)) {
    notifier.warn(fmt::format("the source's colour, timecode and other header fields may be lost in {}",
                              name_of(pattern_.kind())));
  }
}

Plan ImageOutput::plan() const {
  return {.format = fitter_.stored().format,
          .encoder = name_of(pattern_.kind()),
          .pixel_format = media::name_of(pixel_format_)};
}

std::string ImageOutput::encode(const Picture& picture, const AVFrame& original) const {
  const VideoProperties& video = fitter_.stored();
  const FramePtr frame = fitter_.copy().to_frame(picture);
  set_color(*frame, video.color.stored_as(pixel_format_));
  frame->sample_aspect_ratio = video.sample_aspect_ratio;
  if (const AVFrameSideData* profile = av_frame_get_side_data(&original, AV_FRAME_DATA_ICC_PROFILE)) {
    std::copy_n(profile->data, profile->size,
                allocated(av_frame_new_side_data(frame.get(), profile->type, profile->size))->data);
  }
  frame->format = format_for_encoder(pixel_format_);
  std::string file = encode_image(*frame, codec_of(pattern_.kind()), options_, video.frame_rate);
  if (frame->format != pixel_format_) {
    pack_gray_dpx(file, samples_of(pixel_format_).value().bit_depth, header_of(original));
  }
  if (keeps_png_chunks_) adopt_png_header(file, header_of(original));
  if (pattern_.kind() == ImageKind::dpx && !adopt_dpx_header(file, header_of(original))) {
    notifier_.warn("a DPX keeps colour and timecode fields only from a DPX of its depth; these headers say linear");
  }
  return file;
}

void ImageOutput::write(Item item) {
  auto& video = std::get<VideoItem>(item);
  if (pattern_.is_single()) {
    if (single_picture_) {
      throw std::runtime_error("it holds one frame; pick one with --frames, or number the images, as in out_%06d.png");
    }
    single_picture_.emplace(request_.output, request_.overwrite).write(encode(video.picture, *video.frame));
    return;
  }
  std::string path = pattern_.path_of(video.image_number);
  if (request_.skip_existing && std::filesystem::is_regular_file(path)) return;
  if (under_way_.size() == images_at_once()) wait_for_oldest();
  // The item is moved into the call, so that its picture is free as soon as that ends.
  const auto write_image = [this](const std::string& name, VideoItem image) {
    blaming(name, [&] {
      PendingFile file(name, request_.overwrite);
      file.write(encode(image.picture, *image.frame));
      file.commit();
    });
  };
  under_way_.push_back(std::async(std::launch::async, write_image, std::move(path), std::move(video)));
}

void ImageOutput::wait_for_oldest() {
  std::future<void> oldest = std::move(under_way_.front());
  under_way_.pop_front();
  oldest.get();
}

int ImageOutput::finish(const TimeSpan&) {
  while (!under_way_.empty()) wait_for_oldest();
  if (single_picture_) single_picture_->sync();
  return 0;
}

void ImageOutput::commit() {
  if (single_picture_) single_picture_->commit();
}

}  // namespace avdenoise::media
