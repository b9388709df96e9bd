#pragma once

// Repairs for timestamps. Sound ones pass unchanged.

#include <cstdint>
#include <optional>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// `AV_NOPTS_VALUE` if the packet has no time, which sorts it before all others.
inline std::int64_t start_of(const AVPacket& packet) { return packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts; }

inline void move_times(AVPacket& packet, std::int64_t offset) {
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += offset;
  if (packet.dts != AV_NOPTS_VALUE) packet.dts += offset;
}

/// Joins the parts of a broadcast stream whose clock starts again. All streams move by the same amount at each restart,
/// so they stay in step.
class ClockSplicer {
 public:
  void adjust(AVPacket& packet, const AVStream& stream);
  [[nodiscard]] int restarts() const { return static_cast<int>(offsets_us_.size()) - 1; }

 private:
  struct Clock {
    std::size_t part = 0;
    std::optional<std::int64_t> last_us;
    std::optional<std::int64_t> before_last_us;
  };

  std::vector<std::int64_t> offsets_us_{0};  ///< One for each part.
  std::vector<Clock> clocks_;                ///< One for each stream.
};

/// Gives frames times that rise strictly. One wild time does not disturb those after it.
class FrameClock {
 public:
  /// `stated` and `next` are the times in the file of this frame and the following one, or `AV_NOPTS_VALUE`.
  std::int64_t place(std::int64_t stated, std::int64_t next, std::int64_t duration);
  /// How many stated times were changed.
  [[nodiscard]] int repairs() const { return repairs_; }

 private:
  std::optional<std::int64_t> previous_;
  std::int64_t previous_duration_ = 1;
  int repairs_ = 0;
};

}  // namespace avdenoise::media
