#pragma once

#include "kernels/device/dense.hpp"
#include "kernels/nl4d/group.hpp"
#include "kernels/nl4d/tuning.hpp"

namespace avdenoise {

/// A patch is refined on the window that extends it by this margin.
inline constexpr int kWindowMargin = 2;
inline constexpr int kWindowSide = kPatchSide + 2 * kWindowMargin;
/// Costs of the 3x3 positions round one, row by row.
using WindowCosts = std::array<std::uint32_t, 9>;
/// Costs of this many patches, each one row below the last. That is a whole column of the default search.
inline constexpr int kRunLength = 11;
using RunCosts = std::array<std::uint32_t, kRunLength>;

struct PatchScore {
  std::uint32_t cost;
  int sum;  ///< Of the patch's pixels.
};

/// What is new at a patch that a move by (dx, dy) has led to.
struct MoveScore {
  PatchScore patch;
  /// Costs of the windows a further (dx, 0) and (0, dy) on. One whose step is 0 may be left unset.
  std::uint32_t across;
  std::uint32_t down;
};

/// The best match in each frame. It is apart from the search's other state, which can then stay in a GPU's registers.
struct Candidates {
  std::array<Member, kMaxWindowFrames> members;
  /// The highest is that of the match that would be dropped first. A frame without a match has 0.
  alignas(16) std::array<std::uint32_t, round_up(kMaxWindowFrames, 4)> ranks{};
};

/// A backend's way to find sums of squared differences from one reference patch. Each pointer is to a patch's first
/// pixel.
template <class Matcher>
concept MatchesPatches = requires(const Matcher matcher, const std::uint8_t* patch, int stride, int dx, int dy) {
  Matcher(patch, stride);
  { matcher.window_costs(patch) } -> std::same_as<WindowCosts>;
  { matcher.score_move(patch, dx, dy) } -> std::same_as<MoveScore>;
  { matcher.run_costs(patch) } -> std::same_as<RunCosts>;
  { matcher.score(patch) } -> std::same_as<PatchScore>;
  { matcher.patch_sum(patch) } -> std::same_as<int>;
};

/// Builds one group.
template <MatchesPatches Matcher>
class GroupSearch {
 public:
  AVD_SHARED GroupSearch(const GroupJob& job, int index, Candidates& candidates)
      : job_(job),
        candidates_(candidates),
        x_(clamped(index % job.grid.columns * job.grid.step - job.grid.shift_x, 0, last_x())),
        y_(clamped(index / job.grid.columns * job.grid.step - job.grid.shift_y, 0, last_y())),
        matcher_(pixel(job.reference, x_, y_), job.plane.stride),
        sum_(matcher_.patch_sum(pixel(job.reference, x_, y_))) {}

  AVD_SHARED void run(Group& group) {
    AVD_NO_UNROLL
    for (int direction = -1; direction <= 1; direction += 2) follow(direction);
    find_worst();
    const std::uint32_t hopeless_cost = nl4d_tuning::kHopelessMatch * greater(least_cost_, job_.poor_patch_cost);
    while (kept_count_ >= kGroupSize || worst_cost_ > hopeless_cost) drop_worst();

    SpatialMatches spatial_matches{};
    if (kept_count_ < kGroupSize - 1 || is_worst_poor()) {
      spatial_matches = find_spatial_matches();
      // Each poor match, worst first, is replaced if the best unused spatial match is clearly better.
      while (is_worst_poor() && worst_cost_ * 16 > (nth(spatial_matches, kGroupSize - 1 - kept_count_) >> kPlaceBits) *
                                                       nl4d_tuning::kSpatialMatchAdvantage) {
        drop_worst();
      }
    }

    const int light = is_relit() ? Member::kRelit : 0;
    int place = 0;
    bool has_room = true;
    AVD_NO_UNROLL
    for (int frame = 0; frame < job_.frame_count; ++frame) {
      if (frame != job_.reference && (kept_ >> frame & 1) == 0) continue;
      Member next = frame == job_.reference ? member(frame, x_, y_, sum_) : candidates_.members[frame];
      if (has_own_light(frame)) next.phases |= light;
      has_room = has_room && is_clear_of_edges(next);
      group.members[place++] = next;
    }
    // In texture, spatial matches are unlike the reference and each other, but like their own matches.
    if (job_.follows_spatial_matches && place > 1 && place <= kGroupSize / 2 && has_room &&
        spatial_matches[2] >> kPlaceBits > job_.poor_patch_cost && !is_worst_poor()) {
      return repeat_track(group, place, spatial_matches);
    }
    AVD_NO_UNROLL
    for (int i = 0; place + i < kGroupSize; ++i) group.members[place + i] = spatial_match(nth(spatial_matches, i));
  }

