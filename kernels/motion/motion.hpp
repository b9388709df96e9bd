#pragma once

#include "kernels/frame/plane.hpp"
#include "kernels/motion/tuning.hpp"

namespace avdenoise {

/// A motion field has one match for each cell of a proxy, found with the block centred on that cell.
inline constexpr int kCellSide = 8;
inline constexpr int kMaxPyramidLevels = 8;
/// A match's cost is the mean absolute difference of its block, in these units a level.
inline constexpr int kCostPerLevel = 256;

struct alignas(8) Match {
  std::int16_t dx = 0;
  std::int16_t dy = 0;
  std::uint32_t cost = 0;
};
using MotionField = Plane<const Match>;

/// Matches one pyramid level of two frames, both ways.
struct MotionJob {
  struct Direction {
    ProxyPlane from;
    ProxyPlane to;
    MotionField parents;  ///< The next coarser level's field. It has no data at the coarsest level.
    Plane<Match> field;
  };

  std::array<Direction, 2> directions;
  int block_size = 16;
  int coarsest_radius = 4;
  /// A quick search tries fewer vectors, in half the time. It needs parents.
  bool is_quick = false;
};

/// Costs are found for a square of displacements at a time, row by row.
template <int kSide>
using SquareCosts = std::array<std::uint32_t, kSide * kSide>;

inline constexpr std::uint32_t kFullUncertainty = 255;

/// `kFullUncertainty` x min(2 e^2 / (T^2 + e^2), 1), for a cost that exceeds the noise's by e. T is `threshold_cost`,
/// above 0. A match's confidence is one less this share.
AVD_SHARED std::uint32_t match_uncertainty(std::uint32_t cost, std::uint32_t noise_cost, std::uint32_t threshold_cost) {
  const std::uint32_t excess = cost > noise_cost ? lesser(cost - noise_cost, threshold_cost) : 0;
  const std::uint32_t ratio_squared = square(excess * 256 / threshold_cost);
  return 2 * kFullUncertainty * ratio_squared / (square(256U) + ratio_squared);
}

/// A match's vector in one word.
AVD_SHARED int key_of(const Match& match) { return match.dy * 65536 + static_cast<std::uint16_t>(match.dx); }
AVD_SHARED Match vector_of(int key) { return {static_cast<std::int16_t>(key), static_cast<std::int16_t>(key >> 16)}; }

/// Bit i from the top is set where key i differs from all before it.
template <std::size_t kCount>
AVD_SHARED std::uint32_t distinct_keys(const std::array<int, kCount>& keys) {
  std::uint32_t distinct = 0;
  AVD_UNROLL
  for (std::size_t i = 0; i < kCount; ++i) {
    bool is_new = true;
    AVD_UNROLL
    for (std::size_t j = 0; j < i; ++j) is_new = is_new && keys[j] != keys[i];
    distinct |= static_cast<std::uint32_t>(is_new) << (31 - i);
  }
  return distinct;
}

struct SeedScore {
  std::uint32_t cost;
  int difference;  ///< The signed sum of the differences from the block as it is, without any brightening.
};

/// A backend's way to find sums of absolute differences between one block of a proxy and places in another.
template <class Matcher>
concept MatchesBlocks =
    requires(Matcher matcher, ProxyPlane from, ProxyPlane to, int x, int y, int size, int levels, bool is_trusted) {
      // The block's top left corner is (x, y).
      Matcher(from, to, x, y, size);
      // The costs of a square of displacements, of which (x, y) is the first.
      { matcher.template costs_from<3>(x, y) } -> std::same_as<SquareCosts<3>>;
      // The block's cost against itself, one pixel further down and right.
      { matcher.roughness() } -> std::convertible_to<std::uint32_t>;
      // At one displacement. The difference is needed only for a trusted seed.
      { matcher.score(x, y, is_trusted) } -> std::same_as<SeedScore>;
      // Later costs are those of the block with this much added to each pixel, within 0 to 255.
      matcher.brighten(levels);
    };

/// The search for one cell.
template <MatchesBlocks Matcher, bool kIsQuick>
class BlockSearch {
 public:
  AVD_SHARED BlockSearch(const MotionJob& job, const MotionJob::Direction& direction, int cell_x, int cell_y)
      : job_(job),
        direction_(direction),
        cell_x_(cell_x),
        cell_y_(cell_y),
        matcher_(direction.from, direction.to, block_start(cell_x), block_start(cell_y), job.block_size) {}

