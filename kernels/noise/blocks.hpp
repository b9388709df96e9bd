#pragma once

#include "kernels/device/lane_group.hpp"
#include "kernels/frame/bases.hpp"
#include "kernels/motion/motion.hpp"
#include "kernels/noise/model.hpp"

// Where the blocks lie from which a frame's error is estimated, and the arithmetic on one block.
namespace avdenoise::noise_block {

using Block = std::array<float, kPatchArea>;
/// The threads that work on one block. On a GPU each takes a column, and the blocks lie in shared memory.
using Samplers = LaneGroup<kPatchSide>;

struct Point {
  int x;
  int y;
};

/// A block whose middle lies at random in one cell of the grid. Like the filters' patches, it ignores a codec's grid.
AVD_SHARED Point choose(const Extent& extent, const NoiseGrid& grid, std::uint32_t seed, int cell) {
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

/// The nearest block of a codec's usual grid.
AVD_SHARED Point on_codec_grid(const Extent& extent, Point at) {
  const auto nearest = [](int position, int size) {
    return lesser(position + kPatchSide / 2, size - kPatchSide) / kPatchSide * kPatchSide;
  };
  return {nearest(at.x, extent.width), nearest(at.y, extent.height)};
}

/// A block's match in another frame.
struct Move {
  Point to;
  int spread = 0;           ///< In pixels, of the vectors that it was chosen from.
  bool is_outside = false;  ///< The match left the picture, and `to` is the nearest block inside.
};

/// Finds a block's match. Its own vector was fitted to its noise, so this takes the median of three vectors whose
/// matching windows lie just clear of it.
AVD_SHARED Move follow(const MotionField& field, const Extent& extent, Subsampling scale, Point at) {
  const int x = at.x + kPatchSide / 2;
  const int y = at.y + kPatchSide / 2;
  const int across = 2 * kCellSide >> scale.shift_x;
  const int down = 2 * kCellSide >> scale.shift_y;
  const Match a = match_at(field, scale, x - across, y);
  const Match b = match_at(field, scale, x + across, y);
  const Match c = match_at(field, scale, x, y < down ? y + down : y - down);
  const auto median = [](int p, int q, int r) { return greater(lesser(p, q), lesser(greater(p, q), r)); };
  const auto range = [](int p, int q, int r) { return greater(greater(p, q), r) - lesser(lesser(p, q), r); };
  const Point to{at.x + median(a.dx, b.dx, c.dx), at.y + median(a.dy, b.dy, c.dy)};
  const Point inside{clamped(to.x, 0, extent.width - kPatchSide), clamped(to.y, 0, extent.height - kPatchSide)};
  return {inside, range(a.dx, b.dx, c.dx) + range(a.dy, b.dy, c.dy), inside.x != to.x || inside.y != to.y};
}

/// Calls `visit(i)` for the thread's own share of the numbers below `kCount`.
template <int kCount = kPatchArea, class Visit>
AVD_SHARED void for_own(Visit visit) {
  AVD_UNROLL
  for (int first = 0; first < kCount; first += Samplers::kSize) visit(first + Samplers::rank());
}

/// Replaces each value by `change(i)`, which may read no other value of the same block.
template <class Change>
AVD_SHARED void update(Block& block, Change change) {
  Samplers::sync();
  for_own([&](int i) { block[i] = change(i); });
  Samplers::sync();
}

/// Fills a block in levels above the sample `origin`, which keeps faint detail on a bright ground clear of rounding.
AVD_SHARED void load(Block& block, const Sample* samples, const Extent& extent, Point at, int origin) {
  Samplers::sync();
  AVD_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    const Sample* row = samples + (static_cast<std::ptrdiff_t>(at.y + y) * extent.stride + at.x);
    for_own<kPatchSide>(
        [&](int x) { block[y * kPatchSide + x] = static_cast<float>(row[x] - origin) * (1.F / kSamplesPerLevel); });
  }
  Samplers::sync();
}

/// The mean of `term(i)` over the block. A partial sum for each vector lane lets it vectorise in a fixed order.
template <class Group = Samplers, class Term>
AVD_SHARED float mean(Term term) {
  std::array<float, kSumLanes> sums{};
  AVD_UNROLL
  for (int i = 0; i < kPatchArea; i += kSumLanes * Group::kSize) {
    AVD_VECTOR_LOOP
    for (int lane = 0; lane < kSumLanes; ++lane) sums[lane] += static_cast<float>(term(i + lane + Group::rank()));
  }
  float sum = 0;
  for (const float part : sums) sum += part;
  return Group::sum(sum) / kPatchArea;
}

/// Takes out of a difference what a shift of `picture` by under a pixel explains. It leaves flat blocks almost alone.
AVD_SHARED void cancel_shift(const Block& picture, Block& difference) {
  const auto gradient = [&](int i, int position, int step) {
    const int before = position == 0 ? 0 : step;
    const int after = position == kPatchSide - 1 ? 0 : step;
    return (picture[i + after] - picture[i - before]) * (before == after ? 0.5F : 1.F);
  };
  const float offset = mean([&](int i) { return difference[i]; });
  float xx = 0, xy = 0, yy = 0, xd = 0, yd = 0, dd = 0;
  for_own([&](int i) {
    const float x = gradient(i, i % kPatchSide, 1);
    const float y = gradient(i, i / kPatchSide, kPatchSide);
    const float d = difference[i] - offset;
    xx += x * x;
    xy += x * y;
    yy += y * y;
    xd += x * d;
    yd += y * d;
    dd += d * d;
  });
  const auto add_up = [](auto&... sums) { ((sums = Samplers::sum(sums)), ...); };
  add_up(xx, xy, yy, xd, yd, dd);
  if (dd == 0) dd = 1;  // There is nothing to explain, and the shift comes out as 0.
  // The normal equations are solved in units of the difference's own energy.
  xx = xx / dd + noise_tuning::kShiftRidge;
  yy = yy / dd + noise_tuning::kShiftRidge;
  xy /= dd;
  const float inverse = safe_reciprocal(xx * yy - xy * xy) / dd;
  const float shift_x = clamped((yy * xd - xy * yd) * inverse, -1.F, 1.F);
  const float shift_y = clamped((xx * yd - xy * xd) * inverse, -1.F, 1.F);
  update(difference, [&](int i) {
    return difference[i] - shift_x * gradient(i, i % kPatchSide, 1) - shift_y * gradient(i, i / kPatchSide, kPatchSide);
  });
}

/// Fills another block with the squares of this one's DCT coefficients, row by row, times `gain`. That of its mean is
/// left at 0.
AVD_SHARED void find_energies(Block& energies, const Bases& bases, const Block& block, float gain = 1) {
  const Bases::Matrix& by_position = bases.by_position[kWholePixelPhase];
  Samplers::sync();
  for_own<kPatchSide>([&](int v) {
    std::array<float, kPatchSide> line{};
    std::array<float, kPatchSide> coefficients{};
    AVD_UNROLL
    for (int y = 0; y < kPatchSide; ++y) {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kPatchSide; ++x) line[x] += by_position[y][v] * (block[y * kPatchSide + x] - block[0]);
    }
    AVD_UNROLL
    for (int x = 0; x < kPatchSide; ++x) {
      AVD_VECTOR_LOOP
      for (int u = 0; u < kPatchSide; ++u) coefficients[u] += line[x] * by_position[x][u];
    }
    AVD_VECTOR_LOOP
    for (int u = 0; u < kPatchSide; ++u) energies[v * kPatchSide + u] = square(coefficients[u]) * gain;
    if (v == 0) energies[0] = 0;
  });
  Samplers::sync();
}

