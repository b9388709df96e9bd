#include "src/media/grain/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace avdenoise::grain {
namespace {

constexpr int kUnitsInALevel = 1 << (kTileDepth - 8);
constexpr double kLevelsSquared = 1.0 / (kUnitsInALevel * kUnitsInALevel);

/// A strength that rests on fewer tiles is left to its neighbours.
constexpr double kFewestTiles = 4;

/// Black in limited range, and a knot of every plane.
constexpr int kBrightestBar = 16;

/// A tile's plane amid zeros, so that a product at any offset is one loop, which compilers vectorise.
class Patch {
 public:
  /// `sample(x, y)` must be within the tiles' range, or its negative.
  template <class Sample>
  Patch(int width, int height, const Sample& sample) : width_(width), height_(height), stride_(width + 2 * kLag) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) samples_[kMargin + y * stride_ + x] = static_cast<std::int16_t>(sample(x, y));
    }
  }

  [[nodiscard]] int at(int x, int y) const { return samples_[kMargin + y * stride_ + x]; }

  [[nodiscard]] Patch less(const Patch& other) const {
    return {width_, height_, [&](int x, int y) { return at(x, y) - other.at(x, y); }};
  }
  [[nodiscard]] Patch less(int value) const {
    return {width_, height_, [&](int x, int y) { return at(x, y) - value; }};
  }

  /// The mean product with the sample of `other` at `offset`, in 8-bit levels squared.
  [[nodiscard]] double covariance(const Patch& other, Offset offset = {}) const {
    const int pairs = std::max(width_ - std::abs(offset.x), 0) * std::max(height_ - std::abs(offset.y), 0);
    if (pairs == 0) return 0;
    const std::int16_t* here = &samples_[kMargin];
    const std::int16_t* there = &other.samples_[kMargin + offset.y * stride_ + offset.x];
    std::int32_t sum = 0;
    for (int i = 0; i < height_ * stride_; ++i) sum += here[i] * there[i];
    return sum * kLevelsSquared / pairs;
  }

  /// The variance of all but the slow changes.
  [[nodiscard]] double detail() const {
    constexpr int kStep = 2;
    std::int64_t sum = 0;
    for (int y = kStep; y < height_; ++y) {
      std::int32_t row_sum = 0;
      for (int x = kStep; x < width_; ++x) {
        const auto across = static_cast<std::int16_t>(at(x, y) - at(x - kStep, y));
        const auto down = static_cast<std::int16_t>(at(x, y) - at(x, y - kStep));
        row_sum += across * across + down * down;
      }
      sum += row_sum;
    }
    return static_cast<double>(sum) * kLevelsSquared / (4 * width_ * height_);
  }

 private:
  static constexpr int kLongestStride = kTileSide + 2 * kLag;
  static constexpr int kMargin = (kLag + 1) * kLongestStride;

  int width_;
  int height_;
  int stride_;
  std::array<std::int16_t, kTileSide * kLongestStride + 2 * kMargin> samples_{};
};

Patch whole(const std::vector<std::int16_t>& samples, const Tiling& tiling, int plane) {
  const int width = tiling.width(plane);
  return {width, tiling.height(plane), [&](int x, int y) { return samples[y * width + x]; }};
}

Patch at_chroma_size(const std::vector<std::int16_t>& luma, const Tiling& tiling) {
  const Subsampling shift = tiling.subsampling(1);
  const int width = tiling.width(0);
  const int down = shift.y * width;
  return {tiling.width(1), tiling.height(1), [&](int x, int y) {
            const std::int16_t* first = &luma[(y << shift.y) * width + (x << shift.x)];
            return (first[0] + first[shift.x] + first[down] + first[down + shift.x] + 2) / 4;
          }};
}

int mean_of(const std::vector<std::int16_t>& samples) {
  return std::accumulate(samples.begin(), samples.end(), 0) / static_cast<int>(samples.size());
}

