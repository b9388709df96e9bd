#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// Finds the rate of a film whose stream states a broadcast rate, and flags fields to be repeated to reach it.
class PulldownDetector {
 public:
  explicit PulldownDetector(AVCodecID codec);

  /// Whether it needs another of the stream's first frames. It takes two where nothing is repeated.
  [[nodiscard]] bool wants_more() const;
  void add(const AVFrame& frame);
  /// Nothing unless the flags form a steady pattern that the frames' times bear out. `coded_rate` is the bitstream's.
  [[nodiscard]] std::optional<AVRational> film_rate(AVRational coded_rate, AVRational time_base) const;

 private:
  struct Shown {
    std::int64_t time = 0;
    int fields = 0;
  };

  [[nodiscard]] bool repeats_fields() const;

  bool has_flags_;
  std::vector<Shown> frames_;
};

/// Counts the frames that a player shows for frames that are flagged to repeat fields. A filter that undoes pulldown
/// drops a frame in five, so it needs that of a disc's flagged parts as much as that of its encoded parts.
class PulldownCounter {
 public:
  /// How often the next frame is shown. Whole frames are repeated, which spares matching their fields again.
  int showings_of(const AVFrame& frame) {
    const int fields = spare_fields_ + 2 + frame.repeat_pict;
    spare_fields_ = fields % 2;
    return fields / 2;
  }

 private:
  int spare_fields_ = 0;
};

}  // namespace avdenoise::media