 private:
  /// Each key has a cost in its high bits and a place in the search area in its low bits, so keys sort by cost.
  using SpatialMatches = std::array<std::uint32_t, kGroupSize - 1>;
  static constexpr int kWidestArea = 2 * kMaxSpatialRadius + 1;
  static constexpr int kPlaceBits = 11;
  static_assert(square(kWidestArea) <= 1 << kPlaceBits);
  /// The vectors that a poor match may borrow lie this many pixels of the field away, where blocks no longer overlap.
  static constexpr int kBorrowingDistance = 2 * kCellSide;

  /// The window's costs at three places in a row or a column.
  struct Line {
    std::uint32_t before;
    std::uint32_t center;
    std::uint32_t after;
  };

  /// A patch of another frame.
  struct Place {
    int x;
    int y;
    int sum;
    std::uint32_t cost;
  };

  [[nodiscard]] AVD_SHARED int last_x() const { return job_.plane.width - kPatchSide; }
  [[nodiscard]] AVD_SHARED int last_y() const { return job_.plane.height - kPatchSide; }
  [[nodiscard]] AVD_SHARED const std::uint8_t* pixel(int frame, int x, int y) const {
    return job_.frames[frame].proxy + (y * job_.plane.stride + x);
  }
  [[nodiscard]] AVD_SHARED Member member(int frame, int x, int y) const {
    return member(frame, x, y, matcher_.patch_sum(pixel(frame, x, y)));
  }
  static AVD_SHARED Member member(int frame, int x, int y, int sum) {
    return {static_cast<std::uint16_t>(x),
            static_cast<std::uint16_t>(y),
            static_cast<std::uint8_t>(frame),
            kWholePixelPhase | kWholePixelPhase << 4,
            static_cast<std::uint8_t>((sum + kPatchArea / 2) / kPatchArea),
            0};
  }
  /// What a move must gain in the window's cost to be more than chance.
  [[nodiscard]] AVD_SHARED std::uint32_t noise_share() const {
    return job_.noise_patch_cost * square(kWindowSide) / (nl4d_tuning::kMoveGainParts * 2 * kPatchArea);
  }

  [[nodiscard]] AVD_SHARED bool has_own_light(int frame) const {
    return job_.frames[frame].gain != GroupJob::kLightUnit || job_.frames[frame].offset != 0;
  }
  /// A patch's sum in the reference's light.
  [[nodiscard]] AVD_SHARED int relit(int frame, int sum) const {
    return (sum * job_.frames[frame].gain + kPatchArea * job_.frames[frame].offset) / GroupJob::kLightUnit;
  }
  /// Whether the group's brightness follows its frames' exposures. That of black bars and lettering does not.
  [[nodiscard]] AVD_SHARED bool is_relit() const {
    const int own = (sum_ + kPatchArea / 2) / kPatchArea * kPatchArea;
    int as_they_are = 0;
    int when_relit = 0;
    AVD_UNROLL_BY(3)
    for (int frame = 0; frame < job_.frame_count; ++frame) {
      const int is_kept = static_cast<int>(kept_ >> frame & 1);
      const int sum = is_kept != 0 ? candidates_.members[frame].brightness * kPatchArea : 0;
      as_they_are += is_kept * magnitude(sum - own);
      when_relit += is_kept * magnitude(relit(frame, sum) - own);
    }
    return 2 * when_relit < nl4d_tuning::kRelitSpreadHalves * as_they_are;
  }

  /// The cost leaves out as much of the difference in brightness as the frame's light explains.
  [[nodiscard]] AVD_SHARED Place place_of(int frame, int x, int y, PatchScore score) const {
    const auto [cost, sum] = score;
    const int difference = magnitude(sum - sum_);
    const int unexplained = lesser(difference, magnitude(relit(frame, sum) - sum_));
    return {x, y, sum, cost - (square(difference) - square(unexplained)) / kPatchArea};
  }

