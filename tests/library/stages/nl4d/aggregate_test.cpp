#include "kernels/nl4d/aggregate.hpp"

#include "src/library/stages/nl4d/layout.hpp"
#include "tests/support/devices.hpp"

namespace avdenoise::test {
namespace {

constexpr std::array kWindow{1, 3, 4, 4, 4, 4, 3, 1};

class Normalize : public StageTest {
 protected:
  NormalizeJob::Target target_for(const Extent& extent) {
    return {{plane<std::uint32_t>(extent).data, buffer<std::uint16_t>(Accumulator::weight_count(extent))},
            plane<float>(extent)};
  }

  /// Adds `count` equal patches as the filter would, wrapping included.
  static void add_patches(const NormalizeJob::Target& target, int left, int top, std::uint32_t count, int weight,
                          int scaled_correction) {
    const int stride = target.correction.stride;
    target.accumulator.weights[top * stride + left] += count * weight;
    *target.accumulator.total(target.correction, left / 8, top / 8) += count * weight;
    for_each_pixel({8, 8}, [&](int x, int y) {
      target.accumulator.sums[place_of_sum(GetParam(), target.correction, left + x, top + y)] +=
          count * weight * kWindow[x] * kWindow[y] * scaled_correction;
    });
  }
};

TEST_P(Normalize, GivesTheWeightedMeanAndClearsTheSums) {
  NormalizeJob job{.target_count = 2, .scale = 16};
  std::array<std::vector<double>, 2> sums;
  std::array<std::vector<double>, 2> weights;
  for (int i = 0; i < 2; ++i) {
    const Extent extent = i == 0 ? aligned_extent(531, 37) : aligned_extent(10, 11);
    job.targets[i] = target_for(extent);
    sums[i] = weights[i] = std::vector<double>(extent.width * extent.height);
    for (int patch = 0; patch < extent.width * extent.height / 16; ++patch) {
      const int left = random(0, extent.width - 8);
      const int top = random(0, extent.height - 8);
      const int weight = random(1, kMaxWeight);
      const int correction = random(-kMaxCorrection * 16, kMaxCorrection * 16);
      add_patches(job.targets[i], left, top, 1, weight, correction);
      for_each_pixel({8, 8}, [&](int x, int y) {
        weights[i][(top + y) * extent.width + left + x] += weight * kWindow[x] * kWindow[y];
        sums[i][(top + y) * extent.width + left + x] += weight * kWindow[x] * kWindow[y] * correction / 16.0;
      });
    }
  }
  run(job);
  for (int i = 0; i < 2; ++i) {
    const Plane<float>& result = job.targets[i].correction;
    for_each_pixel(result, [&](int x, int y) {
      const double weight = weights[i][y * result.width + x];
      ASSERT_NEAR(result.row(y)[x], weight > 0 ? sums[i][y * result.width + x] / weight : 0, 1e-4);
      ASSERT_EQ(job.targets[i].accumulator.sums[place_of_sum(GetParam(), result, x, y)], 0U);
    });
  }
}

TEST_P(Normalize, PiledUpPatchesGiveTheirMeanOrNothingButNeverAWildValue) {
  const int scale = accumulator_scale(4, 4);
  const auto nominal = static_cast<std::uint32_t>(nominal_patch_count(4, 4));
  for (std::uint32_t count = nominal; count < (1U << 26); count = count * 3 / 2) {
    const NormalizeJob job{.targets = {target_for(aligned_extent(12, 12))}, .target_count = 1, .scale = scale};
    add_patches(job.targets[0], 2, 2, count, kMaxWeight, -kMaxCorrection * scale);
    run(job);
    for_each_pixel({8, 8}, [&](int x, int y) {
      const float correction = job.targets[0].correction.row(2 + y)[2 + x];
      ASSERT_TRUE(std::abs(correction + kMaxCorrection) < 1e-3 || (correction == 0 && count > 2 * nominal))
          << count << ": " << correction;
    });
  }
}

TEST_P(Normalize, OnlyAWeightThatWrapsCostsTheCellsThatItsPatchesReach) {
  constexpr int kMostPatches = 0xFFFF / kMaxWeight;
  for (const int pile : {kMostPatches - 1, kMostPatches}) {
    const NormalizeJob job{.targets = {target_for(aligned_extent(40, 37))}, .target_count = 1, .scale = 1};
    const NormalizeJob::Target& target = job.targets[0];
    for_each_pixel({33, 30}, [&](int x, int y) { add_patches(target, x, y, 1, kMaxWeight, 3); });
    add_patches(target, 14, 9, pile, kMaxWeight, 3);
    run(job);
    for_each_pixel(target.correction, [&](int x, int y) {
      const bool is_lost = pile == kMostPatches && x >= 8 && x < 24 && y >= 8 && y < 24;
      ASSERT_NEAR(target.correction.row(y)[x], is_lost ? 0 : 3, 1e-4) << pile << " at " << x << ", " << y;
    });
  }
}

AVD_ON_EACH_DEVICE(Normalize);

TEST(AccumulatorScale, IsTheLargestPowerOfTwoWithHalfTheRangeToSpare) {
  for (const Preset preset : {Preset::veryfast, Preset::medium, Preset::slow}) {
    for (int radius = 0; radius <= kMaxTemporalRadius; ++radius) {
      const int step = reference_step(preset, 1);
      const int scale = accumulator_scale(step, radius);
      const double worst = 1.0 * nominal_patch_count(step, radius) * kMaxWeight * kMaxWindow * kMaxCorrection * scale;
      EXPECT_EQ(scale & (scale - 1), 0);
      EXPECT_LT(worst, std::ldexp(1, 30));
      EXPECT_GE(worst, std::ldexp(1, 29));
      EXPECT_GE(scale * kMaxWindow, 128) << "a sum would round more coarsely than a 16-bit sample";
      // All the members of every group within the bound on displacement, from every frame in reach, in one cell.
      const double piled =
          square((2.0 * kMaxDisplacement + kPatchSide) / step + 2) * (2 * radius + 1) * kGroupSize * kMaxWeight;
      EXPECT_LT(piled, std::ldexp(1, 32)) << "a total could wrap";
    }
  }
}

TEST(ReferenceGrid, CoversEveryPixelAndNoMoreOftenThanTheNominalCount) {
  for (int step = 3; step <= 8; ++step) {
    for (int width = kMinPlaneSide; width < 50; ++width) {
      for (int phase = 0; phase < 8; ++phase) {
        const ReferenceGrid grid = reference_grid({width, width}, step, phase);
        ASSERT_LE(grid.columns, width / std::min(step, 4) + 1) << "the groups would not fit their buffer";
        std::vector<int> cover(width);
        for (int column = 0; column < grid.columns; ++column) {
          for (int x = 0; x < 8; ++x) ++cover[std::clamp(column * step - grid.shift_x, 0, width - 8) + x];
        }
        ASSERT_GE(*std::min_element(cover.begin(), cover.end()), 1);
        ASSERT_LE(square(*std::max_element(cover.begin(), cover.end())) * kGroupSize, nominal_patch_count(step, 0));
      }
    }
  }
}

}  // namespace
}  // namespace avdenoise::test
