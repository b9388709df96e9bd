#include <numeric>
#include <span>

#include "kernels/device/half.hpp"
#include "src/library/frame/bases.hpp"
#include "src/library/stages/nl4d/shrinkage.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

/// Under a lower one, the rounding of floats in a bright patch's transform would be all that is compared.
constexpr float kFaintSigma = 0.05F;

constexpr int kFrames = 5;
constexpr int kReference = 2;
constexpr int kScale = 32;

using Values = std::vector<double>;

/// The members that make up each Haar band, with their signs.
constexpr std::array<Across<int>, kGroupSize> kHaarSigns{{{1, 1, 1, 1, 1, 1, 1, 1},
                                                          {1, 1, 1, 1, -1, -1, -1, -1},
                                                          {1, 1, -1, -1},
                                                          {0, 0, 0, 0, 1, 1, -1, -1},
                                                          {1, -1},
                                                          {0, 0, 1, -1},
                                                          {0, 0, 0, 0, 1, -1},
                                                          {0, 0, 0, 0, 0, 0, 1, -1}}};

template <class Layer>
Values dense(const Layer& layer, const Values& inputs, bool rectifies) {
  Values outputs(layer.biases, layer.biases + Layer::kOutputs);
  for (int unit = 0; unit < Layer::kOutputs; ++unit) {
    for (int i = 0; i < Layer::kInputs; ++i) {
      const Half weight =
          layer.tiles[unit / kPanelWidth][i / kTileInputs][place_in_tile(unit % kPanelWidth, i % kTileInputs)];
      outputs[unit] += from_half(weight) * inputs[i];
    }
    if (rectifies) outputs[unit] = std::max(outputs[unit], 0.0);
  }
  return outputs;
}

/// The mean over the frequencies beside, above and below coefficient `i`, within its band.
double neighbors_of(const Values& energies, int i) {
  Values found;
  for (int other = i - i % 64; other < i - i % 64 + 64; ++other) {
    if (std::abs(other % 8 - i % 8) + std::abs(other / 8 - i / 8) == 1) found.push_back(energies[other]);
  }
  return std::accumulate(found.begin(), found.end(), 0.0) / static_cast<double>(found.size());
}

/// Learned shrinkage of one group by its definition, in double precision.
class PlainGroup {
 public:
  PlainGroup(const FilterJob& job, const FilterJob::Target& target, const Group& group)
      : job_(job), target_(target), group_(group), bands_(band_factors(target, group)) {
    Values coefficients(kGroupValues);
    for_entries([&](int k, int pixel, int i, double entry) {
      const double level = 1.0 * target.frames[group.members[k].frame].samples[offset(k, pixel)] / kSamplesPerLevel;
      coefficients[i] += entry * (light(k).gain * level + light(k).offset);
    });
    coefficients[0] = 0;

    Values energies(kGroupValues);
    for (int i = 0; i < kGroupValues; ++i) {
      energies[i] = std::log1p(square(std::min<double>(std::abs(coefficients[i]) / deviation(i), 60000)) / 2);
    }
    const Values logits = run_network(energies);
    const double smoothing = std::max(target.strength, 1.F);
    const double overstatement = target.noise->sigma_8bit / target.noise->measured_sigma_8bit;
    const double slack = 40 * square(std::max(1.8 - overstatement, 0.0) / 0.8);
    for (int i = 0; i < kGroupValues; ++i) {
      const double cap = slack + 6 * (energies[i] + neighbors_of(energies, i) - 0.9);
      const double odds = std::exp(std::min(logits[i] + local_terms(energies, i), cap)) / square(smoothing);
      const double most = 5 * smoothing * deviation(i);
      coefficients[i] = -std::min(target.strength, 1.F) * std::clamp(coefficients[i] / (1 + odds), -most, most);
    }
    for_entries([&](int k, int pixel, int i, double entry) {
      corrections[k][pixel] += entry * coefficients[i] / light(k).gain;
    });
    for (int k = 0; k < kGroupSize; ++k)
      weights[k] = std::pow(kMaxWeight, 1 / (1 + std::exp(-logits[kGroupValues + k])));
  }

  [[nodiscard]] int offset(int k, int pixel) const {
    return (group_.members[k].y + pixel / 8) * target_.extent.stride + group_.members[k].x + pixel % 8;
  }

  Across<std::array<double, kPatchArea>> corrections{};  ///< In levels.
  Across<double> weights{};                              ///< Before rounding.

 private:
  [[nodiscard]] Exposure light(int k) const { return target_.exposure_of(group_.members[k]); }

  /// Calls `visit(member, pixel, coefficient, entry)` for each entry of the transform that is not zero.
  template <class Visit>
  void for_entries(Visit visit) const {
    for_each_pixel({kGroupSize, kGroupSize}, [&](int k, int band) {
      if (kHaarSigns[band][k] == 0) return;
      const double across = kHaarSigns[band][k] / std::sqrt(band == 0 ? 8 : 8 >> top_bit(band));
      const auto& down = job_.bases->by_frequency[group_.members[k].phase_y()];
      const auto& along = job_.bases->by_frequency[group_.members[k].phase_x()];
      for (int f = 0; f < kPatchArea; ++f) {
        for (int p = 0; p < kPatchArea; ++p)
          visit(k, p, band * 64 + f, across * down[f / 8][p / 8] * along[f % 8][p % 8]);
      }
    });
  }

