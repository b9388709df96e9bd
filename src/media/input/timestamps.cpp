#include "src/media/input/timestamps.hpp"

#include <algorithm>

namespace avdenoise::media {
namespace {

/// Smaller steps back are jitter.
constexpr std::int64_t kRestartMicroseconds = 100'000;

}  // namespace

void ClockSplicer::adjust(AVPacket& packet, const AVStream& stream) {
  const std::size_t latest_part = offsets_us_.size() - 1;
  if (clocks_.size() <= static_cast<std::size_t>(stream.index)) clocks_.resize(stream.index + 1);
  Clock& clock = clocks_[stream.index];

  if (!is_one_of(stream.codecpar->codec_type, {AVMEDIA_TYPE_VIDEO, AVMEDIA_TYPE_AUDIO}) || !clock.last_us) {
    clock.part = latest_part;  // A sparse or new stream cannot see the restart for itself.
  }
  if (packet.dts != AV_NOPTS_VALUE &&
      is_one_of(stream.codecpar->codec_type, {AVMEDIA_TYPE_VIDEO, AVMEDIA_TYPE_AUDIO})) {
    const std::int64_t now_us = av_rescale_q(packet.dts, stream.time_base, kMicroseconds);
    // Looking two packets back tells a restart from the return after one wild time.
    if (clock.before_last_us && now_us + kRestartMicroseconds < std::min(*clock.last_us, *clock.before_last_us)) {
      if (clock.part == latest_part) {
        const std::int64_t step_us = av_rescale_q(packet.duration, stream.time_base, kMicroseconds);
        offsets_us_.push_back(offsets_us_.back() + *clock.last_us + step_us - now_us);
      }
      clock.part = offsets_us_.size() - 1;
    }
    clock.before_last_us = clock.last_us;
    clock.last_us = now_us;
  }

  move_times(packet, av_rescale_q(offsets_us_[clock.part], kMicroseconds, stream.time_base));
}

std::int64_t FrameClock::place(std::int64_t stated, std::int64_t next, std::int64_t duration) {
  std::int64_t time = stated;
  if (!previous_) {
    if (stated == AV_NOPTS_VALUE) time = 0;
  } else {
    const bool next_leaves_room = next > *previous_ + 1;  // AV_NOPTS_VALUE is below every time.
    if (stated <= *previous_ || (next_leaves_room && next < stated)) {
      time = *previous_ + previous_duration_;
      if (next_leaves_room && time >= next) time = *previous_ + (next - *previous_) / 2;
      if (stated != AV_NOPTS_VALUE) ++repairs_;
    }
  }
  previous_ = time;
  previous_duration_ = std::max<std::int64_t>(duration, 1);
  return time;
}

}  // namespace avdenoise::media
