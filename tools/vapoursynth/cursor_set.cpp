#include "tools/vapoursynth/cursor_set.hpp"

#include <algorithm>

#include "avdenoise/error.hpp"

namespace avdenoise::vapoursynth {
namespace {

/// Each takes a denoiser's memory.
constexpr int kMaxCursors = 4;
constexpr int kHistoryLength = 32;
/// Requests this close together are taken to come from one reader.
constexpr int kStride = 16;
/// A seek lands this far early, for the requests that the first one overtook.
constexpr int kLead = 8;

}  // namespace

template <class Step>
auto CursorSet::or_drop(Step step) {
  try {
    return step(cursors_.front());
  } catch (...) {
    cursors_.pop_front();
    throw;
  }
}

CursorSet::CursorSet(Clip& clip) : clip_(clip), delay_(cursors_.emplace_front(clip).delay()) {}

std::shared_ptr<const Output> CursorSet::start(int n) {
  std::shared_ptr<const Output> output = clip_.outputs.find(n);
  if (!output && !choose_approaching(n)) {
    const int first = choose_seeking(n);
    or_drop([&](Cursor& cursor) { cursor.seek(std::max(first, 0)); });
  }
  history_.push_back(n);
  if (history_.size() > kHistoryLength) history_.pop_front();
  return output ? output : resume(n);
}

std::shared_ptr<const Output> CursorSet::resume(int n) {
  return or_drop([&](Cursor& cursor) { return cursor.run_to(n); });
}

bool CursorSet::choose_approaching(int n) {
  auto nearest = cursors_.end();
  for (auto cursor = cursors_.begin(); cursor != cursors_.end(); ++cursor) {
    const int gap = n - cursor->next_output();
    if (gap < 0 || gap > std::max(cursor->reach() + delay_, clip_.kept)) continue;
    if (nearest == cursors_.end() || cursor->next_output() > nearest->next_output()) nearest = cursor;
  }
  if (nearest == cursors_.end()) return false;
  cursors_.splice(cursors_.begin(), cursors_, nearest);
  return true;
}

int CursorSet::choose_seeking(int n) {
  // A reader that goes backwards gets as many frames from a seek as a cursor keeps.
  const bool goes_forwards = was_asked_near(n, -kStride, -1);
  const auto just_past = std::find_if(cursors_.begin(), cursors_.end(), [&](const Cursor& cursor) {
    return cursor.oldest_output() > n && cursor.oldest_output() - n <= kStride;
  });
  if (!goes_forwards && just_past != cursors_.end()) {
    cursors_.splice(cursors_.begin(), cursors_, just_past);
    return n + 1 - clip_.kept;
  }
  // A reader that was here lately, and has no cursor, lost it to another reader.
  const bool lost_its_cursor = goes_forwards || was_asked_near(n, 1, kStride);
  if (cursors_.empty()) {
    cursors_.emplace_front(clip_);
  } else if (!lost_its_cursor || is_idle(cursors_.back()) || !add_cursor()) {
    cursors_.splice(cursors_.begin(), cursors_, std::prev(cursors_.end()));
  }
  return n - kLead;
}

bool CursorSet::add_cursor() {
  if (cursors_.size() == kMaxCursors) return false;
  try {
    cursors_.emplace_front(clip_);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::out_of_memory) return false;
    throw;
  }
}

bool CursorSet::is_idle(const Cursor& cursor) const { return !was_asked_near(cursor.next_output(), -clip_.kept, 0); }

bool CursorSet::was_asked_near(int n, int least_offset, int most_offset) const {
  return std::any_of(history_.begin(), history_.end(),
                     [&](int asked) { return least_offset <= asked - n && asked - n <= most_offset; });
}

}  // namespace avdenoise::vapoursynth
