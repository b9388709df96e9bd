#include "kernels/nl4d/filter.hpp"

#include <limits>
#include <numbers>

#include "kernels/device/half.hpp"
#include "src/library/frame/bases.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

constexpr std::array kWindow{1, 3, 4, 4, 4, 4, 3, 1};
constexpr int kFrames = 9;

double haar_entry(int band, int member) {
  if (band == 0) return std::sqrt(1 / 8.0);
  const int level = top_bit(band);
  const int length = 8 >> level;
  if (member / length != band - (1 << level)) return 0;
  return (member % length < length / 2 ? 1 : -1) / std::sqrt(length);
}

/// The variance of a band, for members whose noise is correlated by `temporal_correlation` to the power of their
/// distance.
double plain_band_variance(int band, const Across<double>& variances, double temporal_correlation) {
  double mean = 0;
  double gain = 0;
  for_each_pixel({8, 8}, [&](int a, int b) {
    if (a == b) mean += square(haar_entry(band, a)) * variances[a];
    gain += haar_entry(band, a) * haar_entry(band, b) * std::pow(temporal_correlation, std::abs(a - b));
  });
  return mean * gain;
}

/// Sums in levels and weights for each frame, from the definition of the threshold filter.
struct PlainFilter {
  std::array<std::vector<double>, kFrames> sums;
  std::array<std::vector<double>, kFrames> weights;

  PlainFilter(const FilterJob& job, const FilterJob::Target& target) {
    sums.fill(std::vector<double>(Arena::element_count(target.extent)));
    weights = sums;
    for (int index = 0; index < target.group_count; ++index) add(job, target, target.groups[index].members);
  }

  void add(const FilterJob& job, const FilterJob::Target& target, const Across<Member>& members) {
    // Calls `visit(member, offset, window, coefficient, entry)` for each entry of the 512x512 transform.
    const auto for_entries = [&](auto visit) {
      for_each_pixel({kPatchArea, kGroupSize}, [&](int pixel, int k) {
        const Member& member = members[k];
        const int offset = (member.y + pixel / 8) * target.extent.stride + member.x + pixel % 8;
        for (int band = 0; band < kGroupSize; ++band) {
          const double across = haar_entry(band, k);
          for (int f = 0; f < kPatchArea && across != 0; ++f) {
            visit(member, offset, kWindow[pixel / 8] * kWindow[pixel % 8], band * 64 + f,
                  across * job.bases->by_frequency[member.phase_y()][f / 8][pixel / 8] *
                      job.bases->by_frequency[member.phase_x()][f % 8][pixel % 8]);
          }
        }
      });
    };
    const auto light = [&](const Member& member) {
      return member.is_relit() ? target.frames[member.frame].exposure : Exposure{};
    };
    std::array<double, kGroupValues> values{};
    for_entries([&](const Member& member, int offset, int, int i, double entry) {
      values[i] +=
          entry * (light(member).gain * (target.frames[member.frame].samples[offset] / 256.0) + light(member).offset);
    });
    values[0] = 0;

    const NoiseModel& noise = *target.noise;
    Across<double> variances{};
    double in_time = 8;
    for (int k = 0; k < kGroupSize; ++k) {
      variances[k] = square(noise.sigma_8bit * target.strength) * member_variance(noise, members[k]) *
                     square(light(members[k]).gain) * (members[k].is_doubled() ? 2 : 1);
      in_time -= members[k].frame == target.reference;
    }
    std::array<double, kGroupValues> energies{};
    for (int i = 0; i < kGroupValues; ++i) {
      energies[i] = square(values[i]) / noise.spectrum[i % 64] /
                    plain_band_variance(i / 64, variances, noise.temporal_correlation * in_time / 7);
    }
    double kept = 0;
    for (int i = 0; i < kGroupValues; ++i) {
      double around = 0;
      int count = 0;
      for (const auto& [exists, step] :
           {std::pair{i % 8 > 0, -1}, {i % 8 < 7, 1}, {i % 64 >= 8, -8}, {i % 64 < 56, 8}}) {
        around += exists ? energies[i + step] : 0;
        count += exists;
      }
      const bool is_kept = 0.2 * energies[i] + 0.8 * around / count > square(i < 64 ? 1.66 : 1.82);
      kept += is_kept ? noise.spectrum[i % 64] : 0;
      values[i] = is_kept ? 0 : -values[i];
    }
    const double weight = std::clamp(std::round(128 / (1 + kept)), 1.0, 64.0);
    for_entries([&](const Member& member, int offset, int window, int i, double entry) {
      sums[member.frame][offset] += weight * window * entry * values[i] / light(member).gain;
    });
    for (const Member& member : members) weights[member.frame][member.y * target.extent.stride + member.x] += weight;
  }
};