  /// The place in `frame` that a vector leads to from (x, y).
  [[nodiscard]] AVD_SHARED Place compare(int frame, int x, int y, const Match& vector) const {
    x = clamped(x + vector.dx, 0, last_x());
    y = clamped(y + vector.dy, 0, last_y());
    return place_of(frame, x, y, matcher_.score(pixel(frame, x, y)));
  }

  /// The match for the patch at (x, y) of the frame before `frame` on the way. Sides 1 to 4 are its neighbours'.
  [[nodiscard]] AVD_SHARED Match match_beside(int frame, int x, int y, int side) const {
    const int across = ((side == 2) - (side == 1)) * (kBorrowingDistance >> job_.field_scale.shift_x);
    const int down = ((side == 4) - (side == 3)) * (kBorrowingDistance >> job_.field_scale.shift_y);
    return match_at({job_.field, job_.frames[frame].matches}, job_.field_scale, x + kPatchSide / 2 + across,
                    y + kPatchSide / 2 + down);
  }

  /// Where the patch at (x, y) goes in `frame`. A block at the edge of an object or of lettering has the motion of its
  /// stronger part, so a patch that this suits poorly tries the vectors round it.
  [[nodiscard]] AVD_SHARED Place hop(int frame, int x, int y, const Match& own) const {
    Place best = compare(frame, x, y, own);
    if (best.cost <= job_.poor_patch_cost) return best;
    // A vector within a pixel of its own is not worth a try, and so gets the same key.
    std::array<int, 5> keys{key_of(own)};
    AVD_UNROLL
    for (int side = 1; side <= 4; ++side) {
      const Match other = match_beside(frame, x, y, side);
      keys[side] = greater(magnitude(other.dx - own.dx), magnitude(other.dy - own.dy)) > 1 ? key_of(other) : keys[0];
    }
    std::uint32_t to_beat = best.cost * nl4d_tuning::kBorrowedCostQuarters / 4;
    // The last side comes first.
    std::uint32_t left = distinct_keys<5>({keys[0], keys[4], keys[3], keys[2], keys[1]}) << 1;
    for (; left != 0; left ^= 1U << top_bit(left)) {
      const int turn = 31 - top_bit(left);
      const Place other =
          compare(frame, x, y, vector_of(turn < 2 ? (turn == 0 ? keys[4] : keys[3]) : (turn == 2 ? keys[2] : keys[1])));
      if (other.cost >= to_beat) continue;
      to_beat = other.cost;
      best = other;
    }
    return best;
  }

  /// Whether a window's margin holds something that moves otherwise than its patch, and would mislead the refinement.
  [[nodiscard]] AVD_SHARED bool is_margin_foreign(std::uint32_t window_cost, std::uint32_t patch_cost) const {
    return window_cost * 8 > (patch_cost + job_.noise_patch_cost) * nl4d_tuning::kWindowCostEighths;
  }

  /// Chains motion vectors away from the reference, refining each hop by a pixel and then by a fraction of one.
  AVD_SHARED void follow(int direction) {
    Place at{x_, y_};
    std::uint32_t uncertainty = 0;
    for (int frame = job_.reference + direction; frame >= 0 && frame < job_.frame_count; frame += direction) {
      const Match match = match_beside(frame, at.x, at.y, 0);
      at = hop(frame, at.x, at.y, match);
      if (greater(magnitude(at.x - x_), magnitude(at.y - y_)) >= kMaxDisplacement) return;
      uncertainty =
          greater(uncertainty, match_uncertainty(match.cost, job_.noise_match_cost, job_.confidence_threshold_cost));

      const WindowCosts costs = matcher_.window_costs(pixel(frame, at.x, at.y));
      const bool is_refined = !is_margin_foreign(costs[4], at.cost);
      const int best = is_refined ? best_place(costs, at.x, at.y) : 4;
      const int dx = best % 3 - 1;
      const int dy = best / 3 - 1;
      MoveScore moved{};
      if (best != 4) {
        moved = matcher_.score_move(pixel(frame, at.x + dx, at.y + dy), dx, dy);
        at = place_of(frame, at.x + dx, at.y + dy, moved.patch);
      }
      const Line across = recentered(line_of(costs, 1, dy), dx, moved.across);
      const Line down = recentered(line_of(costs, 3, dx), dy, moved.down);
      // A copy of the reference, noise included, would be taken for picture.
      if (job_.skips_copies && across.center * nl4d_tuning::kCopyCostParts < job_.noise_patch_cost &&
          across.center * nl4d_tuning::kCopyCostParts <
              lesser(across.before + across.after, down.before + down.after) / 2) {
        continue;
      }
      Member found = member(frame, at.x, at.y, at.sum);
      if (is_refined) found.phases = static_cast<std::uint8_t>(phase(across) | phase(down) << 4);
      found.uncertainty = static_cast<std::uint8_t>(uncertainty);
      candidates_.members[frame] = found;
      candidates_.ranks[frame] = at.cost * nl4d_tuning::kDistanceCostParts + distance_rank(frame);
      least_cost_ = lesser(least_cost_, at.cost);
      kept_ |= 1U << frame;
      ++kept_count_;
    }
  }

