#pragma once

#include "kernels/frame/ingest.hpp"
#include "kernels/repair/alignment.hpp"
#include "kernels/repair/cell_bits.hpp"

// A stuck pixel keeps its place on the screen. So it stays sharp in the mean of frames that are not moved onto each
// other, where noise falls and whatever moves is blurred. Each plane is treated alone.
namespace avdenoise {

/// One plane of successive frames.
struct FrameStack {
  static constexpr int kMost = hot_pixel_tuning::kFramesBefore + 1 + hot_pixel_tuning::kFramesAfter;

  std::array<const Sample*, kMost> frames{};
  int count = 0;
};

/// An item is a run of pixels. The frames have the extent of `mean`.
struct TemporalMeanJob {
  FrameStack stack;
  Plane<Sample> mean;

  [[nodiscard]] AVD_SHARED Extent items() const { return runs_of(mean); }
  AVD_SHARED void work(int run, int y) const {
    const std::ptrdiff_t first = mean.row(y) + run * kRun - mean.data;
    std::array<int, kRun> sums{};
    for (int frame = 0; frame < stack.count; ++frame) {
      const Sample* samples = stack.frames[frame] + first;
      AVD_VECTOR_LOOP
      for (int i = 0; i < kRun; ++i) sums[i] += samples[i];
    }
    const float share = 1 / static_cast<float>(stack.count);
    AVD_VECTOR_LOOP
    for (int i = 0; i < kRun; ++i) mean.data[first + i] = to_sample(static_cast<float>(sums[i]) * share);
  }
};

/// A bit for each pixel of a run.
struct alignas(2) StuckRun {
  std::uint8_t single = 0;
  std::uint8_t spilled = 0;  ///< Demosaicing or a codec has spread it over the 3x3 pixels round it.
};

/// The sample at (x, y), up to two pixels outside the plane, which is mirrored about its edge pixels.
AVD_SHARED float reflected_at(const Plane<const Sample>& plane, int x, int y) {
  const auto reflected = [](int place, int last) { return last - magnitude(last - magnitude(place)); };
  return plane.row(reflected(y, plane.height - 1))[reflected(x, plane.width - 1)];
}

/// Finds the stuck pixels of one frame of the stack. An item is a run of pixels.
struct StuckPixelJob {
  FrameStack stack;
  int center = 0;
  Plane<const Sample> mean;
  Plane<StuckRun> stuck;

  [[nodiscard]] AVD_SHARED Extent items() const { return stuck; }
  AVD_SHARED void work(int run, int y) const {
    StuckRun result;
    for (CellBits left = spikes_in(run * kRun, y); left != 0; left &= left - 1) {
      const int bit = first_of(left);
      const int distance = clear_ring(run * kRun + bit, y);
      if (distance == 0 || !persists(run * kRun + bit, y, distance)) continue;
      result.single |= (distance == 1) << bit;
      result.spilled |= (distance == 2) << bit;
    }
    stuck.row(y)[run] = result;
  }

 private:
  /// By how much a pixel must stand out from a flat ring, where the brighter of the two has this sample.
  static AVD_SHARED int least_height(int brighter) {
    using namespace hot_pixel_tuning;
    return clamped(brighter / 2, static_cast<int>(kLeastDimLevels * kSamplesPerLevel),
                   static_cast<int>(kLeastLevels * kSamplesPerLevel));
  }

  /// The pixels at one distance from another, in the mean.
  struct PixelRing {
    float low = 65535;
    float high = 0;
    float mean = 0;

    [[nodiscard]] AVD_SHARED bool is_cleared_by(float value, float range_factor) const {
      const auto least = static_cast<float>(least_height(static_cast<int>(greater(value, low))));
      return greater(value - high, low - value) > least + range_factor * (high - low);
    }
  };

  /// A quick test of four pixels of each ring, which most pixels fail. Near the plane's edges, all pass.
  [[nodiscard]] AVD_SHARED unsigned spikes_in(int left, int y) const {
    if (left < 2 || y < 2 || left + kRun + 2 > mean.width || y + 2 >= mean.height)
      return (1U << lesser(kRun, mean.width - left)) - 1;
    const Sample* first = mean.row(y) + left;
    unsigned bits = 0;
    AVD_VECTOR_LOOP
    for (int i = 0; i < kRun; ++i) {
      const auto is_spike = [&](int distance) {
        const int a = first[i - distance], b = first[i + distance];
        const int c = first[i - distance * mean.stride], d = first[i + distance * mean.stride];
        const int own = first[i], low = lesser(lesser(a, b), lesser(c, d));
        const int height = greater(own - greater(greater(a, b), greater(c, d)), low - own);
        return static_cast<unsigned>(height > least_height(greater(own, low)));
      };
      bits |= (is_spike(1) | is_spike(2)) << i;
    }
    return bits;
  }