class Filter : public StageTest {
 protected:
  /// Frame 0 only lends its patches. `level(frame, x, y)` makes the picture.
  template <class Level>
  FilterJob::Target target_for(const Extent& extent, int group_count, Level level) {
    NoiseModel noise{.sigma_8bit = 5, .temporal_correlation = 0.3F};
    for (int i = 0; i < kPatchArea; ++i) noise.spectrum[i] = 2 - static_cast<float>((i >> 3) + 2 * (i % 8)) / 12;
    for (int i = 0; i < kCurveKnots; ++i) noise.brightness_curve[i] = 1.4F - static_cast<float>(i) / 10;
    Group* groups = buffer<Group>(group_count);
    for (int index = 0; index < group_count; ++index) {
      const int x = random(0, extent.width - 8);
      const int y = random(0, extent.height - 8);
      for (Member& member : groups[index].members) {
        const auto byte = [&](int high) { return static_cast<std::uint8_t>(random(0, high)); };
        member = {static_cast<std::uint16_t>(x),
                  static_cast<std::uint16_t>(y),
                  byte(kFrames - 1),
                  static_cast<std::uint8_t>(byte(4) + 16 * byte(4)),
                  byte(255),
                  byte(255)};
      }
      groups[index].members[3].frame = 4;
    }
    FilterJob::Target target{.extent = extent,
                             .reference = 4,
                             .groups = groups,
                             .group_count = group_count,
                             .noise = copy_of(noise),
                             .strength = 1.25F};
    for (int frame = 0; frame < kFrames; ++frame) {
      const Plane<Sample> samples = plane<Sample>(extent);
      for_each_pixel(extent,
                     [&](int x, int y) { samples.row(y)[x] = std::clamp<double>(256 * level(frame, x, y), 0, 65535); });
      target.frames[frame].samples = samples.data;
      if (frame > 0)
        target.frames[frame].accumulator = {plane<std::uint32_t>(extent).data,
                                            buffer<std::uint16_t>(Accumulator::weight_count(extent))};
    }
    return target;
  }

  FilterJob job_for(std::initializer_list<FilterJob::Target> targets) {
    FilterJob job{.target_count = static_cast<int>(targets.size()), .scale = 32, .bases = copy_of(make_bases())};
    std::copy(targets.begin(), targets.end(), job.targets.begin());
    return job;
  }

  static void expect_true_totals(const Accumulator& accumulator, const Extent& extent) {
    for_each_pixel({divide_up(extent.width, 8), divide_up(extent.height, 8)}, [&](int cell_x, int cell_y) {
      std::uint32_t total = 0;
      for_each_pixel({8, 8}, [&](int x, int y) {
        total += accumulator.weights[(8 * cell_y + y) * extent.stride + 8 * cell_x + x];
      });
      ASSERT_EQ(*accumulator.total(extent, cell_x, cell_y), total);
    });
  }

  /// Half precision on tensor cores may tip a coefficient over the threshold, so that backend is judged as a whole.
  void expect_plain_sums(const FilterJob& job) {
    run(job);
    for (int i = 0; i < job.target_count; ++i) {
      const PlainFilter plain(job, job.targets[i]);
      double error = 0;
      double size = 0;
      double weight_error = 0;
      double weight = 0;
      for (int frame = 1; frame < kFrames; ++frame) {
        const Accumulator& found = job.targets[i].frames[frame].accumulator;
        for (std::size_t at = 0; at < plain.sums[frame].size(); ++at) {
          const int stride = job.targets[i].extent.stride;
          const int place = place_of_sum(GetParam(), job.targets[i].extent, static_cast<int>(at) % stride,
                                         static_cast<int>(at) / stride);
          error += square(static_cast<std::int32_t>(found.sums[place]) / 32.0 - plain.sums[frame][at]);
          size += square(plain.sums[frame][at]) + 1e-2;
          weight_error += std::abs(found.weights[at] - plain.weights[frame][at]);
          weight += plain.weights[frame][at];
        }
        expect_true_totals(found, job.targets[i].extent);
      }
      EXPECT_LT(std::sqrt(error / size), GetParam() == DeviceKind::cpu ? 1e-2 : 4e-2);
      EXPECT_LE(weight_error / weight, GetParam() == DeviceKind::cpu ? 0 : 2e-2);
    }
  }
};

TEST_P(Filter, ThresholdEqualsThePlainOneOnNoisyTexture) {
  const auto level = [&](int, int x, int y) { return texture(1, x, y) + gaussian(6); };
  expect_plain_sums(
      job_for({target_for(aligned_extent(45, 31), 37, level), target_for(aligned_extent(10, 10), 1, level),
               target_for(aligned_extent(23, 16), 16, level)}));
}

TEST_P(Filter, ThresholdEqualsThePlainOneOnRelitAndDoubledMembers) {
  const auto light = [](int frame) {
    return Exposure{1 + 0.1F * static_cast<float>(frame - 4), static_cast<float>(4 - frame)};
  };
  FilterJob::Target target = target_for(aligned_extent(45, 31), 37, [&](int frame, int x, int y) {
    return light(frame).inverse().of(static_cast<float>(texture(1, x, y) / 2)) + gaussian(6);
  });
  for (int frame = 0; frame < kFrames; ++frame) target.frames[frame].exposure = light(frame);
  for (int index = 0; index < 30; ++index) {
    for (Member& member : const_cast<Group&>(target.groups[index]).members) {
      member.phases |= (random(0, 9) > 0 ? Member::kRelit : 0) | (random(0, 3) == 0 ? Member::kDoubled : 0);
    }
  }
  expect_plain_sums(job_for({target}));
}

