#include "src/library/stages/scene/timeline.hpp"

#include "src/library/stages/scene/tuning.hpp"

namespace avdenoise {

void Timeline::reset(std::int64_t first) { first_ = end_ = decided_end_ = first; }

void Timeline::add(const PairSummary& summary) {
  entries_[end_++].summary = summary;
  if (decided_end_ + lookahead_ < end_) decide_next();
}

void Timeline::finish() {
  while (decided_end_ < end_) decide_next();
}

void Timeline::decide_next() {
  const std::int64_t frame = decided_end_++;
  Entry& entry = entries_[frame];
  entry.source = frame;
  if (frame == first_) {
    entry.link = Link::cut;
    return;
  }

  std::array<PairSummary, kLinkContext> before;
  std::array<PairSummary, kLinkContext> after;
  const auto before_count = static_cast<std::size_t>(lesser<std::int64_t>(kLinkContext, frame - first_ - 1));
  const auto after_count = static_cast<std::size_t>(lesser<std::int64_t>(kLinkContext, end_ - frame - 1));
  for (std::size_t i = 0; i < before_count; ++i) before[i] = summary(frame - 1 - static_cast<std::int64_t>(i));
  for (std::size_t i = 0; i < after_count; ++i) after[i] = summary(frame + 1 + static_cast<std::int64_t>(i));
  entry.link = classify(entry.summary, {before.data(), before_count}, {after.data(), after_count});
  if (entry.link != Link::repeat) return;

  bool is_long_hold = frame % kHoldPeriod == 0;
  for (int back = 1; back < kHoldPeriod && is_long_hold; ++back) is_long_hold = link(frame - back) == Link::repeat;
  if (!is_long_hold) entry.source = source(frame - 1);
}

bool Timeline::starts_afresh(std::int64_t frame) const {
  return link(frame) == Link::cut || (link(frame) == Link::repeat && source(frame) == frame);
}

Window Timeline::window(std::int64_t center, int radius, Reach reach, Ends ends) const {
  const int most = ends == Ends::slide ? 2 * radius : radius;
  std::array<std::int64_t, kMaxWindowFrames> earlier{};
  std::array<std::int64_t, kMaxWindowFrames> later{};
  int earlier_count = 0;
  int later_count = 0;
  for (std::int64_t frame = center; earlier_count < most && !starts_afresh(frame);) {
    frame = source(frame - 1);
    if (center - frame > reach.before) break;
    earlier[earlier_count++] = frame;
  }
  const std::int64_t end = lesser(center + reach.after + 1, decided_end_);
  for (std::int64_t frame = center + 1; later_count < most && frame < end && !starts_afresh(frame); ++frame) {
    if (source(frame) == frame) later[later_count++] = frame;
  }

  Window window;
  window.center = lesser(earlier_count, greater(radius, 2 * radius - later_count));
  window.count = window.center + 1 + lesser(later_count, 2 * radius - window.center);
  std::reverse_copy(earlier.begin(), earlier.begin() + window.center, window.frames.begin());
  window.frames[window.center] = center;
  std::copy_n(later.begin(), window.count - window.center - 1, window.frames.begin() + window.center + 1);
  return window;
}

Exposure Timeline::exposure(const Window& window, int place) const {
  Exposure forwards;
  for (int later = lesser(place, window.center) + 1; later <= greater(place, window.center); ++later) {
    forwards = forwards.then(summary(window.frames[later]).exposure);
  }
  const Exposure light = place <= window.center ? forwards : forwards.inverse();
  const float change = greater(magnitude(light.of(32) - 32), magnitude(light.of(224) - 224));
  using namespace scene_tuning;
  return change > kLeastExposureChange && light.gain > kLeastGain && light.gain < kMostGain ? light : Exposure{};
}

bool Timeline::is_fresh_between(std::int64_t earlier, std::int64_t later) const {
  for (std::int64_t frame = earlier + 1; frame <= later; ++frame) {
    if (link(frame) == Link::continues) return true;
  }
  return false;
}

}  // namespace avdenoise