  [[nodiscard]] AVD_SHARED int best_place(const WindowCosts& costs, int x, int y) const {
    const std::uint32_t moving_cost = noise_share();
    int best = 4;
    std::uint32_t best_cost = costs[4];
    AVD_UNROLL
    for (int i = 0; i < 9; ++i) {
      const bool is_inside = static_cast<unsigned>(x + i % 3 - 1) <= static_cast<unsigned>(last_x()) &&
                             static_cast<unsigned>(y + i / 3 - 1) <= static_cast<unsigned>(last_y());
      if (is_inside && costs[i] + moving_cost < best_cost) {
        best_cost = costs[i] + moving_cost;
        best = i;
      }
    }
    return best;
  }

  /// A row of the costs for a `step` of 1, or a column for 3. `side` is -1 for the first, and 1 for the last.
  static AVD_SHARED Line line_of(const WindowCosts& costs, int step, int side) {
    const auto at = [&](int middle) {
      const std::uint32_t first = costs[middle - (4 - step)];
      const std::uint32_t second = costs[middle];
      const std::uint32_t last = costs[middle + (4 - step)];
      return side < 0 ? first : (side > 0 ? last : second);
    };
    return {at(4 - step), at(4), at(4 + step)};
  }

  /// The line after a move by -1, 0 or 1 along it. Only the cost `beyond` is new.
  static AVD_SHARED Line recentered(const Line& line, int move, std::uint32_t beyond) {
    if (move == 0) return line;
    return move < 0 ? Line{beyond, line.before, line.center} : Line{line.center, line.after, beyond};
  }

  /// The vertex of the parabola through three costs, in quarter pixels, drawn towards zero where noise dominates.
  [[nodiscard]] AVD_SHARED int phase(const Line& line) const {
    const int curvature =
        greater(static_cast<int>(line.before + line.after - 2 * line.center), 0) + static_cast<int>(noise_share());
    const int slope = static_cast<int>(line.before - line.after);
    const int quarters = (4 * magnitude(slope) > curvature) + (4 * magnitude(slope) > 3 * curvature);
    return kWholePixelPhase + (slope < 0 ? -quarters : quarters);
  }

  /// Of two matches that cost about the same, the further in time is dropped first.
  [[nodiscard]] AVD_SHARED std::uint32_t distance_rank(int frame) const {
    return magnitude(frame - job_.reference) * (1 + job_.noise_patch_cost);
  }
  AVD_SHARED void find_worst() {
    std::uint32_t highest = 0;
    AVD_UNROLL
    for (int frame = 0; frame < kMaxWindowFrames; ++frame) {
      worst_ = candidates_.ranks[frame] > highest ? frame : worst_;
      highest = greater(highest, candidates_.ranks[frame]);
    }
    worst_cost_ = highest == 0 ? 0 : (highest - distance_rank(worst_)) / nl4d_tuning::kDistanceCostParts;
  }
  [[nodiscard]] AVD_SHARED bool is_worst_poor() const { return worst_cost_ > job_.poor_patch_cost; }
  AVD_SHARED void drop_worst() {
    kept_ &= ~(1U << worst_);
    candidates_.ranks[worst_] = 0;
    --kept_count_;
    find_worst();
  }

  /// One axis of the search for spatial matches, slid inwards at the plane's edges.
  struct Span {
    int first;
    int count;
  };
  [[nodiscard]] AVD_SHARED Span span(int center, int last) const {
    const int count = lesser(2 * job_.spatial_radius, last) + 1;
    return {clamped(center - job_.spatial_radius, 0, last + 1 - count), count};
  }

