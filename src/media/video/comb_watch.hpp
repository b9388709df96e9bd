#pragma once

#include <functional>

#include "avdenoise/picture.hpp"
#include "src/media/files/notifier.hpp"
#include "src/media/video/comb_detector.hpp"

namespace avdenoise::media {

/// Shows a `CombDetector` some of a run's frames, so few that it costs nothing beside denoising, and warns at most
/// once.
class CombWatch {
 public:
  /// Gives the warning that a verdict calls for, if any.
  using Warning = std::function<std::optional<std::string>(const CombDetector::Verdict&)>;

  CombWatch(const VideoFormat& format, Notifier& notifier, Warning warning)
      : detector_(format), notifier_(notifier), warning_(std::move(warning)) {}

  /// Call this for each frame in turn. It asks for the frame's picture only if it needs it.
  void add(const std::function<Picture()>& picture) {
    if (has_warned_ || frames_++ % kPeriod >= CombDetector::kFramesToJudge) return;
    const std::optional<std::string> warning = warning_(detector_.add(picture().view));
    has_warned_ = warning.has_value();
    if (warning) notifier_.warn(*warning);
  }

 private:
  /// It looks at the first frames of each such period.
  static constexpr int kPeriod = 8 * CombDetector::kFramesToJudge;

  CombDetector detector_;
  Notifier& notifier_;
  Warning warning_;
  std::int64_t frames_ = 0;
  bool has_warned_ = false;
};

}  // namespace avdenoise::media
