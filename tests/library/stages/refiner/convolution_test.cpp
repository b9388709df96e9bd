#define HWY_WANT_AVX3_DL
#include "tests/library/stages/refiner/plain_layer.hpp"

#include <hwy/targets.h>

namespace avdenoise::test {
namespace {

using enum StoredLayer::Kind;

struct Case {
  StoredLayer first;
  int columns;  ///< Of the smaller map.
  int rows;
  int largest = 40;         ///< Of the maps' values. Far above 127, nearly all are at the ends of their range.
  float gain = 0.8F;        ///< Of the weights.
  bool is_aligned = false;  ///< All inputs have one sign, and so have all the weights of a sum.
};

class Convolution : public LayerTest {
 protected:
  void check(const Case& test) {
    const StoredLayer& first = test.first;
    SCOPED_TRACE(::testing::Message() << "kind " << static_cast<int>(first.kind) << ", " << first.inputs << " to "
                                      << first.outputs << " channels, " << test.columns << "x" << test.rows);
    const StoredLayer second{first.kind == gated_square ? residual : dense, first.outputs,
                             first.kind == gated_square ? first.inputs : 32};
    const auto map_of = [&](int scale, int channels) {
      return random_map(test.columns * scale, test.rows * scale, channels, test.largest);
    };
    ConvolutionJob job{.input = map_of(first.kind == down ? 2 : 1, first.inputs),
                       .output = map_of(first.kind == up ? 2 : 1, (first.is_gated() ? second : first).outputs),
                       .runs_upwards = test.rows % 2 == 1};
    std::vector<Half> stored = random_layer(first, generator_, test.gain);
    if (test.is_aligned) {
      for (std::size_t i = 0; i < job.input.size(); ++i) job.input.data[i].values.fill(-128);
      for (int i = 0; i < std::ssize(stored); ++i) stored[i] = to_half(i / first.terms() % 3 == 0 ? 100 : -100);
    }
    job.first = packed(first, stored);
    const PlainMap input = PlainMap::of(job.input);
    const PlainMap before = PlainMap::of(job.output);
    const Half* next = stored.data();
    PlainMap expected = plain_layer(first, input, next, first.kind == up ? &before : nullptr);
    if (first.is_gated()) {
      stored = random_layer(second, generator_, test.gain);
      job.second = packed(second, stored);
      next = stored.data();
      expected = plain_layer(second, expected, next, first.kind == gated_square ? &input : nullptr);
    }

    run(job);
    const PlainMap after = PlainMap::of(job.output);
    for (std::size_t i = 0; i < after.values.size(); ++i) {
      ASSERT_EQ(after.values[i], expected.values[i])
          << "channel " << i % after.channels << " of pixel " << i / after.channels << ", in rows of " << after.width;
    }
  }

  /// Sizes below, at and beyond the tiles of both backends.
  void check_shapes(StoredLayer::Kind kind) {
    check({{kind, 32, 32}, 1, 1});
    check({{kind, 32, 32}, 48, 24});
    check({{kind, 32, 64}, 55, 19});
    check({{kind, 96, 32}, 9, 34});
    check({{kind, 64, 96}, 17, 9});
    check({{kind, 192, 128}, 3, 2});
  }

  void check_extremes(StoredLayer::Kind kind) {
    check({.first = {kind, 32, 32}, .columns = 11, .rows = 6, .largest = 1000, .gain = 3});
    check({.first = {kind, 32, 32}, .columns = 11, .rows = 6, .gain = 1000});
    check({.first = {kind, 32, 32}, .columns = 11, .rows = 6, .largest = 127, .gain = 0.01F});
    check({.first = {kind, kMostChannels, 32}, .columns = 3, .rows = 3, .is_aligned = true});
  }

  /// A GPU has no `gated_point` pair but the stem, which is tested with the features.
  static constexpr std::array kKinds{gated_square, down, up};
};

TEST_P(Convolution, GatedSquarePairEqualsTheReference) { check_shapes(gated_square); }
TEST_P(Convolution, DownLayerEqualsTheReference) { check_shapes(down); }
TEST_P(Convolution, UpLayerEqualsTheReference) { check_shapes(up); }

TEST_P(Convolution, SaturatesHugeSumsAndKeepsTinyOnes) {
  for (const StoredLayer::Kind kind : kKinds) check_extremes(kind);
}

AVD_ON_EACH_DEVICE(Convolution);

class ConvolutionOnCpu : public Convolution {};

TEST_P(ConvolutionOnCpu, GatedPointPairEqualsTheReference) { check_shapes(gated_point); }

/// These kernels are built for more instruction sets than the others, those with and without VNNI among them.
TEST_P(ConvolutionOnCpu, EqualsTheReferenceOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_SSSE3) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const StoredLayer::Kind kind : {gated_point, gated_square, down, up}) {
      check({{kind, 32, 64}, 29, 9});
      check_extremes(kind);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionOnCpu, ::testing::Values(DeviceKind::cpu), [](const auto&) { return "cpu"; });

}  // namespace
}  // namespace avdenoise::test