TEST_P(Filter, ThresholdEqualsThePlainOneOnExtremeSamples) {
  expect_plain_sums(
      job_for({target_for(aligned_extent(21, 13), 20, [&](int, int, int) { return 256 * random(0, 1); })}));
}

TEST_P(Filter, AFlatPictureGetsNoCorrectionAndFullWeight) {
  const FilterJob job = job_for({target_for(aligned_extent(10, 10), 1, [](int, int, int) { return 235; })});
  run(job);
  const Accumulator& own = job.targets[0].frames[4].accumulator;
  const std::size_t count = Arena::element_count(job.targets[0].extent);
  EXPECT_EQ(std::count(own.sums, own.sums + count, 0U), count);
  EXPECT_EQ(*std::max_element(own.weights, own.weights + count) % kMaxWeight, 0);
  EXPECT_GT(*std::max_element(own.weights, own.weights + count), 0);
}

TEST_P(Filter, AnUnusableVarianceStillGivesBoundedCorrections) {
  for (const float sigma : {0.F, std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    const FilterJob job =
        job_for({target_for(aligned_extent(10, 10), 1, [&](int, int, int) { return random(0, 255); })});
    const_cast<NoiseModel*>(job.targets[0].noise)->sigma_8bit = sigma;
    run(job);
    const Accumulator& own = job.targets[0].frames[4].accumulator;
    const std::size_t count = Arena::element_count(job.targets[0].extent);
    const std::uint32_t weight = *std::max_element(own.weights, own.weights + count);
    EXPECT_TRUE(weight >= 1 && weight <= kGroupSize * kMaxWeight);
    for (std::size_t i = 0; i < count; ++i) {
      ASSERT_LE(std::abs(static_cast<std::int32_t>(own.sums[i])), weight * kMaxWindow * kMaxCorrection * job.scale);
    }
  }
}

AVD_ON_EACH_DEVICE(Filter);

TEST(SafeReciprocal, IsBoundedForTinyValuesAndZeroForNanAndInfinity) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(safe_reciprocal(4), 0.25F);
  for (const float tiny : {0.F, -3.F, 1e-40F}) EXPECT_FLOAT_EQ(safe_reciprocal(tiny), 1e12F);
  for (const float unusable : {kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()}) {
    EXPECT_EQ(safe_reciprocal(unusable), 0);
    EXPECT_EQ(threshold_weight(unusable), 1);
  }
}

TEST(Bases, AreOrthonormalAndFollowAShiftedCosine) {
  const Bases bases = make_bases();
  for (int phase = 0; phase < kPhases; ++phase) {
    for_each_pixel({8, 8}, [&](int a, int b) {
      double dot = 0;
      for (int n = 0; n < 8; ++n) dot += bases.by_frequency[phase][a][n] * bases.by_position[phase][n][b];
      EXPECT_NEAR(dot, a == b, 1e-6);
    });
    // The slowest wave, moved by the phase, has nothing in the faster ones.
    for (int k = 2; k < 8; ++k) {
      double dot = 0;
      for (int n = 0; n < 8; ++n)
        dot += bases.by_frequency[phase][k][n] * std::cos(std::numbers::pi * (n + 1 - phase / 4.0) / 8);
      EXPECT_NEAR(dot, 0, 1e-6);
    }
  }
}

TEST(Bases, InverseTilesUndoTheForwardOnesUnderTheWindow) {
  const Bases bases = make_bases();
  for_each_pixel({kPhases, kPhases}, [&](int across, int down) {
    const auto entry = [&](const Bases::Tiles& tiles, int matrix, int row, int column) {
      return from_half(tiles[down * kPhases + across][row * 4 + column / 2][2 * matrix + column % 2]);
    };
    for_each_pixel({8, 8}, [&](int a, int b) {
      EXPECT_NEAR(entry(bases.forward_tiles, 0, a, b), bases.by_frequency[down][a][b], 1e-3);
      EXPECT_NEAR(entry(bases.forward_tiles, 1, a, b), bases.by_frequency[across][a][b], 1e-3);
      for (int matrix = 0; matrix < 2; ++matrix) {
        float dot = 0;
        const int row = matrix == 0 ? a % 4 * 2 + a / 4 : a;
        for (int k = 0; k < 8; ++k)
          dot += entry(bases.inverse_tiles, 1 - matrix, row, k) * entry(bases.forward_tiles, matrix, k, b);
        EXPECT_NEAR(dot, a == b ? kWindow[a] : 0, 1e-2);
      }
    });
  });
}

}  // namespace
}  // namespace avdenoise::test