/// The value of a plane's outermost line on one side, if all of that line has it. Sides 0 and 1 are the top and the
/// bottom, and 2 and 3 the left and the right.
std::optional<int> flat_edge(const Tile& tile, const Tiling& tiling, int plane, int side) {
  const int width = tiling.width(plane);
  const int height = tiling.height(plane);
  if (tile[plane].empty()) return std::nullopt;
  const std::int16_t* first = &tile[plane][side == 1 ? (height - 1) * width : side == 3 ? width - 1 : 0];
  const auto [count, step] = side < 2 ? std::pair{width, 1} : std::pair{height, width};
  for (int i = 1; i < count; ++i) {
    if (first[i * step] != *first) return std::nullopt;
  }
  return *first;
}

double variance_at(const NoiseEstimate& noise, int brightness) {
  const int knot = brightness / 32;
  const double curve =
      std::lerp(noise.brightness_curve[knot], noise.brightness_curve[knot + 1], brightness % 32 / 32.0);
  return curve * noise.sigma_8bit * noise.sigma_8bit;
}

/// The share of a brightness that linear interpolation gives to one knot.
double share_of(std::span<const int> knots, std::size_t knot, int brightness) {
  if (brightness == knots[knot]) return 1;
  const int neighbor = knots[brightness < knots[knot] ? knot - 1 : knot + 1];
  return std::max(static_cast<double>(neighbor - brightness) / (neighbor - knots[knot]), 0.0);
}

/// Takes the grain from the knots up to a bar's brightness, and gives the next knot that of the darkest picture.
void spare_bars(std::vector<Strength>& strengths, std::span<const int> knots, int bar_brightness) {
  const auto bar = std::lower_bound(knots.begin(), knots.end(), bar_brightness);
  std::erase_if(strengths, [&](const Strength& each) { return each.brightness <= *bar; });
  if (!strengths.empty() && strengths[0].brightness > bar[1]) {
    strengths.insert(strengths.begin(), {bar[1], strengths[0].sigma_8bit});
  }
  strengths.insert(strengths.begin(), {*bar, 0});
}

}  // namespace

void Statistics::add(const std::vector<Tile>& before, const std::vector<Tile>& after,
                     const std::array<NoiseEstimate, 3>& noise) {
  const double stands_for = static_cast<double>(before.size()) / static_cast<double>(after.size());
  for (std::size_t i = 0; i < after.size(); ++i) add(before[i], after[i], noise, stands_for);
  for (const Tile& tile : before) look_for_bars(tile);
}

/// A bar may be thinner than a tile, so a single line shows it.
void Statistics::look_for_bars(const Tile& before) {
  if (std::min(tiling_.width(0), tiling_.height(0)) < kTileSide / 2) return;  // Noise leaves a short line flat too.
  for (int side = 0; side < 4; ++side) {
    const std::optional<int> luma = flat_edge(before, tiling_, 0, side);
    const int brightness = (luma.value_or(0) + kUnitsInALevel / 2) / kUnitsInALevel;
    if (!luma || brightness > kBrightestBar) continue;
    for (int plane = 0; plane < tiling_.planes(); ++plane) {
      int& brightest = sums_[plane].bar_brightness;
      if (flat_edge(before, tiling_, plane, side)) brightest = std::max(brightest, brightness);
    }
  }
}

