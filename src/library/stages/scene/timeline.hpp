#pragma once

#include <cstdint>

#include "kernels/nl4d/group.hpp"
#include "src/library/chain/arena.hpp"
#include "src/library/chain/setup.hpp"
#include "src/library/stages/scene/link.hpp"

namespace avdenoise {

/// Different frames of one scene, in time order. A run of repeats is represented by its first frame.
struct Window {
  std::array<std::int64_t, kMaxWindowFrames> frames{};
  int count = 0;
  int center = 0;  ///< The place of the frame that it was made for.

  /// The frame whose motion fields lie between the one at `place` and its neighbour towards the center.
  [[nodiscard]] std::int64_t motion_frame(int place) const { return frames[place < center ? place + 1 : place]; }
};

/// The host's record of cuts and repeats.
class Timeline {
 public:
  /// A long hold is filtered anew at each multiple of this index. Counting from the hold's start instead would make a
  /// frame depend on frames any distance back.
  static constexpr int kHoldPeriod = 4;
  /// A repeat takes the result of a frame at most this far back.
  static constexpr int kRepeatReach = 2 * (kHoldPeriod - 1);
  /// From a frame to the furthest one that its entry depends on.
  static constexpr int kReach = kRepeatReach + kLinkContext + 1;

  /// It remembers the latest `length` frames, and decides on a frame once `lookahead` more have been added.
  explicit Timeline(int length, int lookahead = kLinkContext) : entries_(length + 2 * kReach), lookahead_(lookahead) {}

  void reset(std::int64_t first);
  /// Describes how the next frame follows its predecessor. The first frame's summary is not read.
  void add(const PairSummary& summary);
  /// No more frames will come.
  void finish();

  /// Frames before this one can be asked about.
  [[nodiscard]] std::int64_t decided_end() const { return decided_end_; }

  [[nodiscard]] Link link(std::int64_t frame) const { return entries_[frame].link; }
  [[nodiscard]] const PairSummary& summary(std::int64_t frame) const { return entries_[frame].summary; }
  /// The frame that is filtered in this one's place: itself, unless it is a repeat.
  [[nodiscard]] std::int64_t source(std::int64_t frame) const { return entries_[frame].source; }

  enum class Ends { stop, slide };
  /// Up to `radius` frames on each side of the source frame `center`, none further than `reach` from it. With `slide`,
  /// what one side lacks is made up from the other.
  [[nodiscard]] Window window(std::int64_t center, int radius, Reach reach, Ends ends) const;

  /// Whether anything but repeats and frozen frames lies between two frames, so that their noise differs.
  [[nodiscard]] bool is_fresh_between(std::int64_t earlier, std::int64_t later) const;

  /// What brings the frame at `place` to the light of the window's center. It is no change where that light is too like
  /// the center's to matter, or too unlike it to be of use.
  [[nodiscard]] Exposure exposure(const Window& window, int place) const;

 private:
  struct Entry {
    PairSummary summary;
    Link link = Link::continues;
    std::int64_t source = 0;
  };

  void decide_next();
  /// Whether the frame begins a stretch that shares nothing with the frames before it.
  [[nodiscard]] bool starts_afresh(std::int64_t frame) const;

  Ring<Entry> entries_;
  int lookahead_;
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  std::int64_t decided_end_ = 0;
};

}  // namespace avdenoise