  [[nodiscard]] double band_variance(int band) const {
    return square<double>(target_.noise->sigma_8bit) * bands_[band];
  }
  [[nodiscard]] double deviation(int i) const {
    return std::sqrt(band_variance(i / 64) * target_.noise->spectrum[i % 64]);
  }

  [[nodiscard]] Values run_network(Values inputs) const {
    for (double& energy : inputs) energy -= kEnergyCenter;
    for (int band = 0; band < kGroupSize; ++band) {
      // A small variance is shown as no less than the plane's own, within limits.
      const double variance = band_variance(band);
      const double shown =
          std::max(variance, std::min({square<double>(target_.noise->sigma_8bit), 64 * variance, 12.0}));
      inputs.push_back(std::log(shown / 64 + 1e-4) / 4);
    }
    for (const Member& member : group_.members) inputs.push_back(member.frame == target_.reference);
    for (const Member& member : group_.members) inputs.push_back(1.0 * member.uncertainty / kFullUncertainty);
    for (const int f : {0, 1, 8, 18, 36, 63}) inputs.push_back(0.4 * std::log(target_.noise->spectrum[f] + 0.01));
    inputs.push_back(2 * target_.noise->codec_share);
    inputs.push_back(target_.plane > 0);

    Values hidden = dense(job_.network->input, inputs, true);
    const Values residual = dense(job_.network->residual, hidden, true);
    for (int unit = 0; unit < kHiddenUnits; ++unit) hidden[unit] += residual[unit];
    return dense(job_.network->output, hidden, false);
  }

  [[nodiscard]] double local_terms(const Values& energies, int i) const {
    const LocalWeights& local = job_.local_weights[i / 64];
    double sum = local.own * energies[i] + local.neighbors * neighbors_of(energies, i) +
                 local.sum_band * energies[i % 64] + local.sum_band_neighbors * neighbors_of(energies, i % 64);
    for (int band = 1; band < kGroupSize; ++band) sum += local.differences * energies[band * 64 + i % 64] / 7;
    return sum;
  }

  const FilterJob& job_;
  const FilterJob::Target& target_;
  const Group& group_;
  Across<float> bands_;
};

struct Case {
  int group_count = 0;
  float sigma = 0;
  float strength = 1;
  int plane = 0;
  float measured_share = 1;  ///< Of `sigma`.
};

class LearnedFilter : public StageTest {
 protected:
  /// Runs one job with a target for each case, on the picture `level(x, y)`.
  template <class Level>
  FilterJob filtered(std::initializer_list<Case> cases, Level level) {
    FilterJob job{.scale = kScale,
                  .bases = copy_of(make_bases()),
                  .network = copy_of(trained().network),
                  .local_weights = trained().local_weights};
    for (const Case& test : cases) job.targets[job.target_count++] = make_target(test, level);
    run(job);
    return job;
  }

  template <class Level>
  void check(std::initializer_list<Case> cases, Level level) {
    const FilterJob job = filtered(cases, level);
    for (int i = 0; i < job.target_count; ++i) {
      SCOPED_TRACE(::testing::Message() << "target " << i);
      expect_plain_result(job, job.targets[i]);
    }
  }

 private:
  /// Each member has a place of its own, so that its weight and its corrections can be read back apart. Group n lies in
  /// row n, and shows the picture's row n at every member.
  template <class Level>
  FilterJob::Target make_target(const Case& test, Level level) {
    constexpr int kPitch = kPatchSide + 1;
    NoiseModel* noise = copy_of(NoiseModel{.sigma_8bit = test.sigma});
    noise->measured_sigma_8bit = test.sigma * test.measured_share;
    noise->temporal_correlation = 0.2F;
    noise->codec_share = 0.3F;
    for (float& variance : noise->spectrum) variance = static_cast<float>(random(50, 150)) / 100;
    for (float& variance : noise->brightness_curve) variance = static_cast<float>(random(70, 130)) / 100;
    Group* groups = buffer<Group>(test.group_count);
    for_each_pixel({kGroupSize, test.group_count}, [&](int k, int n) {
      Member& member = groups[n].members[k];
      member = {.x = static_cast<std::uint16_t>(k * kPitch), .y = static_cast<std::uint16_t>(n * kPitch)};
      member.frame = k == 3 ? kReference : random(0, kFrames - 1);
      member.phases = random(0, kPhases - 1) + 16 * random(0, kPhases - 1);
      if (n % 3 == 1 && random(0, 3) > 0) member.phases |= Member::kRelit;
      member.brightness = random(0, 255);
      member.uncertainty = random(0, 255);
    });
    FilterJob::Target target{.extent = aligned_extent(kGroupSize * kPitch + 1, test.group_count * kPitch + 1),
                             .plane = test.plane,
                             .reference = kReference,
                             .groups = groups,
                             .group_count = test.group_count,
                             .noise = noise,
                             .strength = test.strength};
    for (FilterJob::Frame& frame : std::span(target.frames).first(kFrames)) {
      const Plane<Sample> samples = plane<Sample>(target.extent);
      for_each_pixel(samples, [&](int x, int y) {
        samples.row(y)[x] = std::clamp<double>(kSamplesPerLevel * level(x % kPitch, y), 0, 65535);
      });
      frame = {samples.data,
               {plane<std::uint32_t>(samples).data, buffer<std::uint16_t>(Accumulator::weight_count(samples))}};
    }
    target.frames[0].accumulator = {};
    target.frames[1].exposure = {1.1F, -9};
    target.frames[4].exposure = {0.8F, 21};
    return target;
  }

