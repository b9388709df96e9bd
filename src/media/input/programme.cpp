#include "src/media/input/programme.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "avdenoise/denoiser.hpp"
#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/input/decoder.hpp"
#include "src/media/system/run_together.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

constexpr std::size_t kSamples = 16;
/// What lasts for one of so many parts of the video counts.
constexpr std::size_t kParts = 5;
/// So does a size that lasts for so many frames, if nothing is interlaced. Scaling up to it then costs the rest
/// nothing.
constexpr std::size_t kLeastFrames = 25;
/// Reading this much takes no longer than seeking through it.
constexpr std::int64_t kMostBytesToRead = 16 << 20;
constexpr std::int64_t kMostSecondsToRead = 600;
/// Some streams have no key frame but their first.
constexpr int kMostPacketsToKey = 600;

using Key = std::shared_ptr<const AVPacket>;

/// The codecs of broadcasts, discs, tapes and calls, in which each key frame describes the picture anew.
bool may_change(AVCodecID codec) {
  return is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO,
                           AV_CODEC_ID_MPEG4, AV_CODEC_ID_VC1, AV_CODEC_ID_VP8, AV_CODEC_ID_VP9, AV_CODEC_ID_AV1,
                           AV_CODEC_ID_MJPEG, AV_CODEC_ID_DVVIDEO, AV_CODEC_ID_FLV1, AV_CODEC_ID_H263});
}

/// Reads a video's packets, and keeps the latest key frame in a form that a fresh decoder takes.
class KeyReader {
 public:
  explicit KeyReader(Demuxer& demuxer) : demuxer_(demuxer) {}

  /// Returns false at the end.
  bool read_packet() {
    PacketPtr packet = demuxer_.read();
    while (packet && packet->stream_index != demuxer_.video().index) packet = demuxer_.read();
    if (!packet) return false;
    // MP4 and FLV give a new header only with the first packet that needs it.
    std::size_t size = 0;
    if (const std::uint8_t* header = av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size)) {
      header_.assign(header, header + size);
    } else if (!header_.empty()) {
      std::ranges::copy(header_,
                        allocated(av_packet_new_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, header_.size())));
    }
    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) key_ = std::move(packet);
    return true;
  }

  /// Null if none is near.
  Key next_key() {
    key_.reset();
    for (int count = 0; !key_ && count < kMostPacketsToKey && read_packet();) ++count;
    return key_;
  }

  [[nodiscard]] const Key& latest_key() const { return key_; }

 private:
  Demuxer& demuxer_;
  std::vector<std::uint8_t> header_;
  Key key_;
};

/// The key frames that rule at even steps.
struct Sampling {
  std::vector<Key> keys;
  std::size_t step_frames = 1;  ///< At least.
};

/// The length need not be known, since the step doubles when it proves short.
Sampling keys_by_reading(Demuxer& demuxer) {
  KeyReader reader(demuxer);
  Sampling sampling;
  auto& [keys, step] = sampling;
  for (std::size_t index = 0; reader.read_packet(); ++index) {
    if (index % step != step - 1) continue;
    keys.push_back(reader.latest_key());
    if (keys.size() < 2 * kSamples) continue;
    for (std::size_t kept = 0; kept < kSamples; ++kept) keys[kept] = keys[2 * kept + 1];
    keys.resize(kSamples);
    step *= 2;
  }
  return sampling;
}

/// The microseconds from the file's start to its first frame. Sound may begin long before.
std::int64_t lead_of(const AVFrame& first, const Demuxer& opened, std::int64_t start) {
  if (first.best_effort_timestamp == AV_NOPTS_VALUE) return 0;
  const std::int64_t time = av_rescale_q(first.best_effort_timestamp, opened.video().time_base, kMicroseconds);
  return std::clamp<std::int64_t>(av_sat_sub64(time, start), 0, opened.file().duration);
}

/// `demuxer` reads the same file as `opened`, which alone need know its start and duration.
Sampling sample_keys(Demuxer& demuxer, const Demuxer& opened, const AVFrame& first) {
  AVFormatContext& file = demuxer.file();
  const AVFormatContext& probed = opened.file();
  const std::int64_t bytes = avio_size(file.pb);
  // A broadcast's clock may jump, and a bare stream has none.
  const bool goes_by_bytes = (file.iformat->flags & (AVFMT_TS_DISCONT | AVFMT_NOTIMESTAMPS)) != 0 &&
                             (file.iformat->flags & AVFMT_NO_BYTE_SEEK) == 0;
  const bool is_long = bytes > kMostBytesToRead || probed.duration > kMostSecondsToRead * AV_TIME_BASE;
  if (!is_long || (!goes_by_bytes && probed.duration <= 0)) return keys_by_reading(demuxer);

  KeyReader reader(demuxer);
  std::vector<Key> keys;
  const std::int64_t start = goes_by_bytes || probed.start_time == AV_NOPTS_VALUE ? 0 : probed.start_time;
  const std::int64_t lead = goes_by_bytes ? 0 : lead_of(first, opened, start);
  const std::int64_t length = goes_by_bytes ? bytes : probed.duration - lead;
  for (std::int64_t sample = 0; sample < std::int64_t{kSamples}; ++sample) {
    const std::int64_t place = start + lead + av_rescale(length, 2 * sample + 1, 2 * kSamples);
    if (av_seek_frame(&file, -1, place, goes_by_bytes ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD) < 0) continue;
    keys.push_back(reader.next_key());
  }
  return {std::move(keys), kLeastFrames};
}

