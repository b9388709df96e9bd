#include "src/media/input/video_length.hpp"

#include <algorithm>

namespace avdenoise::media {

std::optional<std::int64_t> frames_to_sample(const Source& source) {
  const std::optional<std::int64_t> stated = source.estimated_frames();
  const Demuxer& opened = source.demuxer();
  const std::int64_t start = source.first_frame().best_effort_timestamp;
  const bool may_be_less = opened.video().nb_frames <= 0 && opened.file().nb_streams > 1;
  if (!stated || !may_be_less || !opened.seekable() || start == AV_NOPTS_VALUE) return stated;

  Demuxer file(source.path(), Demuxer::Probe::streams);
  file.ignore_other_streams();
  const AVStream& video = file.video();
  const AVRational period = av_inv_q(source.frame_rate());
  std::int64_t end = AV_NOPTS_VALUE;
  // Some demuxers cannot seek beyond a stream's end, so each further try starts half as far in.
  for (std::int64_t frame = *stated; end == AV_NOPTS_VALUE && frame > 0; frame /= 2) {
    if (!file.seek(start + av_rescale_q(frame - 1, period, video.time_base))) continue;
    while (const PacketPtr packet = file.read()) {
      if (packet->stream_index == video.index) end = std::max(end, start_of(*packet));
    }
  }
  if (end < start || file.clock_restarts() > 0) return stated;
  return std::min(*stated, av_rescale_q(end - start, video.time_base, period) + 1);
}

}  // namespace avdenoise::media
