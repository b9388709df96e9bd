#include "src/media/input/pulldown.hpp"

#include <algorithm>
#include <cmath>

namespace avdenoise::media {
namespace {

/// Three rounds of 3:2 pulldown.
constexpr std::size_t kFramesToJudge = 12;

}  // namespace

PulldownDetector::PulldownDetector(AVCodecID codec)
    : has_flags_(is_one_of(codec, {AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_H264, AV_CODEC_ID_VC1})) {}

bool PulldownDetector::wants_more() const {
  return has_flags_ && frames_.size() < (repeats_fields() ? kFramesToJudge : 2);
}

void PulldownDetector::add(const AVFrame& frame) {
  if (wants_more()) frames_.push_back({frame.best_effort_timestamp, 2 + frame.repeat_pict});
}

bool PulldownDetector::repeats_fields() const {
  return std::any_of(frames_.begin(), frames_.end(), [](const Shown& frame) { return frame.fields > 2; });
}

std::optional<AVRational> PulldownDetector::film_rate(AVRational coded_rate, AVRational time_base) const {
  if (frames_.size() < 2 || !repeats_fields() || coded_rate.num <= 0 || coded_rate.den <= 0) return std::nullopt;
  const Shown& first = frames_.front();
  const double field_seconds = 0.5 / av_q2d(coded_rate);
  int fields_before = 0;
  for (std::size_t i = 0; i < frames_.size(); fields_before += frames_[i++].fields) {
    if (frames_[i].fields != frames_[i % 2].fields) return std::nullopt;
    if (first.time == AV_NOPTS_VALUE || frames_[i].time == AV_NOPTS_VALUE) continue;
    // A muxer may have spaced the frames evenly, which moves each by under a field.
    const double seconds = static_cast<double>(frames_[i].time - first.time) * av_q2d(time_base);
    if (std::abs(seconds - fields_before * field_seconds) > 2 * field_seconds) return std::nullopt;
  }
  return av_mul_q(coded_rate, {4, first.fields + frames_[1].fields});
}

}  // namespace avdenoise::media
