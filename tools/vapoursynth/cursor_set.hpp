#pragma once

#include <deque>
#include <list>
#include <memory>

#include "tools/vapoursynth/cursor.hpp"

namespace avdenoise::vapoursynth {

/// Answers requests in any order from cursors that only run forwards, with as few seeks as it can. There is one
/// cursor, and more only where readers take turns at places far apart.
///
/// One request at a time: `start`, then `resume` until it gives the frame.
class CursorSet {
 public:
  explicit CursorSet(Clip& clip);

  /// Output `n`, or null if the input `next_input()` must be shelved first.
  std::shared_ptr<const Output> start(int n);
  std::shared_ptr<const Output> resume(int n);

  [[nodiscard]] int next_input() const { return cursors_.front().next_input(); }
  /// Output n needs the inputs up to n + `delay()`.
  [[nodiscard]] int delay() const { return delay_; }

 private:
  /// Brings to the front a cursor that is on its way to `n`, if there is one.
  bool choose_approaching(int n);
  /// Brings to the front the cursor that will seek for `n`, and returns where to.
  int choose_seeking(int n);
  bool add_cursor();
  [[nodiscard]] bool is_idle(const Cursor& cursor) const;
  [[nodiscard]] bool was_asked_near(int n, int least_offset, int most_offset) const;
  /// Drops the front cursor if `step` throws, since a denoiser whose device failed cannot go on.
  template <class Step>
  auto or_drop(Step step);

  Clip& clip_;
  std::list<Cursor> cursors_;  ///< The most recently used comes first.
  int delay_;
  std::deque<int> history_;  ///< The latest requests.
};

}  // namespace avdenoise::vapoursynth
