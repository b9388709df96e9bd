#pragma once

#include "kernels/common/bases.hpp"
#include "kernels/common/motion.hpp"
#include "kernels/common/noise_model.hpp"

namespace avdenoise {

/// Energies of the DCT coefficients of sampled blocks, scaled so that independent noise gives its variance.
struct NoiseSamples {
  /// [frequency][block]. The padding keeps a block's column from falling into one set of a cache.
  using Table = std::array<std::array<float, kNoiseBlocks + 32>, kPatchArea>;
  Table near;    ///< Of differences between adjacent frames.
  Table far;     ///< Of differences over two frames.
  Table signal;  ///< Of the frames' sum, which is independent of both: choosing blocks by it does not bias them.
  /// The signed coefficient of the block's mean in the differences from the center frame to each other one.
  std::array<CellValues, 2> mean_changes;
  std::array<bool, kNoiseBlocks> is_held;    ///< Whether it has picture, and recurs exactly in an adjacent frame.
  NoiseGrid grid;                            ///< Each of its cells has one block.
  std::array<int, kNoiseBlocks> brightness;  ///< 0 to 255, or else one of these:
  static constexpr int kSaysNothing = -1;    ///< Such as a block that leaves the picture.
  static constexpr int kUnchanged = -2;      ///< Picture that recurs exactly.
  static constexpr int kBlank = -3;          ///< A bar or a clipped area.
  static constexpr int kSparse = -4;         ///< Picture that changes in a few places only.

  [[nodiscard]] AVD_SHARED bool is_usable(int block) const { return brightness[block] >= 0; }
};

/// Samples blocks of one frame and their matches in up to two others.
struct NoiseSampleJob {
  struct Target {
    Extent extent;
    Subsampling scale;
    const Sample* center = nullptr;
    std::array<const Sample*, 2> others{};
  };