  [[nodiscard]] AVD_SHARED PixelRing ring_at(int x, int y, int distance) const {
    PixelRing ring;
    AVD_NO_UNROLL
    for (int dy = -distance; dy <= distance; ++dy) {
      for (int dx = -distance; dx <= distance; dx += magnitude(dy) == distance ? 1 : 2 * distance) {
        const float value = reflected_at(mean, x + dx, y + dy);
        ring = {lesser(ring.low, value), greater(ring.high, value),
                ring.mean + value / static_cast<float>(8 * distance)};
      }
    }
    return ring;
  }

  /// The distance of the nearest ring that the pixel stands clear of and has not spilled into: 1, 2, or 0 for neither.
  [[nodiscard]] AVD_SHARED int clear_ring(int x, int y) const {
    using namespace hot_pixel_tuning;
    const float own = mean.row(y)[x];
    const PixelRing inner = ring_at(x, y, 1);
    const PixelRing outer = ring_at(x, y, 2);
    if (outer.is_cleared_by(own, kFarRangeFactor) && (inner.mean - outer.mean) / (own - outer.mean) > kSpillShare)
      return 2;
    return inner.is_cleared_by(own, kNearRangeFactor) ? 1 : 0;
  }

  /// Whether most frames show the spike, the center among them. A glint in one frame leaves a spike in the mean too.
  [[nodiscard]] AVD_SHARED bool persists(int x, int y, int distance) const {
    using namespace hot_pixel_tuning;
    const auto height = [&](const Sample* samples) {
      const auto at = [&](int dx, int dy) { return reflected_at({mean, samples}, x + dx, y + dy); };
      return at(0, 0) - (at(-distance, 0) + at(distance, 0) + at(0, -distance) + at(0, distance)) / 4;
    };
    const float usual = height(mean.data);
    int showing = 0;
    AVD_NO_UNROLL
    for (int i = 0; i < stack.count; ++i) showing += height(stack.frames[i]) / usual > kShownHeight;
    return static_cast<float>(showing) >= kShowingFrames * static_cast<float>(stack.count) &&
           height(stack.frames[center]) / usual > 0;
  }
};

/// Copies a plane, and interpolates over its stuck pixels from the rings round them. An item is a run of pixels.
struct StuckFillJob {
  Plane<const Sample> source;
  Plane<const StuckRun> stuck;
  Plane<Sample> target;

  [[nodiscard]] AVD_SHARED Extent items() const { return stuck; }
  AVD_SHARED void work(int run, int y) const {
    copy_run(source, target, run, y);
    for (CellBits left = stuck.row(y)[run].single; left != 0; left &= left - 1) {
      const int x = run * kRun + first_of(left);
      fill(x, y, x, y, 1);
    }
    for (int row = greater(y - 1, 0); row <= lesser(y + 1, stuck.height - 1); ++row) {
      // Bit 0 is the pixel before the run.
      CellBits left = stuck.row(row)[run].spilled << 1;
      if (run > 0) left |= stuck.row(row)[run - 1].spilled >> (kRun - 1);
      if (run + 1 < stuck.width) left |= (stuck.row(row)[run + 1].spilled & 1) << (kRun + 1);
      for (; left != 0; left &= left - 1) {
        const int column = run * kRun + first_of(left) - 1;
        const int end = lesser(lesser(column + 2, (run + 1) * kRun), target.width);
        AVD_NO_UNROLL
        for (int x = greater(column - 1, run * kRun); x < end; ++x) fill(x, y, column, row, 2);
      }
    }
  }

 private:
  /// Interpolates (x, y) across and down between the sides of a ring, and prefers the direction that is flatter.
  AVD_SHARED void fill(int x, int y, int ring_x, int ring_y, int distance) const {
    float sum = 0;
    float total = 0;
    const auto add = [&](float from, float to, int offset) {
      const float weight = 1 / square(hot_pixel_tuning::kFlatLevels + magnitude(to - from) * kLevelsPerSample);
      sum += weight * mixed(from, to, static_cast<float>(distance + offset) / static_cast<float>(2 * distance));
      total += weight;
    };
    add(reflected_at(source, ring_x - distance, y), reflected_at(source, ring_x + distance, y), x - ring_x);
    add(reflected_at(source, x, ring_y - distance), reflected_at(source, x, ring_y + distance), y - ring_y);
    target.row(y)[x] = to_sample(sum / total);
  }
};

}  // namespace avdenoise
