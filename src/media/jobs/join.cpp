#include "src/media/jobs/join.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/jobs/frame_times.hpp"
#include "src/media/jobs/part.hpp"
#include "src/media/output/output.hpp"
#include "src/media/output/output_file.hpp"

namespace avdenoise::media {
namespace {

/// The parts' packets as one stream, with the times that one encoder would have given them.
class JoinedVideo {
 public:
  JoinedVideo(const std::vector<PartFile>& parts, const Source& source, std::vector<FrameTime> source_times,
              std::int64_t origin, const Container& container, Notifier& notifier)
      : parts_(parts),
        model_(parts.front().path),
        notifier_(notifier),
        clock_(source.demuxer().video().time_base, source.frame_rate(), model_.video().codecpar->codec_id, container),
        source_times_(std::move(source_times)),
        times_(placed(0, frame_count(), origin)),
        reorder_depth_(model_.video().codecpar->video_delay) {
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if ((index == 0 && parts[0].first_frame != 0) || parts[index].first_frame >= end_of(index)) {
        throw FileError(source.name(), fmt::format("the parts do not divide its {} frames", frame_count()));
      }
      const Part part(parts[index].path);
      part.require_same_encoding(model_);
      reorder_depth_ = std::max<std::int64_t>(reorder_depth_, part.video().codecpar->video_delay);
    }
  }

  [[nodiscard]] EncodedVideo description(AVRational frame_rate) const {
    AVStream& stream = model_.video();
    EncodedVideo video{
        .parameters = clone(*stream.codecpar), .time_base = clock_.time_base(), .frame_rate = frame_rate};
    video.parameters->bit_rate = 0;  // The first part's.
    video.parameters->sample_aspect_ratio = av_guess_sample_aspect_ratio(nullptr, &stream, nullptr);
    // VP8 and VP9 keep alpha beside the picture, so probing misses it.
    if (tag_value(stream.metadata, "alpha_mode") == "1") video.parameters->format = AV_PIX_FMT_YUVA420P;
    for (const AVPacketSideData& data : side_data_of(stream)) {
      if (describes_picture(data.type)) video.side_data[data.type].assign(data.data, data.data + data.size);
    }
    return video;
  }

  [[nodiscard]] std::int64_t frame_count() const { return std::ssize(source_times_); }
  [[nodiscard]] bool ended() const { return count_ == frame_count(); }
  [[nodiscard]] bool is_due(std::int64_t source_time) const {
    return !ended() && source_times_[count_].start <= source_time;
  }

  PacketPtr next() {
    if (next_part_ < parts_.size() && count_ == parts_[next_part_].first_frame) open_next_part();
    auto [packet, frame] = part_->read();
    const FrameTime& time = times_[parts_[next_part_ - 1].first_frame + frame];
    packet->pts = time.start;
    packet->duration = time.duration;
    packet->dts = decode_time(count_++);
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    if (packet->dts > packet->pts) throw FileError(part_->path(), "it reorders frames further than its header says");
    return std::move(packet);
  }

 private:
  [[nodiscard]] std::int64_t end_of(std::size_t part) const {
    return part + 1 < parts_.size() ? parts_[part + 1].first_frame : frame_count();
  }

  /// The times that the encoder of a run over these frames is given.
  [[nodiscard]] std::vector<FrameTime> placed(std::int64_t first, std::int64_t end, std::int64_t origin) const {
    OutputClock clock = clock_;
    std::vector<FrameTime> times;
    for (const FrameTime& frame : std::span(source_times_).subspan(first, end - first)) {
      times.push_back(clock.place({frame.start - origin, frame.duration}, notifier_));
    }
    return times;
  }

  void open_next_part() {
    const std::int64_t end = end_of(next_part_);
    part_.emplace(parts_[next_part_++].path);
    part_->expect(count_ == 0 ? std::vector(times_.begin(), times_.begin() + end)
                              : placed(count_, end, source_times_[count_].start),
                  clock_.time_base());
  }

