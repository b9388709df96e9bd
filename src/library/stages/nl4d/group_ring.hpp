#pragma once

#include "kernels/nl4d/group.hpp"
#include "src/library/chain/arena.hpp"

namespace avdenoise {

/// Holds the groups of the latest references, end to end. A reference with few other frames has a denser grid, and
/// takes the room of several usual ones.
class GroupRing {
 public:
  struct Room {
    Group* groups;
    /// So many references must be finished before it is written, since the last of them may have groups there.
    std::int64_t awaited_count;
  };

  /// Makes room for `references` of the usual size, or for one of the largest. Sizes are in groups.
  void lay_out(Arena& arena, int references, std::size_t usual_size, std::size_t largest_size) {
    capacity_ = greater(references * usual_size, largest_size);
    groups_ = arena.take<Group>(capacity_);
    spans_.resize(references);
  }

  /// References are numbered in order, from 0 after each reset.
  Room take(std::int64_t number, std::size_t size) {
    std::size_t first = number == 0 ? 0 : spans_[number - 1].end;
    if (first + size > capacity_) first = 0;
    const auto is_clear = [&](const Span& span) { return span.end <= first || span.first >= first + size; };
    std::int64_t awaited = number;
    while (awaited > greater<std::int64_t>(number + 1 - spans_.size(), 0) && is_clear(spans_[awaited - 1])) --awaited;
    spans_[number] = {first, first + size};
    return {groups_ + first, awaited};
  }

 private:
  struct Span {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  Group* groups_ = nullptr;
  std::size_t capacity_ = 0;
  Ring<Span> spans_;
};

}  // namespace avdenoise
