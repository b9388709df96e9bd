#pragma once

#include "kernels/frame/ingest.hpp"
#include "kernels/repair/alignment.hpp"

// The last steps of the repairs, and how they reach the output.
namespace avdenoise {

/// Where the gain of a `Light` leaves a plane as it is, and whether its offset applies there.
struct Pivot {
  float level = 0;
  bool is_luma = false;
};

/// Copies a plane in another light. An item is a pixel.
struct RelightJob {
  Plane<const Sample> source;
  Light light;
  Pivot pivot;
  Plane<Sample> target;
  Subsampling scale;
  RowGains rows;  ///< They multiply the light's gain.

  [[nodiscard]] AVD_SHARED Extent items() const { return target; }
  AVD_SHARED void work(int x, int y) const {
    const float row_gain = rows.at((static_cast<float>(y) + 0.5F) * static_cast<float>(1 << scale.shift_y));
    const float middle = pivot.level * kSamplesPerLevel;
    const float offset = light.offset_levels() * (pivot.is_luma ? kSamplesPerLevel : 0);
    target.row(y)[x] = to_sample((source.row(y)[x] - middle) * (light.gain(target, x, y) * row_gain) + middle + offset);
  }
};

AVD_SHARED void add_atomically(std::uint32_t& count, std::uint32_t more) {
#ifdef __CUDA_ARCH__
  atomicAdd(&count, more);
#else
  __atomic_fetch_add(&count, more, __ATOMIC_RELAXED);
#endif
}

/// Counts the pixels that differ by a level or more, and maps them if `marks` has data. An item is a run of pixels.
struct AuditJob {
  Plane<const Sample> before;
  Plane<const Sample> after;
  Plane<std::uint8_t> marks;  ///< A bit for each pixel of a run.
  std::uint32_t* count = nullptr;

  [[nodiscard]] AVD_SHARED Extent items() const { return runs_of(before); }
  AVD_SHARED void work(int run, int y) const {
    std::uint32_t bits = 0;
    std::uint32_t changed = 0;
    AVD_VECTOR_LOOP
    for (int i = 0; i < kRun; ++i) {
      const int x = run * kRun + i;
      const bool differs = (magnitude(before.row(y)[x] - after.row(y)[x]) >= kSamplesPerLevel) & (x < before.width);
      bits |= static_cast<std::uint32_t>(differs) << i;
      changed += differs;
    }
    if (marks.data != nullptr) marks.row(y)[run] = static_cast<std::uint8_t>(bits);
    if (changed != 0) add_atomically(*count, changed);
  }
};

/// Gives a repeat the repairs of the frame before it. An item is a pixel.
struct CarryJob {
  Plane<const Sample> source;
  Plane<const Sample> previous_source;
  Plane<const Sample> previous_target;
  Plane<Sample> target;

  [[nodiscard]] AVD_SHARED Extent items() const { return target; }
  AVD_SHARED void work(int x, int y) const {
    const int carried = source.row(y)[x] - previous_source.row(y)[x] + previous_target.row(y)[x];
    target.row(y)[x] = static_cast<Sample>(clamped(carried, 0, 65535));
  }
};

/// Adds up all that a plane of integers is corrected by, in levels. It ingests the input again, which saves keeping
/// its samples until the output is due. An item is a pixel.
struct TotalJob {
  SampleType type = SampleType::uint8;
  IngestJob::Target input;
  Plane<const Sample> repaired;
  Plane<const float> correction;    ///< What the filter adds. It has no data for a plane that is bypassed.
  Plane<const std::uint8_t> marks;  ///< As `AuditJob` made them, or without data.
  Subsampling scale;
  std::array<float, 2> mark_levels{};  ///< For a dark pixel, and for a bright one.
  Plane<float> total;

  [[nodiscard]] AVD_SHARED Extent items() const { return total; }
  AVD_SHARED void work(int x, int y) const {
    const float before = type == SampleType::uint8 ? ingest_sample<std::uint8_t>(input, x, y)
                                                   : ingest_sample<std::uint16_t>(input, x, y);
    float level = repaired.row(y)[x] * kLevelsPerSample;
    if (correction.data != nullptr) level += correction.row(y)[x];
    if (is_marked(x << scale.shift_x, y << scale.shift_y)) level = level < 128 ? mark_levels[0] : mark_levels[1];
    total.row(y)[x] = level - before * kLevelsPerSample;
  }

 private:
  [[nodiscard]] AVD_SHARED bool is_marked(int x, int y) const {
    if (marks.data == nullptr || x / kRun >= marks.width || y >= marks.height) return false;
    return (marks.row(y)[x / kRun] >> x % kRun & ((1 << (1 << scale.shift_x)) - 1)) != 0;
  }
};

}  // namespace avdenoise