  /// The best patches round the reference, best first.
  [[nodiscard]] AVD_SHARED SpatialMatches find_spatial_matches() const {
    const Span across = span(x_, last_x());
    const Span down = span(y_, last_y());
    SpatialMatches best{};
    AVD_UNROLL
    for (auto& key : best) key = ~0U;
    AVD_NO_UNROLL
    for (int start = 0; start < down.count; start += kRunLength) {
      AVD_NO_UNROLL
      for (int column = 0; column < across.count; ++column) {
        const RunCosts costs = matcher_.run_costs(pixel(job_.reference, across.first + column, down.first + start));
        const int own_row = across.first + column == x_ ? y_ - down.first : -1;
        AVD_UNROLL
        for (int i = 0; i < kRunLength; ++i) {
          const int row = start + i;
          const std::uint32_t cost = lesser(costs[i], (1U << (32 - kPlaceBits)) - 1);
          insert(best, row < down.count && row != own_row ? (cost << kPlaceBits) + (row * kWidestArea + column) : ~0U);
        }
      }
    }
    return best;
  }
  static AVD_SHARED void insert(SpatialMatches& sorted, std::uint32_t key) {
#ifndef __CUDA_ARCH__  // A GPU gains nothing by returning early, since some thread of the warp nearly always goes on.
    if (key >= sorted[kGroupSize - 2]) return;
#endif
    AVD_UNROLL
    for (int i = kGroupSize - 2; i > 0; --i) sorted[i] = lesser(sorted[i], greater(sorted[i - 1], key));
    sorted[0] = lesser(sorted[0], key);
  }
  /// `sorted[index]`, without a run-time index, which would move the array out of a GPU's registers.
  static AVD_SHARED std::uint32_t nth(const SpatialMatches& sorted, int index) {
    std::uint32_t key = 0;
    AVD_UNROLL
    for (int i = 0; i < kGroupSize - 1; ++i) key = greater(key, i <= index ? sorted[i] : 0);
    return key;
  }
  [[nodiscard]] AVD_SHARED Member spatial_match(std::uint32_t key) const {
    const int place = static_cast<int>(key % (1U << kPlaceBits));
    return member(job_.reference, span(x_, last_x()).first + place % kWidestArea,
                  span(y_, last_y()).first + place / kWidestArea);
  }

  [[nodiscard]] AVD_SHARED bool is_clear_of_edges(const Member& patch) const {
    return lesser(lesser<int>(patch.x, last_x() - patch.x), lesser<int>(patch.y, last_y() - patch.y)) >=
           job_.spatial_radius;
  }

  /// Fills the group with copies of its first `length` members, 2 to 4, each moved as a spatial match is from the
  /// reference. The Haar transform needs runs of 2 or 4, so of three members the reference goes last and is doubled.
  /// That favours no frame, since each is the reference in turn.
  AVD_SHARED void repeat_track(Group& group, int length, const SpatialMatches& spatial_matches) const {
    if (length == 3) {
      AVD_NO_UNROLL
      for (int place = 0; place < 2; ++place) {
        const Member earlier = group.members[place];
        if (earlier.frame != job_.reference) continue;
        group.members[place] = group.members[place + 1];
        group.members[place + 1] = earlier;
      }
      group.members[2].phases |= Member::kDoubled;
      group.members[length++] = group.members[2];
    }
    AVD_NO_UNROLL
    for (int place = length; place < kGroupSize; ++place) {
      const Member leader = spatial_match(nth(spatial_matches, place / length - 1));
      const Member model = group.members[place % length];
      Member copy = member(model.frame, model.x + leader.x - x_, model.y + leader.y - y_);
      copy.phases = model.phases;
      copy.uncertainty = model.uncertainty;
      group.members[place] = copy;
    }
  }

  const GroupJob& job_;
  Candidates& candidates_;
  int x_;
  int y_;
  Matcher matcher_;
  int sum_;                 ///< Of the reference's pixels.
  std::uint32_t kept_ = 0;  ///< A bit for each frame whose candidate is still in the group.
  int kept_count_ = 0;
  int worst_ = 0;                 ///< The frame of the kept candidate that would go first.
  std::uint32_t worst_cost_ = 0;  ///< Its cost, or 0 if none is kept.
  std::uint32_t least_cost_ = kPatchArea * 255 * 255;
};

template <MatchesPatches Matcher>
AVD_SHARED void find_group(const GroupJob& job, int index) {
  Candidates candidates;
  GroupSearch<Matcher>(job, index, candidates).run(job.groups[index]);
}

}  // namespace avdenoise