  /// A packet is decoded when the frame `reorder_depth_` places before it is shown. The parts' own decode times will
  /// not do: each starts with made-up ones, which overlap the part before where the frame rate varies.
  [[nodiscard]] std::int64_t decode_time(std::int64_t packet) const {
    if (packet >= reorder_depth_) return times_[packet - reorder_depth_].start;
    const std::int64_t depth = std::min(reorder_depth_, frame_count() - 1);
    return times_[packet].start - (times_[depth].start - times_[0].start);
  }

  const std::vector<PartFile>& parts_;
  const Part model_;
  Notifier& notifier_;
  const OutputClock clock_;
  const std::vector<FrameTime> source_times_;
  const std::vector<FrameTime> times_;
  std::int64_t reorder_depth_;
  std::optional<Part> part_;
  std::size_t next_part_ = 0;
  std::int64_t count_ = 0;
};

/// Writes the joined video where the input has its own, so that the muxer need not hold either back for long.
void interleave(const Source& source, std::int64_t origin, JoinedVideo& video, OutputFile& output) {
  const std::string& input = source.path();
  Demuxer demuxer = blaming(input, [&] { return Demuxer(input, Demuxer::Probe::streams); });
  demuxer.expect(source.late_streams());
  while (const PacketPtr packet = blaming(input, [&] { return demuxer.read(); })) {
    const AVStream& stream = *demuxer.file().streams[packet->stream_index];
    if (&stream != &demuxer.video()) {
      move_times(*packet, -av_rescale_q(origin, demuxer.video().time_base, stream.time_base));
      output.write_track(*packet);
    } else if (const std::int64_t time = start_of(*packet); time != AV_NOPTS_VALUE) {
      while (video.is_due(time)) output.write_video(*video.next());
    } else if (!video.ended()) {
      output.write_video(*video.next());
    }
  }
}

/// A part's range counts images, and the join counts those that could be decoded, which have `times`.
void pass_over_lost_images(const ImageSequence& images, const std::vector<FrameTime>& times,
                           std::vector<PartFile>& parts) {
  for (PartFile& part : parts) {
    const std::int64_t start = images.numbers.at(part.first_frame) - images.numbers.front();
    part.first_frame =
        std::partition_point(times.begin(), times.end(), [&](const FrameTime& time) { return time.start < start; }) -
        times.begin();
  }
}

}  // namespace

std::int64_t count_frames(const std::string& path, bool decodes, Listener& listener) {
  Notifier notifier(listener);
  return std::ssize(read_frame_times(path, {}, decodes ? Counting::decoding : Counting::quick, notifier).frames);
}

std::vector<std::int64_t> readable_frames(const std::string& path, std::vector<std::int64_t> frames) {
  if (const auto images = blaming(path, [&] { return ImageSequence::find(path, std::nullopt); })) {
    for (std::int64_t& frame : frames) frame = images->readable_from(frame);
  }
  return frames;
}

Outcome join(const Request& request, std::vector<PartFile> parts, bool met_damage, Listener& listener) {
  const Container container(request.output);
  Notifier notifier(listener);
  const Source source(request.input, true, {.frame_rate = request.frame_rate});
  const std::int64_t origin = time_origin(source, container);
  FrameTimes times =
      read_frame_times(request.input, source.intake(), met_damage ? Counting::decoding : Counting::quick, notifier);
  if (source.sequence()) pass_over_lost_images(*source.sequence(), times.frames, parts);
  JoinedVideo video(parts, source, std::move(times.frames), origin, container, notifier);
  blaming(request.output, [&] {
    OutputFile output(request, container, source, video.description(source.frame_rate()), origin, notifier);
    if (!source.sequence()) interleave(source, origin, video, output);
    while (!video.ended()) output.write_video(*video.next());
    times.damage += output.finish({.origin = origin});
    output.commit();
  });
  return {.frames = video.frame_count(), .damage = times.damage};
}

}  // namespace avdenoise::media
