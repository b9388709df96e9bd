#pragma once

#include <cstdint>
#include <optional>

#include "src/media/input/demuxer.hpp"

namespace avdenoise::media {

/// How to reach one frame. Times are in the video stream's time base.
struct SeekPoint {
  std::int64_t key_time = 0;    ///< Decoding starts at the key frame that is shown at this time.
  std::int64_t frame_time = 0;  ///< When the wanted frame is shown.
};

/// Whether each packet of the stream is known to give one frame, so that frames can be counted without decoding them.
bool packets_are_frames(const AVStream& video, FieldOrder first_frame_order);

/// Finds frame `index` by counting packets, with the container's index where that lists every frame. This is exact at
/// any frame rate. Frame 0 is shown at `first_time`; earlier packets cannot be decoded. `scanner` must be fresh.
/// Returns nothing where the count cannot be trusted: with damage, or times that are missing or out of order.
std::optional<SeekPoint> find_seek_point(Demuxer& scanner, std::int64_t index, std::int64_t first_time);

}  // namespace avdenoise::media