FramePtr without_samples(const AVFrame& frame) {
  FramePtr model = make_frame();
  check(av_frame_copy_props(model.get(), &frame), "copy a frame's properties");
  model->width = frame.width;
  model->height = frame.height;
  model->format = frame.format;
  return model;
}

/// Null if the packet cannot be decoded.
FramePtr model_of(const AVPacket& key, const AVStream& stream) {
  Decoder decoder(stream, std::nullopt, Decoder::Threads::none);
  std::vector<FramePtr> frames = decoder.decode(&key);
  if (frames.empty()) frames = decoder.decode(nullptr);
  forget_ffmpeg_log();
  if (frames.empty()) return nullptr;
  if (decoder.damage().count() > 0) frames.front()->flags |= AV_FRAME_FLAG_CORRUPT;
  return without_samples(*frames.front());
}

/// Key frames are the slowest to decode, and the whole run waits for these, so all cores share them.
std::map<Key, FramePtr> models_of(const std::vector<Key>& keys, const AVStream& stream) {
  std::map<Key, FramePtr> models;
  for (const Key& key : keys) {
    if (key) models.try_emplace(key);
  }
  std::atomic<std::size_t> next = 0;
  const auto decode = [&] {
    for (std::size_t index = next++; index < models.size(); index = next++) {
      auto& [key, model] = *std::next(models.begin(), static_cast<std::ptrdiff_t>(index));
      model = model_of(*key, stream);
    }
  };
  const std::vector<std::function<void()>> workers(std::min<std::size_t>(models.size(), default_threads()), decode);
  run_together(workers, [&] { next = models.size(); });
  return models;
}

auto size_of(const AVFrame& frame) { return std::pair(frame.width, frame.height); }
auto format_of(const AVFrame& frame) { return static_cast<AVPixelFormat>(frame.format); }

auto look_of(const AVFrame& frame) {
  return std::tuple(size_of(frame), frame.format, frame.sample_aspect_ratio.num, frame.sample_aspect_ratio.den,
                    frame.color_range, frame.colorspace, frame.color_primaries, frame.color_trc, field_order_of(frame));
}

FramePtr choose(const std::vector<const AVFrame*>& samples, std::size_t step_frames, const AVFrame& first) {
  const auto votes = [&](const AVFrame& frame, auto property) -> std::size_t {
    return std::ranges::count_if(samples, [&](const AVFrame* other) { return property(*other) == property(frame); });
  };
  const auto lasts = [&](const AVFrame& frame, auto property) {
    return votes(frame, property) * kParts >= samples.size();
  };
  const bool is_progressive = std::ranges::all_of(
      samples, [](const AVFrame* frame) { return field_order_of(*frame) == FieldOrder::progressive; });
  const auto merit = [&](const AVFrame* frame) {
    // Damage can give a single frame any size.
    const bool is_sound = (frame->flags & AV_FRAME_FLAG_CORRUPT) == 0;
    const bool size_counts =
        lasts(*frame, size_of) || (is_progressive && is_sound && votes(*frame, size_of) * step_frames >= kLeastFrames);
    return std::tuple(size_counts, frame->width * frame->height, votes(*frame, look_of));
  };
  const AVFrame& best = **std::ranges::max_element(samples, {}, merit);
  FramePtr model = without_samples(look_of(best) == look_of(first) ? first : best);
  for (const AVFrame* frame : samples) {
    const std::optional<Samples> wider = samples_of(format_of(*frame));
    const std::optional<Samples> own = samples_of(format_of(*model));
    if (wider && own && wider != own && can_hold(*wider, *own) && lasts(*frame, format_of)) {
      model->format = frame->format;
    }
  }
  return look_of(*model) == look_of(first) ? nullptr : std::move(model);
}

}  // namespace

FramePtr find_programme_frame(const std::string& path, const Demuxer& opened, const AVFrame& first,
                              const std::atomic<bool>* cancelled) {
  if (!opened.seekable() || !may_change(opened.video().codecpar->codec_id)) return nullptr;
  Demuxer demuxer(path, opened.probe_for_packets(), cancelled);
  demuxer.ignore_other_streams();
  const Sampling sampling = sample_keys(demuxer, opened, first);
  const std::map<Key, FramePtr> models = models_of(sampling.keys, opened.video());
  std::vector<const AVFrame*> samples;
  for (const Key& key : sampling.keys) {
    if (key && models.at(key)) samples.push_back(models.at(key).get());
  }
  return samples.empty() ? nullptr : choose(samples, sampling.step_frames, first);
}

}  // namespace avdenoise::media
