#include "src/media/jobs/frame_times.hpp"

#include <algorithm>
#include <optional>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/input/source.hpp"

namespace avdenoise::media {
namespace {

/// Returns nothing where a decoder might give other frames or times, or where `Source` would repair them.
std::optional<std::vector<FrameTime>> times_of_packets(const std::string& path, const Source& source) {
  if (!packets_are_frames(source.demuxer().video(), field_order_of(source.first_frame()))) return std::nullopt;
  Demuxer scanner(path, Demuxer::Probe::streams);
  const std::int64_t first_time = source.first_frame().best_effort_timestamp;
  std::vector<FrameTime> frames;
  while (const PacketPtr packet = scanner.read()) {
    if (packet->stream_index != scanner.video().index) continue;
    if (packet->pts == AV_NOPTS_VALUE || packet->size == 0) return std::nullopt;
    if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;

    auto place = frames.end();
    while (place != frames.begin() && (place - 1)->start > packet->pts) --place;
    const bool is_repeated = place != frames.begin() && (place - 1)->start == packet->pts;
    if (is_repeated || frames.end() - place > scanner.video().codecpar->video_delay) return std::nullopt;
    frames.insert(place, {packet->pts, packet->duration > 0 ? packet->duration : source.usual_duration()});
  }
  // A file that starts in mid-group has packets that cannot be decoded.
  std::erase_if(frames, [&](const FrameTime& frame) { return frame.start < first_time; });
  const bool is_sound = scanner.damage().count() == 0 && scanner.clock_restarts() == 0;
  if (!is_sound || frames.empty() || frames.front().start != first_time) return std::nullopt;
  return frames;
}

std::vector<FrameTime> times_of_images(const ImageSequence& sequence) {
  std::vector<FrameTime> frames;
  for (const std::int64_t number : sequence.numbers) frames.push_back({number - sequence.numbers.front(), 1});
  return frames;
}

}  // namespace

FrameTimes read_frame_times(const std::string& path, const Intake& intake, Counting counting, Notifier& notifier) {
  Source source(path, true, intake);
  if (counting == Counting::quick && source.sequence()) return {times_of_images(*source.sequence())};
  if (counting == Counting::quick) {
    if (auto frames = blaming(path, [&] { return times_of_packets(path, source); })) return {std::move(*frames)};
  }
  FrameTimes times;
  while (const auto item = source.next()) {
    if (const auto* video = std::get_if<VideoItem>(&*item)) {
      times.frames.push_back({video->frame->pts, frame_duration(*video->frame)});
    }
  }
  times.damage = source.report_faults(notifier);
  return times;
}

}  // namespace avdenoise::media
