#include "src/media/input/late_streams.hpp"

#include <algorithm>
#include <set>

#include "src/media/input/demuxer.hpp"

namespace avdenoise::media {
namespace {

/// A run reads up to 10 seconds past its range, for streams that lag. This is more, at 120 frames a second.
constexpr std::int64_t kFramesPastRange = 1500;

/// Only decoding tells the form of such a stream.
bool is_sound_or_video(const AVCodecParameters& codec) {
  return is_one_of(codec.codec_type, {AVMEDIA_TYPE_AUDIO, AVMEDIA_TYPE_VIDEO});
}

/// Has FFmpeg look at the place where the stream starts. It can look only once in a reading.
ParametersPtr identify(const std::string& path, StreamKey key, const std::atomic<bool>* cancelled) {
  Demuxer file(path, Demuxer::Probe::header, cancelled);
  while (const PacketPtr packet = file.read()) {
    const AVStream& stream = *file.file().streams[packet->stream_index];
    if (key_of(file.file(), stream) != key) continue;
    file.identify_streams();
    return clone(*stream.codecpar);
  }
  return make_parameters();
}

}  // namespace

StreamKey key_of(const AVFormatContext& file, const AVStream& stream) {
  const auto shares_id = [&](const AVStream* other) { return other->id == stream.id; };
  return {stream.id, static_cast<int>(std::count_if(file.streams, file.streams + stream.index, shares_id))};
}

bool is_identified(const AVCodecParameters& codec) {
  if (codec.codec_type == AVMEDIA_TYPE_AUDIO) return codec.sample_rate > 0 && codec.ch_layout.nb_channels > 0;
  return codec.codec_type == AVMEDIA_TYPE_VIDEO ? codec.width > 0 : codec.codec_type != AVMEDIA_TYPE_UNKNOWN;
}

std::vector<LateStream> find_late_streams(const Demuxer& opened, std::optional<std::int64_t> frames,
                                          const std::atomic<bool>* cancelled) {
  const bool has_header =
      (opened.file().ctx_flags & AVFMTCTX_NOHEADER) == 0 && !opened.is("mpegts") && !opened.is("flv");
  if (has_header || !opened.seekable()) return {};

  Demuxer scout(opened.path(), Demuxer::Probe::streams, cancelled);
  const auto first_new = static_cast<int>(scout.file().nb_streams);
  std::set<int> known;
  for (AVStream* stream : streams_of(scout.file())) {
    if (!is_identified(*stream->codecpar)) continue;
    known.insert(stream->index);
    if (is_sound_or_video(*stream->codecpar) && !(frames && stream == &scout.video())) stream->discard = AVDISCARD_ALL;
  }
  std::set<int> with_packets;
  std::int64_t fields = 0;  // Each may have a packet of its own.
  while (const PacketPtr packet = scout.read()) {
    with_packets.insert(packet->stream_index);
    if (frames && packet->stream_index == scout.video().index && ++fields / 2 - kFramesPastRange > *frames) {
      with_packets.insert(known.begin(), known.end());  // Theirs may come later.
      break;
    }
  }

  std::vector<LateStream> found;
  for (const AVStream* stream : streams_of(scout.file())) {
    if (stream->discard == AVDISCARD_ALL) continue;
    LateStream late{key_of(scout.file(), *stream), nullptr, stream->time_base, stream->disposition,
                    tags_of(stream->metadata)};
    if (with_packets.contains(stream->index)) {
      if (known.contains(stream->index)) continue;
      const AVCodecParameters& codec = *stream->codecpar;
      late.parameters = is_sound_or_video(codec) ? identify(opened.path(), late.key, cancelled) : clone(codec);
      // Damage makes up streams too, and those must not stop a run.
      const bool is_real = is_identified(*late.parameters) && late.parameters->codec_id != AV_CODEC_ID_NONE;
      if (!is_real && stream->index >= first_new) continue;
    }
    found.push_back(std::move(late));
  }
  return found;
}

}  // namespace avdenoise::media