  AVD_SHARED Match run() {
    roughness_ = matcher_.roughness();
    // The first attempt takes the block as it is. In case the light has changed, the others make it as bright as the
    // place that a trusted seed leads to. It is one loop so that a GPU holds the search's code only once.
    Match result{.cost = kNoCost};
    AVD_NO_UNROLL
    for (int attempt = 0; attempt <= (is_coarsest() ? 1 : kTrustedSeeds); ++attempt) {
      const bool is_relit = attempt > 0;
      const Match anchor = is_relit ? relight(attempt - 1, result) : Match{};
      if (anchor.cost == kNoCost) continue;
      // The coarsest level has no parent to say where the picture went, so there only a search can tell.
      const Match found = is_coarsest() || is_far_below(anchor, result) ? search() : result;
      if (is_far_below(found, result)) {
        result = found;
      } else if (!is_same_vector(anchor, result) && anchor.cost < result.cost + chance_gain(result.cost)) {
        result = anchor;
      } else {
        continue;
      }
      if (is_relit) break;
    }
    result.cost = result.cost * kCostPerLevel / square(job_.block_size);
    return result;
  }

 private:
  static constexpr std::uint32_t kNoCost = 1U << 24;
  static constexpr int kSquareRadius = kIsQuick ? 1 : 2;
  static constexpr int kSquareSide = 2 * kSquareRadius + 1;
  static constexpr int kSeeds = kIsQuick ? 5 : 10;
  static constexpr int kTrustedSeeds = 2;

  [[nodiscard]] AVD_SHARED bool is_coarsest() const { return !kIsQuick && direction_.parents.data == nullptr; }
  [[nodiscard]] AVD_SHARED std::uint32_t cost_of(const Match& vector) {
    return matcher_.template costs_from<1>(vector.dx, vector.dy)[0];
  }
  static AVD_SHARED bool is_same_vector(const Match& a, const Match& b) { return a.dx == b.dx && a.dy == b.dy; }
  static AVD_SHARED bool is_far_below(const Match& a, const Match& b) {
    return a.cost * 4 < b.cost * motion_tuning::kRelitCostQuarters;
  }

  /// What a wrong vector can gain on coarse noise, which has few independent values: cost x 2 clamp(cost / roughness -
  /// 1, 0, 1/2). White noise costs about the block's roughness, and a well-matched picture less.
  [[nodiscard]] AVD_SHARED std::uint32_t coarse_chance_gain(std::uint32_t cost) const {
    using namespace motion_tuning;
    return cost * (clamped(cost * 16 / (roughness_ + 1), kWhiteCost, kCoarseCost) - kWhiteCost) /
           (kCoarseCost - kWhiteCost);
  }
  [[nodiscard]] AVD_SHARED std::uint32_t chance_gain(std::uint32_t cost) const {
    using namespace motion_tuning;
    const std::uint32_t by_rounding = lesser(cost / 2, square(job_.block_size) / kRoundingChanceParts);
    return greater(cost * kWhiteChance / 256, by_rounding) + coarse_chance_gain(cost);
  }

  /// Makes the block as bright as the place that a trusted seed leads to, and returns that match. It has `kNoCost`
  /// where there is no hope of beating `plain`.
  AVD_SHARED Match relight(int index, const Match& plain) {
    Match anchor = seed(index);
    anchor.cost = kNoCost;
    if (!is_coarsest()) {
      // Zero motion is worth the work where it is the parent's, or where noise may have led the search astray.
      const bool is_parent_still = is_same_vector(seed(1), {});
      if (index == 0 ? !is_parent_still && motion_tuning::kMisledParts * coarse_chance_gain(plain.cost) < plain.cost
                     : is_parent_still)
        return anchor;
    }
    const int difference = index == 0 ? still_difference_ : parent_difference_;
    const int levels = difference / square(job_.block_size);
    if (levels == 0 || motion_tuning::kBrightnessParts * magnitude(difference) < plain.cost) return anchor;
    matcher_.brighten(levels);
    anchor.cost = cost_of(anchor);
    return anchor;
  }

  /// Zero motion and the parent's vector are trusted. Any other must beat them by more than chance would.
  AVD_SHARED Match search() {
    best_ = {.cost = kNoCost};
    Match trusted;
    for (std::uint32_t left = distinct_seeds(); left != 0; left ^= 1U << top_bit(left)) {
      const int index = 31 - top_bit(left);
      Match vector = seed(index);
      const SeedScore score = matcher_.score(vector.dx, vector.dy, index < kTrustedSeeds);
      vector.cost = score.cost;
      if (index == 0) still_difference_ = score.difference;
      if (index == 1) parent_difference_ = score.difference;
      const std::uint32_t handicap = index < kTrustedSeeds ? 0 : vector.cost * motion_tuning::kWhiteChance / 256;
      if (vector.cost + handicap < best_.cost) best_ = vector;
      if (index < kTrustedSeeds) trusted = best_;
    }
    // A fine level searches one square round its seed. The coarsest tiles its whole range with squares.
    const int radius = is_coarsest() ? job_.coarsest_radius : kSquareRadius;
    const Match seed = best_;
    for (int dy = kSquareRadius - radius; dy - kSquareRadius <= radius; dy += kSquareSide) {
      for (int dx = kSquareRadius - radius; dx - kSquareRadius <= radius; dx += kSquareSide) {
        try_square(inside(seed.dx + lesser(dx, radius - kSquareRadius), seed.dy + lesser(dy, radius - kSquareRadius)),
                   seed, radius);
      }
    }
    return best_.cost + chance_gain(best_.cost) < trusted.cost ? best_ : trusted;
  }

