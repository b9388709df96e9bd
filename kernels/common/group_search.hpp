#pragma once

#include "kernels/common/group.hpp"

namespace avdenoise {

/// A patch is refined on the window that extends it by this margin.
inline constexpr int kWindowMargin = 2;
inline constexpr int kWindowSide = kPatchSide + 2 * kWindowMargin;
/// Costs of the 3x3 positions round one, row by row.
using WindowCosts = std::array<std::uint32_t, 9>;
/// Costs of this many patches side by side.
inline constexpr int kRunLength = 12;
using RunCosts = std::array<std::uint32_t, kRunLength>;

/// The best match in each frame. It is apart from the search's other state, which can then stay in a GPU's registers.
struct Candidates {
  std::array<Member, kMaxWindowFrames> members;
  std::array<std::uint32_t, kMaxWindowFrames> costs;
};

/// Builds one group. Costs are sums of squared differences from the reference, which `Matcher(proxy, stride)` holds.
/// Given a pointer to a patch's first pixel, it has `window_costs`, `patch_cost`, `run_costs` and `patch_sum`.
template <class Matcher>
class GroupSearch {
 public:
  AVD_SHARED GroupSearch(const GroupJob& job, int index, Candidates& candidates)
      : job_(job),
        candidates_(candidates),
        x_(clamped(index % job.grid.columns * job.grid.step - job.grid.shift_x, 0, last_x())),
        y_(clamped(index / job.grid.columns * job.grid.step - job.grid.shift_y, 0, last_y())),
        matcher_(pixel(job.reference, x_, y_), job.plane.stride) {}

  AVD_SHARED void run(Group& group) {
    AVD_NO_UNROLL
    for (int direction = -1; direction <= 1; direction += 2) follow(direction);
    while (kept_count_ >= kGroupSize) drop(worst_kept());

    StandIns stand_ins{};
    if (kept_count_ < kGroupSize - 1 || is_poor(worst_kept())) {
      stand_ins = find_stand_ins();
      // Each match, worst first, faces the best stand-in that is still unused.
      AVD_UNROLL
      for (int used = 0; used < kGroupSize - 1; ++used) {
        if (used != kGroupSize - 1 - kept_count_) continue;
        const int worst = worst_kept();
        if (is_poor(worst) && candidates_.costs[worst] * 16 > (stand_ins[used] >> kPlaceBits) * kStandInLead)
          drop(worst);
      }
    }

    int place = 0;
    for (int frame = 0; frame < job_.frame_count; ++frame) {
      if (frame == job_.reference) group.members[place++] = member(frame, x_, y_);
      if ((kept_ >> frame & 1) != 0) group.members[place++] = candidates_.members[frame];
    }
    AVD_UNROLL
    for (int i = 0; i < kGroupSize - 1; ++i) {
      if (place + i < kGroupSize) group.members[place + i] = stand_in(stand_ins[i]);
    }
  }

 private:
  /// Cost above place in the search area, so that keys sort by cost. The area is at most 33 pixels square.
  using StandIns = std::array<std::uint32_t, kGroupSize - 1>;
  static constexpr int kPlaceBits = 11;
  // In sixteenths. A match is poor above this multiple of the noise's cost, and then gives way to a stand-in that it
  // costs this multiple of. Stand-ins are picked for fitting the noise too, so in flat areas they must not compete.
  static constexpr std::uint32_t kPoorMatch = 26;
  static constexpr std::uint32_t kStandInLead = 24;

  [[nodiscard]] AVD_SHARED int last_x() const { return job_.plane.width - kPatchSide; }
  [[nodiscard]] AVD_SHARED int last_y() const { return job_.plane.height - kPatchSide; }
  [[nodiscard]] AVD_SHARED const std::uint8_t* pixel(int frame, int x, int y) const {
    return job_.frames[frame].proxy + (y * job_.plane.stride + x);
  }
  [[nodiscard]] AVD_SHARED Member member(int frame, int x, int y) const {
    return {static_cast<std::uint16_t>(x),
            static_cast<std::uint16_t>(y),
            static_cast<std::uint8_t>(frame),
            kWholePixelPhase * 17,
            static_cast<std::uint8_t>((matcher_.patch_sum(pixel(frame, x, y)) + kPatchArea / 2) / kPatchArea),
            0};
  }
  /// A tenth of the noise's variance, as a cost of the whole window: what a move must gain to be more than chance.
  [[nodiscard]] AVD_SHARED std::uint32_t noise_share() const {
    return job_.noise_patch_cost * square(kWindowSide) / (10 * 2 * kPatchArea);
  }