void Statistics::add(const Tile& before, const Tile& after, const std::array<NoiseEstimate, 3>& noise,
                     double stands_for) {
  const int brightness = std::min((mean_of(after[0]) + kUnitsInALevel / 2) / kUnitsInALevel, 255);
  const Patch removed_luma = at_chroma_size(before[0], tiling_).less(at_chroma_size(after[0], tiling_));

  for (int plane = 0; plane < tiling_.planes() && !after[plane].empty(); ++plane) {
    const Patch noisy = whole(before[plane], tiling_, plane);
    const Patch output = whole(after[plane], tiling_, plane);
    const Patch input = noisy.less(mean_of(after[plane]));
    const Patch removed = noisy.less(output);

    // Picture detail blurs the measurement, so flat tiles count most. The floor keeps clean video from resting on a
    // few.
    const double variance = noise[plane].sigma_8bit * noise[plane].sigma_8bit;
    const double scale = variance + 0.25;
    const double weight = stands_for * scale / (scale + 2 * output.detail());

    const double removed_power = weight * removed.covariance(removed);

    Sums& sums = sums_[plane];
    Level& level = sums.levels[brightness];
    level.tiles += 1;
    level.untouched_tiles += removed_power == 0 ? 1 : 0;
    level.weight += weight;
    level.removed += removed_power;
    const double with_input = weight * removed.covariance(input);
    level.with_input += with_input;
    // What the denoiser took of a codec's error is no grain.
    const double codec = noise[plane].codec_sigma_8bit * noise[plane].codec_sigma_8bit;
    level.of_noise += codec > 0 ? with_input * variance / (variance + codec) : with_input;
    level.assumed += weight * variance_at(noise[plane], brightness);
    for (int i = 0; i < Autocorrelation::kCount; ++i) {
      sums.with_input[i] += weight * removed.covariance(input, Autocorrelation::offset(i));
    }
    if (plane == 0) continue;

    // Against the input's luma, the picture's own colours would pass for a tie between the planes' noise.
    sums.removed += removed_power;
    sums.removed_luma += weight * removed_luma.covariance(removed_luma);
    for (int tap = 0; tap <= kTaps; ++tap) {
      sums.with_removed_luma[tap] += weight * removed_luma.covariance(removed, offset_of(tap));
    }
  }
}

Description Statistics::describe() const {
  Description description{.subsampling = tiling_.subsampling(1)};
  for (int plane = 0; plane < tiling_.planes(); ++plane) {
    const auto knots = plane == 0 ? std::span<const int>(kLumaLevels) : std::span<const int>(kChromaLevels);
    description.planes[plane] = {shape_of(sums_[plane]), strengths_of(sums_[plane], knots)};
  }
  return description;
}

Shape Statistics::shape_of(const Sums& sums) {
  Shape shape;
  if (sums.with_input[0] <= 0) return shape;
  for (int i = 0; i < Autocorrelation::kCount; ++i) shape.own.values[i] = sums.with_input[i] / sums.with_input[0];
  if (const double scale = std::sqrt(sums.removed * sums.removed_luma); scale > 0) {
    for (int tap = 0; tap <= kTaps; ++tap) shape.with_luma[tap] = sums.with_removed_luma[tap] / scale;
  }
  return shape;
}

std::vector<Strength> Statistics::strengths_of(const Sums& sums, std::span<const int> knots) {
  std::vector<Level> pooled(knots.size());
  double most_tiles = 0;
  for (std::size_t knot = 0; knot < knots.size(); ++knot) {
    Level& pool = pooled[knot];
    for (int brightness = 0; const Level& level : sums.levels) {
      const double share = share_of(knots, knot, brightness++);
      for (const auto sum : {&Level::tiles, &Level::untouched_tiles, &Level::weight, &Level::removed,
                             &Level::with_input, &Level::of_noise, &Level::assumed}) {
        pool.*sum += share * level.*sum;
      }
    }
    most_tiles = std::max(most_tiles, pool.tiles);
  }

  std::vector<Strength> strengths;
  for (std::size_t knot = 0; knot < knots.size(); ++knot) {
    const Level& pool = pooled[knot];
    if (pool.tiles == 0 || pool.tiles < std::min(kFewestTiles, most_tiles / 4)) continue;
    // The variance that the picture lost includes some detail, so it is held to the noise that there was.
    const double lost = 2 * pool.with_input - pool.removed;
    const double power = std::min(lost, std::max(pool.of_noise, pool.assumed));
    // Tiles across the edge of a black bar would lend it some of the picture's grain.
    const bool is_clean = pool.untouched_tiles > 0.75 * pool.tiles;
    strengths.push_back({knots[knot], is_clean ? 0 : std::sqrt(std::max(power, 0.0) / pool.weight)});
  }
  if (sums.bar_brightness >= 0) spare_bars(strengths, knots, sums.bar_brightness);
  return strengths;
}

}  // namespace avdenoise::grain