  static void expect_plain_result(const FilterJob& job, const FilterJob::Target& target) {
    // A GPU takes the transform and the network in half precision. On a picture of full contrast, that rounds
    // coefficients by a tenth of a level, which is more than the faintest noise.
    const double on_gpu = target.noise->sigma_8bit > kFaintSigma ? 0.05 : 0.3;
    const double precision = GetParam() == DeviceKind::cpu ? 1e-3 : on_gpu;
    for (const Group& group : std::span(target.groups, target.group_count)) {
      const PlainGroup plain(job, target, group);
      double error = 0;
      double size = 0;
      for (int k = 0; k < kGroupSize; ++k) {
        const Accumulator& found = target.frames[group.members[k].frame].accumulator;
        if (found.sums == nullptr) continue;
        const double weight = found.weights[plain.offset(k, 0)];
        ASSERT_NEAR(weight, plain.weights[k], 0.5 + precision * plain.weights[k]) << "group " << &group - target.groups;
        for (int pixel = 0; pixel < kPatchArea; ++pixel) {
          const double factor = weight * window_tap(pixel % 8) * window_tap(pixel / 8) * kScale;
          const double expected = std::clamp<double>(plain.corrections[k][pixel], -kMaxCorrection, kMaxCorrection);
          const int place =
              place_of_sum(GetParam(), target.extent, group.members[k].x + pixel % 8, group.members[k].y + pixel / 8);
          const double apart = std::abs(static_cast<std::int32_t>(found.sums[place]) - expected * factor);
          error += square(std::max(apart - 0.5, 0.0) / factor);  // Sums are rounded to integers.
          size += square(expected) + square(0.1 * target.noise->sigma_8bit);
        }
      }
      ASSERT_LT(std::sqrt(error / size), precision) << "group " << &group - target.groups;
    }
  }
};

TEST_P(LearnedFilter, EqualsThePlainOneOnNoisyTexture) {
  check({{37, 6}, {1, 6}, {.group_count = 9, .sigma = 4, .plane = 1}},
        [&](int x, int y) { return texture(1, x, y) + gaussian(6); });
}

TEST_P(LearnedFilter, EqualsThePlainOneAtOtherStrengths) {
  check({{5, 6, 0.3F}, {5, 6, 1.5F}, {5, 6, 16}}, [&](int x, int y) { return texture(2, x, y) + gaussian(6); });
}

TEST_P(LearnedFilter, EqualsThePlainOneWithASigmaAboveTheMeasuredOne) {
  check({{5, 10, 1, 0, 0.6F}, {5, 24, 1, 0, 0.25F}}, [&](int x, int y) { return texture(2, x, y) + gaussian(6); });
}

TEST_P(LearnedFilter, EqualsThePlainOneOnExtremeSamplesAndLevels) {
  check({{5, kFaintSigma}, {5, 6}, {5, 255}}, [&](int, int) { return 256 * random(0, 1); });
  check({{2, kFaintSigma}, {2, 255}}, [](int, int) { return 256; });
}

TEST_P(LearnedFilter, AnUnusableVarianceStillGivesBoundedCorrections) {
  for (const float sigma : {0.F, std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    SCOPED_TRACE(sigma);
    const FilterJob job = filtered({{5, sigma}}, [&](int, int) { return random(0, 255); });
    const FilterJob::Target& target = job.targets[0];
    for (const Group& group : std::span(target.groups, target.group_count)) {
      const Member& member = group.members[3];
      const Accumulator& found = target.frames[member.frame].accumulator;
      const int corner = member.y * target.extent.stride + member.x;
      const int weight = found.weights[corner];
      ASSERT_TRUE(weight >= 1 && weight <= kMaxWeight) << weight;
      for_each_pixel({kPatchSide, kPatchSide}, [&](int x, int y) {
        const auto sum =
            static_cast<std::int32_t>(found.sums[place_of_sum(GetParam(), target.extent, member.x + x, member.y + y)]);
        EXPECT_LE(std::abs(static_cast<double>(sum)), weight * kMaxWindow * kMaxCorrection * kScale);
      });
    }
  }
}

AVD_ON_EACH_DEVICE(LearnedFilter);

}  // namespace
}  // namespace avdenoise::test