inline constexpr int kBands = 7;

/// The bands are the lowest frequencies, the rest of the first row, the rest of the first column, and four diagonal
/// bands of all others.
AVD_SHARED constexpr int band_of(int u, int v) {
  return u + v <= 2 ? 0 : v == 0 ? 1 : u == 0 ? 2 : 3 + (u + v > 5) + (u + v > 7) + (u + v > 10);
}

/// The energy of the block's mean must be 0, and is not counted.
AVD_SHARED std::array<float, kBands> band_means(const Block& energies) {
  constexpr auto kCounts = [] {
    std::array<float, kBands> counts{};
    for (int i = 1; i < kPatchArea; ++i) ++counts[band_of(i % kPatchSide, i / kPatchSide)];
    return counts;
  }();
  std::array<float, kBands> sums{};
  AVD_LANES_LOOP
  for (int first = 0; first < kPatchArea; first += Samplers::kSize) {
    const int own_band = band_of(first % kPatchSide + Samplers::rank(), first / kPatchSide);
    AVD_LANES_LOOP
    for (int band = 0; band < kBands; ++band) {
      if (band == own_band) sums[band] += energies[first + Samplers::rank()];
    }
  }
  AVD_UNROLL
  for (int band = 0; band < kBands; ++band) sums[band] = Samplers::sum(sums[band]) / kCounts[band];
  return sums;
}

/// The mean absolute step across the edges of a block on a codec's grid, across its middle, and elsewhere within it.
AVD_SHARED std::array<float, 3> steps_on_grid(const Sample* samples, const Extent& extent, Point at) {
  std::array<int, kPatchSide> sums{};
  for_own<kPatchSide>([&](int i) {
    const auto sample = [&](int x, int y) {
      return static_cast<int>(samples[static_cast<std::ptrdiff_t>(magnitude(y)) * extent.stride + magnitude(x)]);
    };
    AVD_UNROLL
    for (int phase = 0; phase < kPatchSide; ++phase) {
      sums[phase] += magnitude(sample(at.x + phase, at.y + i) - sample(at.x + phase - 1, at.y + i)) +
                     magnitude(sample(at.x + i, at.y + phase) - sample(at.x + i, at.y + phase - 1));
    }
  });
  const auto step = [](int sum, int phases) {
    return static_cast<float>(Samplers::sum(sum)) *
           (1.F / static_cast<float>(2 * kPatchSide * kSamplesPerLevel * phases));
  };
  return {step(sums[0], 1), step(sums[4], 1), step(sums[1] + sums[2] + sums[3] + sums[5] + sums[6] + sums[7], 6)};
}

AVD_SHARED int brightness_of(const ProxyPlane& luma, Subsampling scale, Point at) {
  int sum = 0;
  AVD_UNROLL
  for (int y = 0; y < kPatchSide; ++y) {
    for_own<kPatchSide>([&](int x) { sum += luma.row((at.y + y) << scale.shift_y)[(at.x + x) << scale.shift_x]; });
  }
  return (Samplers::sum(sum) + kPatchArea / 2) / kPatchArea;
}

}  // namespace avdenoise::noise_block