  std::array<Target, kColorPlanes> targets;
  int plane_count = 0;
  int other_count = 0;                ///< With two, the center frame lies between them. With none, `near` is `signal`.
  std::array<MotionField, 2> fields;  ///< From the center frame to each other one.
  ProxyPlane luma;
  std::uint32_t seed = 0;
  const Bases* bases = nullptr;
  NoiseSamples* samples = nullptr;  ///< One for each plane.
};

namespace noise_sample {

using Block = std::array<float, kPatchArea>;

struct Point {
  int x;
  int y;
};

/// A block whose middle lies at random in one cell of the grid. Like the filters' patches, it ignores a codec's grid.
AVD_SHARED Point choose_block(const Extent& extent, const NoiseGrid& grid, std::uint32_t seed, int cell) {
  std::uint32_t hash = (seed * kNoiseBlocks + cell) * 0x9E3779B1U;
  hash = (hash ^ hash >> 15) * 0x85EBCA6BU;
  hash ^= hash >> 13;
  const auto within = [](int index, int count, int size, std::uint32_t random) {
    const int first = index * size / count;
    const int middle = first + static_cast<int>(random) % ((index + 1) * size / count - first);
    return clamped(middle - kPatchSide / 2, 0, size - kPatchSide);
  };
  return {within(cell % grid.columns, grid.columns, extent.width, hash >> 16),
          within(cell / grid.columns, grid.rows, extent.height, hash & 0xFFFF)};
}

/// Where a block moves to. A block's own vector was fitted to its noise, so this is the median of three vectors whose
/// matching windows lie just clear of it.
AVD_SHARED Point moved(const MotionField& field, Subsampling scale, Point at) {
  const int x = at.x + kPatchSide / 2;
  const int y = at.y + kPatchSide / 2;
  const int across = 2 * kCellSide >> scale.shift_x;
  const int down = 2 * kCellSide >> scale.shift_y;
  const Match a = match_at(field, scale, x - across, y);
  const Match b = match_at(field, scale, x + across, y);
  const Match c = match_at(field, scale, x, y < down ? y + down : y - down);
  const auto median = [](int p, int q, int r) { return greater(lesser(p, q), lesser(greater(p, q), r)); };
  return {at.x + median(a.dx, b.dx, c.dx), at.y + median(a.dy, b.dy, c.dy)};
}

AVD_SHARED void load(const Sample* samples, const Extent& extent, Point at, Block& block) {
  AVD_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    const Sample* row = samples + ((at.y + y) * extent.stride + at.x);
    AVD_UNROLL
    for (int x = 0; x < kPatchSide; ++x) block[y * kPatchSide + x] = row[x] * (1.F / kSamplesPerLevel);
  }
}

enum class Change { none, sparse, noise };

/// Replaces `first` by its difference from `second`, and says what that looks like. Noise touches nearly every sample
/// that is not clipped, where clean picture that moves is large in a few places only.
AVD_SHARED Change subtract(Block& first, const Block& second) {
  float low = first[0];
  float high = first[0];
  AVD_UNROLL
  for (int i = 0; i < kPatchArea; ++i) {
    low = lesser(low, lesser(first[i], second[i]));
    high = greater(high, greater(first[i], second[i]));
  }
  int unchanged = 0;
  int at_low = 0;
  int at_high = 0;
  float energy = 0;
  AVD_UNROLL
  for (int i = 0; i < kPatchArea; ++i) {
    const bool is_same = first[i] == second[i];
    unchanged += is_same;
    at_low += is_same && first[i] == low;
    at_high += is_same && first[i] == high;
    first[i] -= second[i];
    energy += square(first[i]);
  }
  if (energy == 0) return Change::none;
  // Clipping half of the noise leaves a quarter of the samples unchanged, all at one end of the block's range.
  if (unchanged - greater(at_low, at_high) / 2 <= kPatchArea / 4) return Change::noise;
  // Rounded noise of variance v leaves 0.4 / sqrt(v) of the samples unchanged. This allows about twice that.
  return square(unchanged) * energy < 0.64F * kPatchArea * square(kPatchArea) ? Change::noise : Change::sparse;
}

AVD_SHARED bool has_picture(const Block& block) {
  constexpr float kFlatRange = 4.1F;  // What a codec may leave in a bar. No range of 8-bit samples ties with it.
  float low = block[0];
  float high = block[0];
  AVD_UNROLL
  for (const float value : block) {
    low = lesser(low, value);
    high = greater(high, value);
  }
  return high - low > kFlatRange;
}

/// Takes out of a difference what a shift of under a pixel explains. It leaves flat blocks almost alone.
AVD_SHARED void cancel_shift(const Block& mean, Block& difference) {
  const auto gradient = [&](int i, int position, int step) {
    if (position == 0) return mean[i + step] - mean[i];
    return position == kPatchSide - 1 ? mean[i] - mean[i - step] : (mean[i + step] - mean[i - step]) / 2;
  };
  float offset = 0;
  AVD_UNROLL
  for (const float value : difference) offset += value / kPatchArea;
  float xx = 0, xy = 0, yy = 0, xd = 0, yd = 0, dd = 0;
  AVD_UNROLL
  for (int i = 0; i < kPatchArea; ++i) {
    const float x = gradient(i, i % kPatchSide, 1);
    const float y = gradient(i, i / kPatchSide, kPatchSide);
    const float d = difference[i] - offset;
    xx += x * x;
    xy += x * y;
    yy += y * y;
    xd += x * d;
    yd += y * d;
    dd += d * d;
  }
  const float ridge = 0.5F * dd;
  const float inverse = safe_reciprocal((xx + ridge) * (yy + ridge) - xy * xy);
  const float shift_x = clamped(((yy + ridge) * xd - xy * yd) * inverse, -1.F, 1.F);
  const float shift_y = clamped(((xx + ridge) * yd - xy * xd) * inverse, -1.F, 1.F);
  AVD_UNROLL
  for (int i = 0; i < kPatchArea; ++i) {
    difference[i] -= shift_x * gradient(i, i % kPatchSide, 1) + shift_y * gradient(i, i / kPatchSide, kPatchSide);
  }
}

/// Calls `take(frequency, coefficient)` for the block's DCT.
template <class Take>
AVD_SHARED void transform(const Bases& bases, const Block& block, Take take) {
  const Bases::Matrix& by_position = bases.by_position[kWholePixelPhase];
  AVD_NO_UNROLL
  for (int v = 0; v < kPatchSide; ++v) {
    std::array<float, kPatchSide> line{};
    std::array<float, kPatchSide> coefficients{};
    AVD_UNROLL
    for (int y = 0; y < kPatchSide; ++y) {
      AVD_UNROLL
      for (int x = 0; x < kPatchSide; ++x) line[x] += by_position[y][v] * block[y * kPatchSide + x];
    }
    AVD_UNROLL
    for (int x = 0; x < kPatchSide; ++x) {
      AVD_UNROLL
      for (int u = 0; u < kPatchSide; ++u) coefficients[u] += line[x] * by_position[x][u];
    }
    AVD_UNROLL
    for (int u = 0; u < kPatchSide; ++u) take(v * kPatchSide + u, coefficients[u]);
  }
}

AVD_SHARED int brightness_of(const ProxyPlane& luma, Subsampling scale, Point at) {
  int sum = 0;
  for (int y = at.y; y < at.y + kPatchSide; ++y) {
    AVD_UNROLL
    for (int x = 0; x < kPatchSide; ++x) sum += luma.row(y << scale.shift_y)[(at.x + x) << scale.shift_x];
  }
  return (sum + kPatchArea / 2) / kPatchArea;
}

}  // namespace noise_sample