  /// Chains motion vectors away from the reference, refining each hop by a pixel and then by a fraction of one.
  AVD_SHARED void follow(int direction) {
    int x = x_;
    int y = y_;
    std::uint32_t doubt = 0;
    for (int frame = job_.reference + direction; frame >= 0 && frame < job_.frame_count; frame += direction) {
      const Match match =
          match_at({job_.field, job_.frames[frame].matches}, job_.field_scale, x + kPatchSide / 2, y + kPatchSide / 2);
      x = clamped(x + match.dx, 0, last_x());
      y = clamped(y + match.dy, 0, last_y());
      if (greater(magnitude(x - x_), magnitude(y - y_)) >= kMaxDisplacement) return;
      doubt = greater(doubt, match_doubt(match.cost, job_.noise_match_cost, job_.confidence_threshold_cost));

      WindowCosts costs{};
      AVD_NO_UNROLL
      for (int pass = 0; pass < 2; ++pass) {
        costs = matcher_.window_costs(pixel(frame, x, y));
        const int best = pass == 0 ? best_place(costs, x, y) : 4;
        if (best == 4) break;
        x += best % 3 - 1;
        y += best / 3 - 1;
      }
      // A copy of the reference, noise included, would be taken for picture.
      if (job_.proxies_are_input && costs[4] * 8 < lesser(costs[3] + costs[5], costs[1] + costs[7]) / 2 &&
          costs[4] * 8 < job_.noise_patch_cost) {
        continue;
      }
      Member& found = candidates_.members[frame] = member(frame, x, y);
      found.phases =
          static_cast<std::uint8_t>(phase(costs[3], costs[4], costs[5]) | phase(costs[1], costs[4], costs[7]) << 4);
      found.doubt = static_cast<std::uint8_t>(doubt);
      candidates_.costs[frame] = matcher_.patch_cost(pixel(frame, x, y));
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

  /// The vertex of the parabola through three costs, in quarter pixels, drawn towards zero where noise dominates.
  [[nodiscard]] AVD_SHARED int phase(std::uint32_t before, std::uint32_t center, std::uint32_t after) const {
    const int curvature = greater(static_cast<int>(before + after - 2 * center), 0) + static_cast<int>(noise_share());
    const int slope = static_cast<int>(before - after);
    const int quarters = (4 * magnitude(slope) > curvature) + (4 * magnitude(slope) > 3 * curvature);
    return kWholePixelPhase + (slope < 0 ? -quarters : quarters);
  }

  /// -1 if none is kept. Each frame of distance counts as a 64th of the noise's cost.
  [[nodiscard]] AVD_SHARED int worst_kept() const {
    int worst = -1;
    std::uint32_t worst_key = 0;
    for (int frame = 0; frame < job_.frame_count; ++frame) {
      if ((kept_ >> frame & 1) == 0) continue;
      const std::uint32_t distance = magnitude(frame - job_.reference);
      const std::uint32_t key = candidates_.costs[frame] * 64 + distance * (1 + job_.noise_patch_cost);
      if (key > worst_key) {
        worst_key = key;
        worst = frame;
      }
    }
    return worst;
  }
  [[nodiscard]] AVD_SHARED bool is_poor(int frame) const {
    return frame >= 0 && candidates_.costs[frame] * 16 > job_.noise_patch_cost * kPoorMatch;
  }
  AVD_SHARED void drop(int frame) {
    kept_ &= ~(1U << frame);
    --kept_count_;
  }

  /// One axis of the search for stand-ins, slid inwards at the plane's edges.
  struct Span {
    int first;
    int count;
  };
  [[nodiscard]] AVD_SHARED Span span(int center, int last) const {
    const int count = lesser(2 * job_.spatial_radius, last) + 1;
    return {clamped(center - job_.spatial_radius, 0, last + 1 - count), count};
  }

  /// The best patches round the reference, best first.
  [[nodiscard]] AVD_SHARED StandIns find_stand_ins() const {
    const Span across = span(x_, last_x());
    const Span down = span(y_, last_y());
    StandIns best{};
    AVD_UNROLL
    for (auto& key : best) key = ~0U;
    for (int row = 0; row < down.count; ++row) {
      for (int start = 0; start < across.count; start += kRunLength) {
        const RunCosts costs = matcher_.run_costs(pixel(job_.reference, across.first + start, down.first + row));
        AVD_UNROLL
        for (int i = 0; i < kRunLength; ++i) {
          const int column = start + i;
          if (column >= across.count || (across.first + column == x_ && down.first + row == y_)) continue;
          insert(best, lesser(costs[i], (1U << (32 - kPlaceBits)) - 1) << kPlaceBits | (row * across.count + column));
        }
      }
    }
    return best;
  }
  static AVD_SHARED void insert(StandIns& sorted, std::uint32_t key) {
    if (key > sorted[kGroupSize - 2]) return;
    AVD_UNROLL
    for (auto& held : sorted) {
      const std::uint32_t low = lesser(held, key);
      key = greater(held, key);
      held = low;
    }
  }
  [[nodiscard]] AVD_SHARED Member stand_in(std::uint32_t key) const {
    const Span across = span(x_, last_x());
    const int place = static_cast<int>(key % (1U << kPlaceBits));
    return member(job_.reference, across.first + place % across.count, span(y_, last_y()).first + place / across.count);
  }

  const GroupJob& job_;
  Candidates& candidates_;
  int x_;
  int y_;
  Matcher matcher_;
  std::uint32_t kept_ = 0;  ///< A bit for each frame whose candidate is still in the group.
  int kept_count_ = 0;
};

template <class Matcher>
AVD_SHARED void find_group(const GroupJob& job, int index) {
  Candidates candidates;
  GroupSearch<Matcher>(job, index, candidates).run(job.groups[index]);
}

}  // namespace avdenoise
