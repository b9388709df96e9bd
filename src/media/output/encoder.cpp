#include "src/media/output/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <string_view>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/output/hdr.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace avdenoise::media {
namespace {

using Kind = Container::Kind;
using Settings = std::map<std::string, std::string>;

/// Others ignore the request or refuse it, and leave the field order to the container.
bool codes_fields(AVCodecID codec) {
  return is_one_of(
      codec, {AV_CODEC_ID_H264, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_PRORES, AV_CODEC_ID_DVVIDEO});
}

void add_ffv1_settings(const VideoFormat& format, Settings& settings) {
  // Version 3 has checksums and threads, but its slices mishandle tiny frames and chroma planes that were rounded up.
  const bool can_slice = std::min(format.width, format.height) >= 64 &&
                         format.width % (1 << format.chroma_shift_x) == 0 &&
                         format.height % (1 << format.chroma_shift_y) == 0;
  settings["level"] = can_slice ? "3" : "1";
  settings["g"] = "1";
  if (can_slice && format.height >= 720 && format.height <= 2160) settings["slices"] = "16";
}

/// Numbered as in prores_ks, and as in the decoder: 3 is HQ, 4 is 4444 and 5 is 4444 XQ.
int prores_profile(const Samples& samples, const AVCodecParameters& source) {
  const bool needs_4444 = samples.chroma_shift_x == 0;
  const bool can_keep = source.codec_id == AV_CODEC_ID_PRORES && source.profile >= 0 && source.profile <= 5;
  if (can_keep && (source.profile >= 4) == needs_4444) return source.profile;
  return needs_4444 ? 4 : 3;
}

const char* dnxhr_profile(const Samples& samples) {
  if (samples.chroma_shift_x == 0) return "dnxhr_444";
  return samples.bit_depth > 8 ? "dnxhr_hqx" : "dnxhr_hq";
}

Settings default_settings(const AVCodecContext& codec, const VideoProperties& video, const AVCodecParameters& source) {
  const std::string_view name = codec.codec->name;
  const Samples samples = samples_of(codec.pix_fmt).value_or(Samples{});
  if (name.starts_with("libx264")) {
    return {{"crf", "16"}, {"x264-params", hdr10_parameters(video.side_data, "mastering-display", "cll")}};
  }
  if (name == "libx265") {
    const std::string hdr = hdr10_parameters(video.side_data, "master-display", "max-cll");
    Settings settings{{"crf", "16"}, {"x265-params", "log-level=none" + (hdr.empty() ? "" : ":" + hdr)}};
    if (kX265CarriesCaptions) settings["a53cc"] = "1";
    return settings;
  }
  if (name == "libvpx-vp9") return {{"crf", "18"}, {"b", "0"}, {"row-mt", "1"}, {"cpu-used", "2"}};
  if (name == "libvpx") return {{"crf", "6"}, {"b", "100M"}, {"auto-alt-ref", "0"}};  // The rate is only a ceiling.
  if (name == "libaom-av1") return {{"crf", "18"}, {"b", "0"}, {"row-mt", "1"}, {"cpu-used", "6"}};
  if (name == "libsvtav1") return {{"crf", "18"}};
  if (name.ends_with("_nvenc")) return {{"cq", "18"}, {"b", "0"}};
  if (name == "prores_ks") return {{"profile", std::to_string(prores_profile(samples, source))}};
  if (name == "dnxhd") return {{"profile", dnxhr_profile(samples)}};
  Settings settings;
  if (name == "ffv1") add_ffv1_settings(video.format, settings);
  if (name == "mjpeg") settings["strict"] = "unofficial";  // For limited range.
  return settings;
}

/// FFmpeg's own lossy encoders default to 200 kbit/s. Those that have no quantiser ignore this.
void use_fixed_quantiser_by_default(AVCodecContext& codec, const Settings& settings) {
  const bool has_quantiser = codec.codec->wrapper_name == nullptr && codec.priv_data != nullptr &&
                             codec.codec->priv_class != nullptr &&
                             av_opt_find(codec.priv_data, "mpv_flags", nullptr, 0, 0) != nullptr;
  if (!has_quantiser || settings.contains("b")) return;
  codec.flags |= AV_CODEC_FLAG_QSCALE;
  codec.global_quality = 2 * FF_QP2LAMBDA;
}

/// The user's settings replace the defaults, except that lists of the encoder's own parameters are joined.
Settings merge(Settings settings, const EncoderSettings& user) {
  if (user.crf) settings["crf"] = fmt::format("{}", *user.crf);
  for (const auto& [key, value] : user.options) {
    std::string& merged = settings[key];
    merged = key.ends_with("-params") && !merged.empty() ? fmt::format("{}:{}", merged, value) : value;
  }
  return settings;
}

void apply(const Settings& settings, AVCodecContext& codec) {
  for (const auto& [key, value] : settings) {
    constexpr int kWanted = AV_OPT_FLAG_ENCODING_PARAM;
    if (av_opt_find(&codec, key.c_str(), nullptr, kWanted, AV_OPT_SEARCH_CHILDREN) == nullptr) {
      throw UsageError(
          fmt::format("the encoder {} has no option '{}'; --codec picks another encoder", codec.codec->name, key));
    }
    if (av_opt_set(&codec, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN) < 0) {
      throw UsageError(fmt::format("the encoder {} does not take {}={}", codec.codec->name, key, value));
    }
  }
}

/// The wrappers of x264, x265, libaom and SVT-AV1 only warn of a bad entry in their lists of parameters.
void refuse_ignored_parameters(const AVCodec& codec, const std::string& warnings) {
  std::istringstream lines(warnings);
  for (std::string line; std::getline(lines, line);) {
    for (const char* start : {"Error parsing option", "Unknown option", "Invalid value for"}) {
      if (line.starts_with(start)) throw UsageError(fmt::format("the encoder {} says: {}", codec.name, line));
    }
  }
}

template <class Target>
void set_color(Target& target, const Color& color) {
  target.color_range = color.range;
  target.color_primaries = color.primaries;
  target.color_trc = color.transfer;
  target.colorspace = color.matrix;
}

}  // namespace