/// Fills one block's column of the tables.
AVD_SHARED void sample_noise(const NoiseSampleJob& job, int plane, int block) {
  using namespace noise_sample;
  const NoiseSampleJob::Target& target = job.targets[plane];
  NoiseSamples& samples = job.samples[plane];
  samples.brightness[block] = NoiseSamples::kSaysNothing;
  samples.is_held[block] = false;
  samples.mean_changes[0][block] = samples.mean_changes[1][block] = 0;
  const NoiseGrid grid = noise_grid(target.extent);
  if (block == 0) samples.grid = grid;
  if (block >= grid.count()) return;

  const Point center = choose_block(target.extent, grid, job.seed, block);
  std::array<Point, 2> others{center, center};
  AVD_UNROLL
  for (int i = 0; i < 2; ++i) {
    if (i < job.other_count) others[i] = moved(job.fields[i], target.scale, center);
    const Point inside{clamped(others[i].x, 0, target.extent.width - kPatchSide),
                       clamped(others[i].y, 0, target.extent.height - kPatchSide)};
    // A tiny plane could lose all its blocks this way, and makes do with the nearest patch.
    const bool is_tiny = lesser(target.extent.width, target.extent.height) < 4 * kPatchSide;
    if (!is_tiny && (inside.x != others[i].x || inside.y != others[i].y)) return;
    others[i] = inside;
  }

  // Frame 0 is the center.
  const auto load_frame = [&](int frame, Block& values) {
    load(frame == 0 ? target.center : target.others[frame - 1], target.extent,
         frame == 0 ? center : (frame == 1 ? others[0] : others[1]), values);
  };
  const int frames = job.other_count + 1;
  Block mean{};
  Block values;
  AVD_NO_UNROLL
  for (int frame = 0; frame < frames; ++frame) {
    load_frame(frame, values);
    AVD_UNROLL
    for (int i = 0; i < kPatchArea; ++i) mean[i] += values[i] / static_cast<float>(frames);
  }
  transform(*job.bases, mean, [&](int frequency, float coefficient) {
    samples.signal[frequency][block] = square(coefficient) * static_cast<float>(frames);
    samples.near[frequency][block] = samples.far[frequency][block] = frames == 1 ? square(coefficient) : 0;
  });

  if (frames == 1) {
    AVD_UNROLL
    for (int i = 0; i < kPatchArea; ++i) values[i] = mean[(i + kPatchSide + 1) % kPatchArea];
    if (subtract(values, mean) != Change::noise) return;
  }
  // The pairs are 0 and 1, then 0 and 2, then 1 and 2. A codec may hold the noise over one of them.
  const int pairs = frames * (frames - 1) / 2;
  const bool is_picture = has_picture(mean);
  int noisy_pairs = 0;
  int same_pairs = 0;
  float noisy_energy = 0;
  float sparse_energy = 0;
  AVD_NO_UNROLL
  for (int pair = 0; pair < pairs; ++pair) {
    Block second;
    load_frame(pair / 2, values);
    load_frame(pair == 0 ? 1 : 2, second);
    const Change change = subtract(values, second);
    noisy_pairs += change == Change::noise;
    same_pairs += change == Change::none;
    cancel_shift(mean, values);
    transform(*job.bases, values, [&](int frequency, float coefficient) {
      const float energy = square(coefficient) / 2;
      if (pair < 2) samples.near[frequency][block] += energy / static_cast<float>(job.other_count);
      if (pair < 2 && frequency == 0) samples.mean_changes[pair][block] = coefficient;
      samples.far[frequency][block] = energy;
      noisy_energy += change == Change::noise ? energy : 0;
      sparse_energy += change == Change::noise ? 0 : energy;
    });
  }
  samples.is_held[block] = is_picture && same_pairs > 0;
  // A held pair changes far less than the other two. Snow changes as much where it is thin as where it is dense.
  if (2 * noisy_pairs < pairs || 6 * sparse_energy > noisy_energy) {
    if (same_pairs == pairs) {
      samples.brightness[block] = is_picture ? NoiseSamples::kUnchanged : NoiseSamples::kBlank;
    } else if (is_picture) {
      samples.brightness[block] = NoiseSamples::kSparse;
    }
    return;
  }
  samples.brightness[block] = brightness_of(job.luma, target.scale, center);
}

}  // namespace avdenoise
