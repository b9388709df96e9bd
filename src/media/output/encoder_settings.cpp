#include "src/media/output/encoder_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/output/hdr.hpp"
#include "src/media/output/nvenc.hpp"
#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace avdenoise::media {
namespace {

using Settings = std::map<std::string, std::string>;

void add_ffv1_settings(const VideoFormat& format, Settings& settings) {
  // Version 3 has checksums and threads, but its slices mishandle tiny frames and chroma planes that were rounded up.
  const bool can_slice = std::min(format.width, format.height) >= 64 &&
                         format.width % (1 << format.chroma_shift_x) == 0 &&
                         format.height % (1 << format.chroma_shift_y) == 0;
  settings.insert({{"level", can_slice ? "3" : "1"}, {"g", "1"}});
  // Each slice can have a thread, and costs a little compression. FFmpeg refuses slices of about two million pixels.
  constexpr int kMostPixelsFor30Slices = 50'000'000;
  if (can_slice && format.height >= 480 && format.width * format.height <= kMostPixelsFor30Slices) {
    settings.emplace("slices", format.height >= 720 ? "30" : "12");
  }
}

/// Numbered as in both encoders, and as in the decoder: 3 is HQ, 4 is 4444 and 5 is 4444 XQ.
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

std::string x265_parameters(const VideoProperties& video) {
  std::string parameters = "log-level=none";
  // Where a frame is narrower than its largest block, x265's CU tree writes past the end of a buffer.
  if (video.format.width < 64) parameters += ":cutree=0";
  const std::string hdr = hdr10_parameters(video.side_data, "master-display", "max-cll");
  return hdr.empty() ? parameters : parameters + ":" + hdr;
}

/// The defaults that hold however the rate is controlled.
Settings general_settings(const AVCodecContext& codec, const VideoProperties& video, const AVCodecParameters& source) {
  const std::string_view name = codec.codec->name;
  const Samples samples = samples_of(codec.pix_fmt).value_or(Samples{});
  if (name.starts_with("libx264"))
    return {{"x264-params", hdr10_parameters(video.side_data, "mastering-display", "cll")}};
  if (name == "libvpx-vp9") return {{"row-mt", "1"}, {"cpu-used", "2"}};
  if (name == "libvpx") return {{"auto-alt-ref", "0"}};
  if (name == "libaom-av1") return {{"row-mt", "1"}, {"cpu-used", "6"}};
  if (name == "prores_ks" || name == "prores_aw") return {{"profile", std::to_string(prores_profile(samples, source))}};
  if (name == "dnxhd") return {{"profile", dnxhr_profile(samples)}};
  Settings settings;
  if (name == "libx265") settings["x265-params"] = x265_parameters(video);
  if (name == "libx265" && kX265CarriesCaptions) settings.emplace("a53cc", "1");
  if (name == "ffv1") add_ffv1_settings(video.format, settings);
  if (name == "mjpeg") settings.emplace("strict", "unofficial");  // For limited range.
  return settings;
}

/// Keeps an encoder from looking ahead or reordering frames.
Settings live_settings(const AVCodec& codec) {
  const std::string_view name = codec.name;
  if (name.starts_with("libx26")) return {{"tune", "zerolatency"}};
  if (name.starts_with("libvpx") || name == "libaom-av1") return {{"lag-in-frames", "0"}};
  if (is_nvenc(codec)) return {{"delay", "0"}, {"bf", "0"}};
  return {};
}

/// A rate at which no codec since MPEG-2 shows its losses: 50 Mbit/s for 1080p at 30 fps.
double generous_bit_rate(const AVCodecContext& codec) {
  constexpr double kBitsAPixel = 0.8;
  return kBitsAPixel * codec.width * codec.height * av_q2d(codec.framerate);
}

Settings nvenc_quality(const AVCodecContext& codec, const Settings& user) {
  Settings settings{{"cq", "18"}, {"b", "0"}};
  // Given no maximum, the driver is reported to stop near 20 Mbit/s. Level 5.1 of H.264 and HEVC allows 160.
  if (!user.contains("level"))
    settings["maxrate"] = fmt::format("{:.0f}", std::clamp(generous_bit_rate(codec), 20e6, 160e6));
  return settings;
}

/// Whether the encoder takes its quality from `global_quality` once it is told to fix its quantiser.
bool has_fixed_quantiser(const AVCodecContext& codec) {
  const bool is_of_mpeg_family = codec.codec->wrapper_name == nullptr && codec.codec->priv_class != nullptr &&
                                 av_opt_find(codec.priv_data, "mpv_flags", nullptr, 0, 0) != nullptr;
  return is_of_mpeg_family ||
         is_one_of<std::string_view>(codec.codec->name, {"libtheora", "libxvid", "snow", "asv1", "asv2", "svq1"});
}

/// Makes the encoder hold a high, constant quality. Left alone, most would run at FFmpeg's 200 kbit/s.
Settings constant_quality(AVCodecContext& codec, const Settings& user) {
  const std::string_view name = codec.codec->name;
  if (name.starts_with("libx264") || name == "libx265") return {{"crf", "16"}};
  if (name == "libvpx-vp9" || name == "libaom-av1") return {{"crf", "18"}, {"b", "0"}};
  if (name == "libvpx") return {{"crf", "6"}, {"b", "100M"}};  // The rate is only a ceiling.
  if (name == "libsvtav1") return {{"crf", "18"}};
  if (name == "librav1e") return {{"qp", "40"}};
  if (name.starts_with("libwebp")) return {{"quality", "95"}};
  if (is_nvenc(*codec.codec)) return nvenc_quality(codec, user);
  if (has_fixed_quantiser(codec)) {
    codec.flags |= AV_CODEC_FLAG_QSCALE;
    codec.global_quality = (name == "libtheora" ? 10 : 2) * FF_QP2LAMBDA;  // Theora's scale rises, and ends at 10.
  } else if (codec.codec->wrapper_name != nullptr && !user.contains("global_quality")) {
    // The other encoders of other makers share no scale of quality, but they all take a rate.
    return {{"b", fmt::format("{:.0f}", std::min<double>(generous_bit_rate(codec), INT32_MAX))}};
  }
  return {};
}

/// A later value replaces an earlier one, except that lists of the encoder's own parameters are joined.
void put(Settings& settings, const std::string& key, const std::string& value) {
  std::string& stored = settings[key];
  stored = key.ends_with("-params") && !stored.empty() ? fmt::format("{}:{}", stored, value) : value;
}

Settings settings_of(const EncoderSettings& user, const AVCodec& codec) {
  Settings settings;
  if (user.crf) settings[is_nvenc(codec) ? "cq" : "crf"] = fmt::format("{}", *user.crf);
  for (const auto& [key, value] : user.options) put(settings, key, value);
  return settings;
}

bool names_bit_rate(const Settings& user) { return user.contains("b") && user.at("b") != "0"; }

/// Whether the user asks for another way to control the rate, which a constant quality would overrule.
bool replaces_constant_quality(const AVCodec& codec, const Settings& user) {
  if (names_bit_rate(user) || user.contains("qp")) return true;
  const auto starts = [&](const char* key, const char* start) {
    return user.contains(key) && user.at(key).starts_with(start);
  };
  if (codec.id == AV_CODEC_ID_VP9 && starts("lossless", "1")) return true;
  return is_nvenc(codec) && (user.contains("global_quality") || starts("rc", "cbr") || starts("rc", "constqp") ||
                             starts("tune", "lossless") || starts("preset", "lossless"));
}

/// Some encoders take a quality of 0 for none, and then run at their default, far below the best that was meant.
void refuse_ignored_zero(const AVCodec& codec, const EncoderSettings& user, const Settings& named) {
  if (is_nvenc(codec) && user.crf == 0) {
    throw UsageError("to NVENC, --crf 0 means automatic; --encoder-option tune=lossless loses nothing");
  }
  if (std::string_view(codec.name) != "libsvtav1" || names_bit_rate(named) || named.contains("svtav1-params")) return;
  const auto is_unset = [&](const char* key) { return !named.contains(key) || named.at(key) == "0"; };
  if ((named.contains("crf") || named.contains("qp")) && is_unset("crf") && is_unset("qp")) {
    throw UsageError("to libsvtav1, a crf or qp of 0 means its default quality; --crf 1 is its best");
  }
}

}  // namespace

