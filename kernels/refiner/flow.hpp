#pragma once

#include "kernels/device/lane_group.hpp"
#include "kernels/motion/motion.hpp"
#include "kernels/noise/model.hpp"
#include "kernels/refiner/frame.hpp"
#include "kernels/refiner/tuning.hpp"

namespace avdenoise {

/// The refiner looks at the frames 1, 2 and 4 away on each side.
inline constexpr int kFlowSteps = 3;
inline constexpr int kFlowReach = 1 << (kFlowSteps - 1);
/// Neighbour `2 * step + side` is `1 << step` frames away, where side 0 is the past.
inline constexpr int kNeighbors = 2 * kFlowSteps;
/// There is one vector for each block of this many luma pixels a side. Half the side gains 0.01 dB for four times the
/// work.
inline constexpr int kFlowBlockSide = 8;

/// Where a block is in another frame.
struct alignas(16) Flow {
  float dx = 0;
  float dy = 0;
  float mismatch = 0;  ///< The root mean square difference of the denoised windows, apart from their means, in levels.
  float padding = 0;   ///< Without it, a GPU stores the rest byte by byte.
};

/// Refines block motion to a fraction of a pixel on denoised luma, by the method of Lucas and Kanade.
struct FlowJob {
  struct Side {
    int step_count = 0;  ///< How many of the side's neighbours there are.
    std::array<Plane<Paired<1>>, kFlowSteps> frames;
    std::array<MotionField, kFlowReach> hops;  ///< Each leads one frame further from the center.
    std::array<Plane<Flow>, kFlowSteps> flows;
  };

  Plane<Paired<1>> center;
  const NoiseModel* noise = nullptr;  ///< Of luma. It tells what appears as one level.
  std::array<Side, 2> sides;
};

/// On a GPU, this many lanes share out the columns of a block. Two and eight are a tenth slower.
inline constexpr int kFlowLanes = 4;

/// Follows one block.
class BlockTracker {
 public:
  AVD_SHARED BlockTracker(const FlowJob& job, int block_x, int block_y) : block_x_(block_x), block_y_(block_y) {
    const Plane<Paired<1>>& center = job.center;
    const Paired<1>* pixels = window_at(center, left() - 1, top() - 1, kSide + 2) + first_column();
    const auto at = [&](int x, int y) {
      return load_every_other(pixels[(y + 1) * center.stride + x + 1].values.data());
    };
    Sums<5> sums{};
    AVD_UNROLL
    for (int y = 0; y < kSide; ++y) {
      prefetch_further(pixels + (y + 2) * center.stride);
      AVD_LANES_LOOP
      for (int x = 0; x < kColumns; x += kLaneCount) {
        const Lanes across = (at(x + 1, y) - at(x - 1, y)) / 2;
        const Lanes down = (at(x, y + 1) - at(x, y - 1)) / 2;
        own_[y][x / kLaneCount] = {at(x, y), across, down};
        add<5>(sums, {across, down, across * across, across * down, down * down});
      }
    }
    const auto [across, down, xx, xy, yy] = means<5>(sums);
    mean_slope_x_ = across;
    mean_slope_y_ = down;
    const float variance = square(job.noise->sigma_8bit);
    const float prior =
        refiner_tuning::kFlowPrior * square(kSamplesPerLevel) * variance / apparent_variance(*job.noise, variance);
    const float a = greater(xx - across * across, 0.F) + prior;
    const float c = greater(yy - down * down, 0.F) + prior;
    const float b = xy - across * down;
    const float inverse = 1 / greater(a * c - b * b, square(prior));
    inverse_tensor_ = {c * inverse, -b * inverse, a * inverse};
  }

  /// Writes the block's vector for each of the side's neighbours. Every search starts from the pipeline's own vectors
  /// or from the nearer neighbour's, and moves by at most two pixels, so it cannot jump to another stripe of a pattern.
  AVD_SHARED void follow(const FlowJob::Side& side) const {
    Flow nearer;
    AVD_NO_UNROLL
    for (int step = 0; step < side.step_count; ++step) {
      const Flow continued{2 * nearer.dx, 2 * nearer.dy};
      const Flow chained = step == 0 ? Flow{} : chained_seed(side, step, nearer);
      // A bit for each seed that is yet to be tried, from the top.
      std::uint32_t left =
          step == 0 ? distinct_near_seeds(side.hops[0]) : (is_close(chained, continued) ? 2U : 3U) << 30;
      Flow best{.mismatch = kLargestMismatch};
      AVD_NO_UNROLL
      while (Trackers::for_any_group(left != 0)) {
        const int index = left == 0 ? 0 : 31 - top_bit(left);
        const Flow from = step == 0 ? near_seed(side.hops[0], index) : index == 0 ? continued : chained;
        const Flow found = improved(side.frames[step], from);
        if (left != 0 && found.mismatch < refiner_tuning::kBetterSeed * best.mismatch) best = found;
        left &= ~(1U << (31 - index));
      }
      nearer = improved(side.frames[step], best);
      if (Trackers::rank() == 0) side.flows[step].row(block_y_)[block_x_] = nearer;
    }
  }

 private:
  using Trackers = LaneGroup<kFlowLanes>;
  static constexpr int kSide = kFlowBlockSide;
  static constexpr int kColumns = kSide / Trackers::kSize;  ///< Of each thread.
  static constexpr int kNearSeeds = 6;
  static constexpr float kLargestMismatch = 1e6F;
  template <int kTerms>
  using Sums = std::array<Lanes, kTerms>;

  /// Pixels of the center frame.
  struct Own {
    Lanes value;
    Lanes slope_x;
    Lanes slope_y;
  };

