#pragma once

#include "kernels/repair/dirt_blob.hpp"

namespace avdenoise {

/// Follows a blob that changes its shape, as a bird does, by its energy and its centroid alone. Where such blobs are
/// few, three of them seldom lie on an even track by chance.
class Flight {
 public:
  /// The references must outlive it. `time_ratio` is as in `TravelJob`.
  AVD_SHARED Flight(const Plane<const Sample>& own, const MovedFrame& first, const MovedFrame& second, const Blob& blob,
                    float time_ratio)
      : own_luma_(own), first_(first), second_(second), blob_(blob), time_ratio_(time_ratio) {}

  /// Whether the first frame alone has a peak that far from the blob.
  [[nodiscard]] AVD_SHARED bool has_peak(int right, int down) const {
    const int x = blob_.x + right;
    const int y = blob_.y + down;
    const float height = novelty(Frame::first, x, y);
    if (height < dirt_tuning::kFlightPeakShare) return false;
    bool is_peak = true;
    AVD_UNROLL
    for (int i = 0; i < 9; ++i) {
      const float beside = novelty(Frame::first, x + (i % 3 - 1) * blob_.step, y + (i / 3 - 1) * blob_.step);
      is_peak &= i < 4 ? beside < height : i == 4 || beside <= height;  // Of a plateau, the first pixel counts.
    }
    return is_peak;
  }

  /// Call this before `passes`. The track may bend by `most_bend` pixels at most. Returns false for a hair or a streak,
  /// which cannot be followed.
  template <SearchTeam Team>
  AVD_SHARED bool measure(const Team& team, float most_bend) {
    most_bend_ = most_bend;
    own_ = lump_near(team, Frame::center, 0, 0);
    return own_.energy > 0;
  }

  /// Whether a like blob is at such a peak, and the second frame has another where the two lead.
  template <SearchTeam Team>
  [[nodiscard]] AVD_SHARED bool passes(const Team& team, int right, int down) const {
    using namespace dirt_tuning;
    const Lump next = lump_near(team, Frame::first, static_cast<float>(right), static_cast<float>(down));
    if (!is_alike(next)) return false;
    // The track may be straight against the background, or on the screen.
    AVD_NO_UNROLL
    for (int on_screen = 0; on_screen < 2; ++on_screen) {
      const float dx = time_ratio_ * (next.x - own_.x + on_screen * first_.dx) - on_screen * second_.dx;
      const float dy = time_ratio_ * (next.y - own_.y + on_screen * first_.dy) - on_screen * second_.dy;
      const Lump last = lump_near(team, Frame::second, own_.x + dx, own_.y + dy);
      const float bend = lesser(kFlightBend + (magnitude(dx) + magnitude(dy)) / kSpeedPerBend, most_bend_);
      if (is_alike(last) && square(last.x - own_.x - dx) + square(last.y - own_.y - dy) < square(bend)) return true;
    }
    return false;
  }

 private:
  enum class Frame { center, first, second };

  /// What one frame alone has in a window. Places count from the blob's peak.
  struct Lump {
    float energy = 0;  ///< 0 unless it ends within the window.
    float x = 0;
    float y = 0;
  };

  /// By how much a frame lies outside the range of the other two, as a share of the blob's peak.
  [[nodiscard]] AVD_SHARED float novelty(Frame frame, int x, int y) const {
    const float own = nearest_in(own_luma_, x, y) * kLevelsPerSample;
    const float first = first_.at(x, y);
    const float second = second_.at(x, y);
    const Overlay::Pixel pixel = frame == Frame::center  ? Overlay::Pixel{own, first, second}
                                 : frame == Frame::first ? Overlay::Pixel{first, own, second}
                                                         : Overlay::Pixel{second, own, first};
    return pixel.outside() / blob_.peak;
  }

  /// The window moves once, to the centroid of what it holds, unless that is unlike the blob.
  template <SearchTeam Team>
  [[nodiscard]] AVD_SHARED Lump lump_near(const Team& team, Frame frame, float x, float y) const {
    constexpr int kRadius = 8;
    constexpr int kSide = 2 * kRadius + 1;
    Lump lump{.x = x, .y = y};
    float at_rim = 0;
    AVD_NO_UNROLL
    for (int round = 0; round < 2; ++round) {
      const int column = Split(lump.x + 0.5F).whole;
      const int row = Split(lump.y + 0.5F).whole;
      const auto [energy, right, down, rim] = team.sums(square(kSide), [&](int i) {
        const int dx = i % kSide - kRadius;
        const int dy = i / kSide - kRadius;
        const float height = novelty(frame, blob_.x + column + dx * blob_.step, blob_.y + row + dy * blob_.step);
        const float part = square(greater(height - dirt_tuning::kFlightFloor, 0.F));
        return std::array{part, part * dx, part * dy, greater(magnitude(dx), magnitude(dy)) >= kRadius - 1 ? part : 0};
      });
      const float scale = blob_.step * safe_reciprocal(energy);
      lump = {energy, column + right * scale, row + down * scale};
      at_rim = rim;
      if (frame != Frame::center && !is_alike(lump)) return {};
    }
    return at_rim <= dirt_tuning::kFlightRimShare * lump.energy ? lump : Lump{};
  }

  [[nodiscard]] AVD_SHARED bool is_alike(const Lump& lump) const {
    constexpr float kRatio = dirt_tuning::kFlightEnergyRatio;
    return kRatio * lump.energy > own_.energy && lump.energy < kRatio * own_.energy;
  }

  const Plane<const Sample>& own_luma_;
  const MovedFrame& first_;
  const MovedFrame& second_;
  const Blob& blob_;
  float time_ratio_;
  float most_bend_ = 0;
  Lump own_;
};

}  // namespace avdenoise
