#include "tools/vapoursynth/stream_set.hpp"

#include <algorithm>

#include "avdenoise/error.hpp"

namespace avdenoise::vapoursynth {
namespace {

/// Each takes a denoiser's memory.
constexpr int kMaxStreams = 4;
constexpr int kHistoryLength = 32;
/// Requests this close together are taken to come from one reader.
constexpr int kStride = 16;
/// A seek lands this far early, for the requests that the first one overtook.
constexpr int kLead = 8;

}  // namespace

template <class Step>
auto StreamSet::or_drop(Step step) {
  try {
    return step(streams_.front());
  } catch (...) {
    streams_.pop_front();
    throw;
  }
}

StreamSet::StreamSet(Clip& clip) : clip_(clip), delay_(streams_.emplace_front(clip).delay()) {}

std::shared_ptr<const Output> StreamSet::start(int n) {
  std::shared_ptr<const Output> output = clip_.outputs.find(n);
  if (!output && !choose_approaching(n)) {
    const int first = choose_seeking(n);
    or_drop([&](Stream& stream) { stream.seek(std::max(first, 0)); });
  }
  history_.push_back(n);
  if (history_.size() > kHistoryLength) history_.pop_front();
  return output ? output : resume(n);
}

std::shared_ptr<const Output> StreamSet::resume(int n) {
  return or_drop([&](Stream& stream) { return stream.run_to(n); });
}

bool StreamSet::choose_approaching(int n) {
  auto nearest = streams_.end();
  for (auto stream = streams_.begin(); stream != streams_.end(); ++stream) {
    const int gap = n - stream->next_output();
    if (gap < 0 || gap > std::max(stream->reach() + delay_, clip_.kept)) continue;
    if (nearest == streams_.end() || stream->next_output() > nearest->next_output()) nearest = stream;
  }
  if (nearest == streams_.end()) return false;
  streams_.splice(streams_.begin(), streams_, nearest);
  return true;
}

int StreamSet::choose_seeking(int n) {
  // A reader that goes backwards gets as many frames from a seek as a stream keeps.
  const bool goes_forwards = was_asked_near(n, -kStride, -1);
  const auto just_past = std::find_if(streams_.begin(), streams_.end(), [&](const Stream& stream) {
    return stream.oldest_output() > n && stream.oldest_output() - n <= kStride;
  });
  if (!goes_forwards && just_past != streams_.end()) {
    streams_.splice(streams_.begin(), streams_, just_past);
    return n + 1 - clip_.kept;
  }
  // A reader that was here lately, and has no stream, lost it to another reader.
  const bool lost_its_stream = goes_forwards || was_asked_near(n, 1, kStride);
  if (streams_.empty()) {
    streams_.emplace_front(clip_);
  } else if (!lost_its_stream || is_idle(streams_.back()) || !add_stream()) {
    streams_.splice(streams_.begin(), streams_, std::prev(streams_.end()));
  }
  return n - kLead;
}

bool StreamSet::add_stream() {
  if (streams_.size() == kMaxStreams) return false;
  try {
    streams_.emplace_front(clip_);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::out_of_memory) return false;
    throw;
  }
}

bool StreamSet::is_idle(const Stream& stream) const { return !was_asked_near(stream.next_output(), -clip_.kept, 0); }

bool StreamSet::was_asked_near(int n, int least_offset, int most_offset) const {
  return std::any_of(history_.begin(), history_.end(),
                     [&](int asked) { return least_offset <= asked - n && asked - n <= most_offset; });
}

}  // namespace avdenoise::vapoursynth
