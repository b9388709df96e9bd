#include "src/media/input/seek_point.hpp"

#include <algorithm>
#include <vector>

namespace avdenoise::media {
namespace {

/// No codec stores a frame this many places from where it is shown.
constexpr std::int64_t kReorderMargin = 64;

struct KeyFrame {
  std::int64_t time = 0;
  bool is_open = false;  ///< Frames stored after it are shown before it, and need the previous group of pictures.
};

bool has_complete_index(const Demuxer& file) {
  const AVStream& video = file.video();
  return file.is("mov") && video.nb_frames > 0 && avformat_index_get_entries_count(&video) == video.nb_frames;
}

/// Moves to a key frame well before `index`, if the container can then tell how many frames were skipped.
void skip_ahead(Demuxer& scanner, std::int64_t index) {
  AVStream& video = scanner.video();
  if (scanner.is("yuv4mpegpipe")) {
    scanner.seek(index);
  } else if (has_complete_index(scanner)) {
    // Two key frames back, in case the nearer one is open.
    int keys = 0;
    for (std::int64_t entry = std::min(index - kReorderMargin, video.nb_frames - 1); entry > 0; --entry) {
      const AVIndexEntry& found = *avformat_index_get_entry(&video, static_cast<int>(entry));
      if ((found.flags & AVINDEX_KEYFRAME) != 0 && ++keys == 2) {
        scanner.seek(found.timestamp);
        return;
      }
    }
  }
}

std::optional<std::int64_t> frames_before(const Demuxer& scanner, const AVPacket& packet) {
  if (scanner.is("yuv4mpegpipe")) return packet.pts;
  if (!has_complete_index(scanner)) return 0;
  std::int64_t count = 0;
  for (int entry = 0; entry < scanner.video().nb_frames; ++entry) {
    const AVIndexEntry& found = *avformat_index_get_entry(&scanner.video(), entry);
    if (found.pos == packet.pos) return count;
    if ((found.flags & AVINDEX_DISCARD_FRAME) == 0) ++count;
  }
  return std::nullopt;
}

}  // namespace

bool packets_are_frames(const AVStream& video, FieldOrder first_frame_order) {
  const AVCodecParameters& codec = *video.codecpar;
  if (codec.codec_id == AV_CODEC_ID_H264) {  // Each field may have a packet of its own.
    return first_frame_order == FieldOrder::progressive && codec.field_order <= AV_FIELD_PROGRESSIVE;
  }
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(codec.codec_id);
  return (descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0) ||
         is_one_of(codec.codec_id, {AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1, AV_CODEC_ID_VP9, AV_CODEC_ID_FFV1,
                                    AV_CODEC_ID_PNG, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO});
}

std::optional<SeekPoint> find_seek_point(Demuxer& scanner, std::int64_t index, std::int64_t first_time) {
  scanner.ignore_other_streams();
  const bool reorders = scanner.video().codecpar->codec_id != AV_CODEC_ID_RAWVIDEO;
  // The index also lists frames that cannot be decoded because the file starts in mid-group.
  if (scanner.video().start_time == AV_NOPTS_VALUE || scanner.video().start_time >= first_time) {
    skip_ahead(scanner, index);
  }

  std::optional<std::int64_t> skipped;
  std::vector<std::int64_t> times;
  std::vector<KeyFrame> keys;
  while (!skipped || *skipped + std::ssize(times) <= index + (reorders ? kReorderMargin : 0)) {
    const PacketPtr packet = scanner.read();
    if (!packet) break;
    if (packet->stream_index != scanner.video().index) continue;
    if (!skipped) skipped = frames_before(scanner, *packet);
    if (!skipped || packet->pts == AV_NOPTS_VALUE || packet->size == 0) return std::nullopt;

    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) {
      if (!keys.empty() && packet->pts <= keys.back().time) return std::nullopt;
      keys.push_back({.time = packet->pts});
    } else if (!keys.empty() && packet->pts < keys.back().time) {
      keys.back().is_open = true;
    }
    if (packet->pts >= first_time && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) times.push_back(packet->pts);
  }
  if (scanner.damage().count() > 0 || scanner.clock_restarts() > 0) return std::nullopt;
  if (!skipped || index < *skipped || index - *skipped >= std::ssize(times)) return std::nullopt;
  std::sort(times.begin(), times.end());
  if (std::adjacent_find(times.begin(), times.end()) != times.end()) return std::nullopt;

  const std::int64_t frame_time = times[index - *skipped];
  auto key = std::find_if(keys.rbegin(), keys.rend(), [&](const KeyFrame& each) { return each.time <= frame_time; });
  if (key != keys.rend() && key->is_open) ++key;
  if (key == keys.rend()) return std::nullopt;
  return SeekPoint{.key_time = key->time, .frame_time = frame_time};
}

}  // namespace avdenoise::media