Encoder::Encoder(const AVCodec& codec, AVPixelFormat pixel_format, const VideoProperties& video,
                 const AVCodecParameters& source, const Container& container, const EncoderSettings& settings)
    : codec_(allocated(avcodec_alloc_context3(&codec))),
      field_order_(video.format.field_order),
      stated_field_order_(video.field_order()),
      clock_(video.time_base, video.frame_rate, codec.id, container) {
  AVCodecContext& context = *codec_;
  context.width = video.format.width;
  context.height = video.format.height;
  context.pix_fmt = pixel_format;
  context.sample_aspect_ratio = video.sample_aspect_ratio;
  set_color(context, video.color.stored_as(pixel_format));
  context.chroma_sample_location = video.color.chroma_location;
  context.field_order = stated_field_order_;
  context.framerate = video.frame_rate;
  context.time_base = clock_.time_base();
  context.thread_count = 0;
  if (field_order_ != FieldOrder::progressive && codes_fields(codec.id)) context.flags |= AV_CODEC_FLAG_INTERLACED_DCT;
  if ((container.format().flags & AVFMT_GLOBALHEADER) != 0) context.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  if (container.is({Kind::avi})) context.max_b_frames = 0;  // AVI cannot say when reordered frames are shown.
  if (codec.id == AV_CODEC_ID_HEVC && container.is({Kind::mp4, Kind::mov})) {
    context.codec_tag = MKTAG('h', 'v', 'c', '1');  // Apple's players take no other.
  }
  offer_hdr10(video.side_data, context);

  const Settings merged = merge(default_settings(context, video, source), settings);
  use_fixed_quantiser_by_default(context, merged);
  apply(merged, context);
  take_logged_warnings();
  const int opened = avcodec_open2(&context, &codec, nullptr);
  refuse_ignored_parameters(codec, take_logged_warnings());
  check(opened,
        fmt::format("encode {}x{} {} with {}", context.width, context.height, name_of(pixel_format), codec.name));
}

ParametersPtr Encoder::parameters() const {
  ParametersPtr parameters = make_parameters();
  check(avcodec_parameters_from_context(parameters.get(), codec_.get()), "read the encoder's parameters");
  parameters->field_order = stated_field_order_;
  return parameters;
}

void Encoder::encode(AVFrame& frame, const AVFrame& original, Notifier& notifier, const PacketSink& sink) {
  set_color(frame, {codec_->color_range, codec_->color_primaries, codec_->color_trc, codec_->colorspace});
  frame.chroma_location = codec_->chroma_sample_location;
  frame.sample_aspect_ratio = codec_->sample_aspect_ratio;
  frame.quality = codec_->global_quality;
  set_field_order(frame, field_order_);
  set_time(frame, original, notifier);
  carry_side_data(frame, original, notifier);
  ++frame_count_;
  send(&frame, sink);
}

void Encoder::set_time(AVFrame& frame, const AVFrame& original, Notifier& notifier) {
  const FrameTime time = clock_.place({original.pts, frame_duration(original)}, notifier);
  frame.pts = time.start;
  set_frame_duration(frame, durations_[time.start] = time.duration);
}

void Encoder::carry_side_data(AVFrame& frame, const AVFrame& original, Notifier& notifier) const {
  for (const AVFrameSideData* data : std::span(original.side_data, original.nb_side_data)) {
    if (is_one_of(data->type, {AV_FRAME_DATA_DOVI_RPU_BUFFER, AV_FRAME_DATA_DOVI_METADATA})) {
      notifier.warn(kDolbyVisionWarning);
    } else if (is_one_of(data->type, {AV_FRAME_DATA_DYNAMIC_HDR_PLUS, AV_FRAME_DATA_DYNAMIC_HDR_VIVID})) {
      notifier.warn("dynamic HDR metadata (HDR10+ or HDR Vivid) cannot be carried; static HDR metadata is kept");
    } else if (data->type == AV_FRAME_DATA_A53_CC &&
               av_opt_find(codec_.get(), "a53cc", nullptr, 0, AV_OPT_SEARCH_CHILDREN) == nullptr) {
      notifier.warn(fmt::format("{} cannot carry the closed captions in the video; libx264 can", codec_->codec->name));
    } else if (is_one_of(data->type, {AV_FRAME_DATA_A53_CC, AV_FRAME_DATA_AFD, AV_FRAME_DATA_STEREO3D,
                                      AV_FRAME_DATA_S12M_TIMECODE, AV_FRAME_DATA_ICC_PROFILE})) {
      std::copy_n(data->data, data->size, allocated(av_frame_new_side_data(&frame, data->type, data->size))->data);
    }
  }
}

void Encoder::flush(const PacketSink& sink) { send(nullptr, sink); }

void Encoder::send(const AVFrame* frame, const PacketSink& sink) {
  check(avcodec_send_frame(codec_.get(), frame), "encode a frame");
  while (true) {
    const PacketPtr packet = make_packet();
    const int result = avcodec_receive_packet(codec_.get(), packet.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, "encode a frame");
    if (const auto duration = durations_.extract(packet->pts)) packet->duration = duration.mapped();
    // Two frames cannot be reordered, and x265 gives so few a decode time that it never set.
    if (frame == nullptr && frame_count_ <= 2) packet->dts = packet->pts;
    sink(*packet);
  }
}

}  // namespace avdenoise::media