void set_option(AVCodecContext& codec, const std::string& key, const std::string& value) {
  if (av_opt_find(&codec, key.c_str(), nullptr, AV_OPT_FLAG_ENCODING_PARAM, AV_OPT_SEARCH_CHILDREN) == nullptr) {
    throw UsageError(
        fmt::format("the encoder {} has no option '{}'; --codec picks another encoder", codec.codec->name, key));
  }
  if (av_opt_set(&codec, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN) < 0) {
    throw UsageError(fmt::format("the encoder {} does not take {}={}", codec.codec->name, key, value));
  }
}

void apply_settings(AVCodecContext& codec, const VideoProperties& video, const AVCodecParameters& source,
                    const EncoderSettings& user) {
  const Settings named = settings_of(user, *codec.codec);
  refuse_ignored_zero(*codec.codec, user, named);
  Settings settings = general_settings(codec, video, source);
  if (!replaces_constant_quality(*codec.codec, named)) settings.merge(constant_quality(codec, named));
  if (user.is_live) {
    codec.thread_type = FF_THREAD_SLICE;
    settings.merge(live_settings(*codec.codec));
  }
  for (const auto& [key, value] : named) put(settings, key, value);
  for (const auto& [key, value] : settings) set_option(codec, key, value);
}

bool names_quality(const EncoderSettings& user) {
  return user.crf || std::any_of(user.options.begin(), user.options.end(), [](const auto& option) {
           return option.first.ends_with("-params") ||
                  is_one_of<std::string_view>(option.first, {"crf", "qp", "b", "global_quality", "lossless"});
         });
}

void warn_of_idle_settings(const AVCodec& codec, const EncoderSettings& user, Notifier& notifier) {
  const std::string_view name = codec.name;
  const bool has_one_control =
      name.starts_with("libx26") || name == "libsvtav1" || name == "librav1e" || is_nvenc(codec);
  const Settings named = settings_of(user, codec);
  std::vector<std::string_view> controls;
  for (const char* key : {"crf", "cq", "qp"}) {
    if (named.contains(key)) controls.emplace_back(key);
  }
  if (names_bit_rate(named)) controls.emplace_back("b");
  if (has_one_control && controls.size() > 1) {
    notifier.warn(fmt::format("{} follows only one of {}", name, fmt::join(controls, " and ")));
  }
  if (named.contains("global_quality") &&
      (name.starts_with("libx26") || name.starts_with("libvpx") || name.ends_with("av1"))) {
    notifier.warn(fmt::format("{} ignores global_quality; --crf sets its quality", name));
  }
}

}  // namespace avdenoise::media
