#pragma once

#include <deque>
#include <list>
#include <memory>

#include "tools/vapoursynth/stream.hpp"

namespace avdenoise::vapoursynth {

/// Answers requests in any order from streams that only run forwards, with as few seeks as it can. There is one
/// stream, and more only where readers take turns at places far apart.
///
/// One request at a time: `start`, then `resume` until it gives the frame.
class StreamSet {
 public:
  explicit StreamSet(Clip& clip);

  /// Output `n`, or null if the input `next_input()` must be shelved first.
  std::shared_ptr<const Output> start(int n);
  std::shared_ptr<const Output> resume(int n);

  [[nodiscard]] int next_input() const { return streams_.front().next_input(); }
  /// Output n needs the inputs up to n + `delay()`.
  [[nodiscard]] int delay() const { return delay_; }

 private:
  /// Brings to the front a stream that is on its way to `n`, if there is one.
  bool choose_approaching(int n);
  /// Brings to the front the stream that will seek for `n`, and returns where to.
  int choose_seeking(int n);
  bool add_stream();
  [[nodiscard]] bool is_idle(const Stream& stream) const;
  [[nodiscard]] bool was_asked_near(int n, int least_offset, int most_offset) const;
  /// Drops the front stream if `step` throws, since a denoiser whose device failed cannot go on.
  template <class Step>
  auto or_drop(Step step);

  Clip& clip_;
  std::list<Stream> streams_;  ///< The most recently used comes first.
  int delay_;
  std::deque<int> history_;  ///< The latest requests.
};

}  // namespace avdenoise::vapoursynth