  template <int kTerms>
  static AVD_SHARED void add(Sums<kTerms>& sums, const Sums<kTerms>& terms) {
    AVD_LANES_LOOP
    for (int i = 0; i < kTerms; ++i) sums[i] += terms[i];
  }
  template <int kTerms>
  static AVD_SHARED std::array<float, kTerms> means(const Sums<kTerms>& sums) {
    std::array<float, kTerms> result;
    AVD_LANES_LOOP
    for (int i = 0; i < kTerms; ++i) result[i] = Trackers::sum(sum_of(sums[i])) * (1.F / square(kSide));
    return result;
  }

  [[nodiscard]] AVD_SHARED int left() const { return block_x_ * kSide; }
  [[nodiscard]] AVD_SHARED int top() const { return block_y_ * kSide; }
  static AVD_SHARED int first_column() { return Trackers::rank() * kColumns; }
  static AVD_SHARED bool is_close(const Flow& a, const Flow& b) {
    return greater(magnitude(a.dx - b.dx), magnitude(a.dy - b.dy)) < refiner_tuning::kSameSeed;
  }

  /// `flow` plus the field's vector at the place that it leads to, looked up `offset_x` and `offset_y` pixels aside.
  [[nodiscard]] AVD_SHARED Flow hop(const MotionField& field, Flow flow, int offset_x = 0, int offset_y = 0) const {
    const Match match = match_at(field, {}, left() + kSide / 2 + static_cast<int>(flow.dx) + offset_x,
                                 top() + kSide / 2 + static_cast<int>(flow.dy) + offset_y);
    return {flow.dx + match.dx, flow.dy + match.dy};
  }

  /// The vector of the block's own cell, those of the four cells beside it, and no motion.
  [[nodiscard]] AVD_SHARED Flow near_seed(const MotionField& field, int index) const {
    if (index == kNearSeeds - 1) return {};
    return hop(field, {}, ((index == 2) - (index == 1)) * kCellSide, ((index == 4) - (index == 3)) * kCellSide);
  }

  [[nodiscard]] AVD_SHARED std::uint32_t distinct_near_seeds(const MotionField& field) const {
    std::array<int, kNearSeeds> keys{};
    AVD_UNROLL
    for (int i = 0; i < kNearSeeds; ++i) {
      const Flow seed = near_seed(field, i);
      keys[i] = key_of({static_cast<std::int16_t>(seed.dx), static_cast<std::int16_t>(seed.dy)});
    }
    return distinct_keys(keys);
  }

  /// The nearer neighbour's vector, continued along the pipeline's fields.
  [[nodiscard]] AVD_SHARED Flow chained_seed(const FlowJob::Side& side, int step, Flow nearer) const {
    AVD_NO_UNROLL
    for (int distance = 1 << (step - 1); distance < 1 << step; ++distance) nearer = hop(side.hops[distance], nearer);
    return nearer;
  }

  /// One step of at most a pixel from `flow`, with the mismatch that is expected after it.
  [[nodiscard]] AVD_SHARED Flow improved(const Plane<Paired<1>>& other, const Flow& flow) const {
    const float whole_x = std::floor(flow.dx);
    const float whole_y = std::floor(flow.dy);
    const float right = (flow.dx - whole_x) * kTinyGain;
    const float below = (flow.dy - whole_y) * kLaterTinyGain;
    const Paired<1>* pixels =
        window_at(other, left() + static_cast<int>(whole_x), top() + static_cast<int>(whole_y), kSide + 1) +
        first_column();
    const auto between = [&](int x, int y) {
      const Paired<1>* row = pixels + y * other.stride;
      if (x == 0) prefetch_further(row);
      return plus_tiny(plus_tiny(Lanes{}, kTinyGain - right, tiny_denoised(row + x)), right,
                       tiny_denoised(row + x + 1));
    };
    std::array<Lanes, kColumns / kLaneCount> above;
    AVD_LANES_LOOP
    for (int x = 0; x < kColumns; x += kLaneCount) above[x / kLaneCount] = between(x, 0);
    Sums<4> sums{};
    AVD_UNROLL
    for (int y = 0; y < kSide; ++y) {
      AVD_LANES_LOOP
      for (int x = 0; x < kColumns; x += kLaneCount) {
        const Own& own = own_[y][x / kLaneCount];
        Lanes& upper = above[x / kLaneCount];
        const Lanes lower = between(x, y + 1);
        const Lanes error = upper * (kLaterTinyGain - below) - own.value + lower * below;
        upper = lower;
        add<4>(sums, {error, error * error, error * own.slope_x, error * own.slope_y});
      }
    }
    // A change of brightness is no motion, so every term is taken about its mean.
    const auto [mean, energy, on_slope_x, on_slope_y] = means<4>(sums);
    const float pull_x = on_slope_x - mean * mean_slope_x_;
    const float pull_y = on_slope_y - mean * mean_slope_y_;
    const float step_x = clamped(inverse_tensor_[0] * pull_x + inverse_tensor_[1] * pull_y, -1.F, 1.F);
    const float step_y = clamped(inverse_tensor_[1] * pull_x + inverse_tensor_[2] * pull_y, -1.F, 1.F);
    const float variance = greater(energy - mean * mean, 0.F);
    // The linear model flatters a long step, so it is trusted for three quarters of the variance at most.
    const float left_over = greater(variance - step_x * pull_x - step_y * pull_y, variance / 4);
    return {flow.dx - step_x, flow.dy - step_y, std::sqrt(left_over) * (1.F / kSamplesPerLevel)};
  }

  int block_x_;
  int block_y_;
  Own own_[kSide][kColumns / kLaneCount];
  float mean_slope_x_;
  float mean_slope_y_;
  std::array<float, 3> inverse_tensor_;  ///< The xx, xy and yy entries of the inverse of the slopes' covariance.
};

}  // namespace avdenoise
