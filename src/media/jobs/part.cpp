#include "src/media/jobs/part.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "src/media/input/hevc_record.hpp"
#include "src/media/input/timestamps.hpp"

namespace avdenoise::media {
namespace {

/// What a decoder needs of the stream's header.
std::vector<std::uint8_t> parameter_sets(const AVCodecParameters& codec) {
  const std::span<const std::uint8_t> header(codec.extradata, codec.extradata_size);
  if (codec.codec_id == AV_CODEC_ID_HEVC && is_hevc_record(header)) return without_sei(header);
  return {header.begin(), header.end()};
}

auto encoding_of(const AVCodecParameters& codec) {
  return std::tuple(codec.codec_id, codec.codec_tag, codec.profile, codec.width, codec.height, codec.format,
                    codec.color_range, codec.color_primaries, codec.color_trc, codec.color_space,
                    parameter_sets(codec));
}

}  // namespace

Part::Part(const std::string& path) try : path_(path), demuxer_(path, Demuxer::Probe::streams) {
  demuxer_.ignore_other_streams();
  std::ignore = video();
} catch (const std::runtime_error& error) {
  throw FileError(path, error.what());
}

void Part::require_same_encoding(const Part& other) const {
  if (encoding_of(*video().codecpar) != encoding_of(*other.video().codecpar)) {
    throw FileError(path_, "its codec parameters differ from those of " + other.path_);
  }
}

void Part::expect(std::span<const FrameTime> frames, AVRational time_base) {
  for (const FrameTime& frame : frames) {
    awaited_.emplace(av_rescale_q(frame.start, time_base, video().time_base), frame_count_++);
  }
}

Part::Packet Part::read() {
  const std::int64_t count = frame_count_ - std::ssize(awaited_);
  PacketPtr packet = read_video();
  if (!packet) throw FileError(path_, fmt::format("it has {} frames, not {}", count, frame_count_));
  std::int64_t time = start_of(*packet);
  if (time == AV_NOPTS_VALUE) throw FileError(path_, "a frame has no time");
  if (count == 0) {
    if ((packet->flags & AV_PKT_FLAG_KEY) == 0) throw FileError(path_, "it does not start with a key frame");
    const std::int64_t expected = awaited_.begin()->first;
    if (demuxer_.is("avi")) time = std::max(time, expected);  // AVI puts a late first frame at zero, but not the rest.
    shift_ = time - expected;
  }

  const auto match = awaited_.lower_bound(time - shift_);
  if (match == awaited_.end() || match->first != time - shift_) {
    throw FileError(path_, fmt::format("its packet {} has a time that none of its {} frames has in the input", count,
                                       frame_count_));
  }
  const std::int64_t frame = awaited_.extract(match).mapped();
  if (awaited_.empty() && read_video()) throw FileError(path_, fmt::format("it has more than {} frames", frame_count_));
  return {std::move(packet), frame};
}

PacketPtr Part::read_video() {
  return blaming(path_, [&] {
    PacketPtr packet = demuxer_.read();
    while (packet && packet->stream_index != video().index) packet = demuxer_.read();
    if (demuxer_.damage().count() > 0) throw std::runtime_error("it is damaged: " + demuxer_.damage().first_fault());
    return packet;
  });
}

}  // namespace avdenoise::media