  [[nodiscard]] AVD_SHARED int block_start(int cell) const {
    return cell * kCellSide + (kCellSide - job_.block_size) / 2;
  }

  /// Shortens a vector until its cell touches the picture, which keeps every read within the proxy's border.
  [[nodiscard]] AVD_SHARED Match inside(int dx, int dy) const {
    const int x = cell_x_ * kCellSide;
    const int y = cell_y_ * kCellSide;
    return {static_cast<std::int16_t>(clamped(x + dx, -kCellSide, direction_.to.width) - x),
            static_cast<std::int16_t>(clamped(y + dy, -kCellSide, direction_.to.height) - y)};
  }

  /// Zero, then the parent's vector, then those of the parent's eight neighbours, or of the three nearest to the cell.
  [[nodiscard]] AVD_SHARED Match seed(int index) const {
    if (index == 0) return {};
    const int place = index == 1 ? 4 : index - (index < 6 ? 2 : 1);
    const int across = kIsQuick ? ((index - 1) & 1) * (2 * (cell_x_ & 1) - 1) : place % 3 - 1;
    const int down = kIsQuick ? ((index - 1) >> 1) * (2 * (cell_y_ & 1) - 1) : place / 3 - 1;
    const MotionField& parents = direction_.parents;
    const Match parent = parents.row(
        clamped(cell_y_ / 2 + down, 0, parents.height - 1))[clamped(cell_x_ / 2 + across, 0, parents.width - 1)];
    return inside(2 * parent.dx, 2 * parent.dy);
  }

  [[nodiscard]] AVD_SHARED std::uint32_t distinct_seeds() const {
    if (is_coarsest()) return 1U << 31;
    std::array<int, kSeeds> keys{};
    AVD_UNROLL
    for (int i = 1; i < kSeeds; ++i) keys[i] = key_of(seed(i));
    return distinct_keys(keys);
  }

  AVD_SHARED void try_square(Match center, Match seed, int radius) {
    const auto costs = matcher_.template costs_from<kSquareSide>(center.dx - kSquareRadius, center.dy - kSquareRadius);
    AVD_UNROLL
    for (int i = 0; i < kSquareSide * kSquareSide; ++i) {
      const int dx = center.dx + i % kSquareSide - kSquareRadius;
      const int dy = center.dy + i / kSquareSide - kSquareRadius;
      if (greater(magnitude(dx - seed.dx), magnitude(dy - seed.dy)) <= radius) consider(dx, dy, costs[i]);
    }
  }

  /// A tie keeps the earlier vector.
  AVD_SHARED void consider(int dx, int dy, std::uint32_t cost) {
    if (cost < best_.cost) best_ = {static_cast<std::int16_t>(dx), static_cast<std::int16_t>(dy), cost};
  }

  const MotionJob& job_;
  const MotionJob::Direction& direction_;
  int cell_x_;
  int cell_y_;
  Matcher matcher_;
  Match best_;
  std::uint32_t roughness_ = 0;
  // The trusted seeds' `SeedScore::difference`, which the first search finds. A still parent has none of its own.
  int still_difference_ = 0;
  int parent_difference_ = 0;
};

/// For a plane that is smaller than the field's proxy by `scale`: the match of the cell that holds its pixel (x, y),
/// with the vector rounded to its pixels.
AVD_SHARED Match match_at(const MotionField& field, Subsampling scale, int x, int y) {
  Match match = field.row(clamped(y * (1 << scale.shift_y) / kCellSide, 0,
                                  field.height - 1))[clamped(x * (1 << scale.shift_x) / kCellSide, 0, field.width - 1)];
  // Halves round towards zero, so that a jitter of one proxy pixel is no motion.
  const auto scaled = [](int distance, int shift) {
    const int length = (magnitude(distance) + ((1 << shift) - 1) / 2) >> shift;
    return static_cast<std::int16_t>(distance < 0 ? -length : length);
  };
  match.dx = scaled(match.dx, scale.shift_x);
  match.dy = scaled(match.dy, scale.shift_y);
  return match;
}

}  // namespace avdenoise
