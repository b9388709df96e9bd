#pragma once

#include "kernels/frame/wide_range.hpp"
#include "kernels/repair/output.hpp"

// Floats are repaired twice: as they are up to white, and as their square root, which has room for highlights and in
// which flicker is still a gain. The second result is used where there is light above white, before or after it.
namespace avdenoise {

/// What the repairs did to one field of floats.
struct FloatRepairCounts {
  static constexpr int kProbeStep = 8;

  std::uint32_t retouched = 0;
  std::uint32_t bright_probes = 0;  ///< Of the pixels on a grid with that step, those that took the second result.
};

/// Applies the repairs to a frame of floats, in place. An item is a pixel of luma, with the chroma that starts there.
struct FloatRepairJob {
  struct Pass {
    std::array<Plane<const Sample>, kColorPlanes> before;
    std::array<Plane<const Sample>, kColorPlanes> after;
    Plane<const std::uint8_t> marks;  ///< As `AuditJob` made them.
  };
  struct Component {
    Channel channel;
    float float_low = 0;
    std::array<float, kColorPlanes> gains{};  ///< What a step of each working plane adds to it.
    Subsampling scale;
    std::array<float, 2> mark_values{};  ///< For a dark pixel, and for a bright one.
  };

  std::array<Component, kColorPlanes> components;
  int component_count = 0;
  Pass clipped;
  Pass root;     ///< Without data, the other is used everywhere.
  Channel mask;  ///< Of bytes, or without data.
  bool paints_marks = false;
  FloatRepairCounts* counts = nullptr;

  [[nodiscard]] AVD_SHARED Extent items() const { return {components[0].channel.width, components[0].channel.height}; }

  AVD_SHARED void work(int x, int y) const {
    std::array<float*, kColorPlanes> samples{};
    std::array<float, kColorPlanes> from_clipped{};
    std::array<float, kColorPlanes> from_root{};
    float brightest = 0;
    AVD_UNROLL
    for (int i = 0; i < kColorPlanes; ++i) {
      const Component& component = components[i];
      if (i >= component_count || (samples[i] = starting_at(component, x, y)) == nullptr) continue;
      const float light = from_root[i] = *samples[i];
      if (!(magnitude(light) < wide::kLargest)) continue;
      from_clipped[i] = light + change_in(clipped, component, x, y);
      if (root.marks.data == nullptr) continue;
      from_root[i] = moved_root(light, component.float_low, change_in(root, component, x, y));
      if (component.float_low < 0) continue;
      // The root's result alone is not enough, so that its mistakes cannot reach a picture that is all under white.
      const bool becomes_bright =
          from_root[i] > 1 && (from_clipped[i] > float_tuning::kNearWhite || has_bright_surroundings(x, y));
      brightest = greater(brightest, becomes_bright ? greater(light, from_root[i]) : light);
    }

    const float weight = ramp(brightest, 1, float_tuning::kWhollyBright);
    const bool is_bright = weight > 0.5F;
    const bool is_marked = ((is_bright ? root.marks : clipped.marks).row(y)[x / kRun] >> x % kRun & 1) != 0;
    if (is_marked) add_atomically(counts->retouched, 1);
    if (is_bright && x % FloatRepairCounts::kProbeStep == 0 && y % FloatRepairCounts::kProbeStep == 0)
      add_atomically(counts->bright_probes, 1);

    const float share = mask.data != nullptr ? static_cast<float>(mask.row<const std::uint8_t>(y)[x]) / 255 : 1;
    AVD_UNROLL
    for (int i = 0; i < kColorPlanes; ++i) {
      if (samples[i] == nullptr || !(magnitude(*samples[i]) < wide::kLargest)) continue;
      const Component& component = components[i];
      const float light = *samples[i];
      float result = mixed(from_clipped[i], from_root[i], weight);
      if (paints_marks && is_marked) result = result < 0.5F ? component.mark_values[0] : component.mark_values[1];
      if (share > 0 && result != light) *samples[i] = share == 1 ? result : mixed(light, result, share);
    }
  }

 private:
  /// The component's sample whose first pixel of luma is this one, or null.
  static AVD_SHARED float* starting_at(const Component& component, int x, int y) {
    const Channel& channel = component.channel;
    const int column = x >> component.scale.shift_x;
    const int row = y >> component.scale.shift_y;
    const bool starts = column << component.scale.shift_x == x && row << component.scale.shift_y == y;
    return starts && row < channel.height ? channel.row<float>(row) + column * channel.step : nullptr;
  }

  /// Looks near the pixel, and beyond any blotch that it may lie in.
  [[nodiscard]] AVD_SHARED bool has_bright_surroundings(int x, int y) const {
    const float white = wide::root_of(1, 0) * 255 * kSamplesPerLevel;
    AVD_NO_UNROLL
    for (int i = 0; i < 18; ++i) {
      const int distance = i < 9 ? 3 : 32;
      if (nearest_in(root.before[0], x + (i % 3 - 1) * distance, y + (i / 3 % 3 - 1) * distance) > white + 1)
        return true;
    }
    return false;
  }

  static AVD_SHARED float change_in(const Pass& pass, const Component& component, int x, int y) {
    const int column = x >> component.scale.shift_x;
    const int row = y >> component.scale.shift_y;
    float change = 0;
    AVD_UNROLL
    for (int plane = 0; plane < kColorPlanes; ++plane) {
      if (component.gains[plane] == 0) continue;
      change += component.gains[plane] *
                static_cast<float>(pass.after[plane].row(row)[column] - pass.before[plane].row(row)[column]);
    }
    return change;
  }

  /// The light after this change to its root. What lies beyond the root's range stays, unless the pixel was replaced.
  static AVD_SHARED float moved_root(float light, float low, float change) {
    using namespace float_tuning;
    if (change == 0) return light;
    const float before = wide::root_of(light, low);
    const float kept = light > wide::kRootRange ? ramp(before + change, kReplacedRoot, kRelitRoot) : 1;
    return wide::from_root(before + change, low) + kept * (light - wide::from_root(before, low));
  }
};

}  // namespace avdenoise
