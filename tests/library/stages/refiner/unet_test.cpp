#include "avdenoise/error.hpp"
#include "src/library/stages/refiner/strips.hpp"
#include "tests/library/stages/refiner/plain_layer.hpp"

namespace avdenoise::test {
namespace {

const RandomUNet kFourLevels{64, 32, {{32, 0, 1}, {64, 2, 1}, {32, 0, 0}, {96, 1, 0}}};
const RandomUNet kOneLevel{32, 64, {{32, 1, 0}}};

/// The layers between the stem and the head, by their definition.
PlainMap plain_body(const WeightsFile& file, const PlainMap& input) {
  using enum StoredLayer::Kind;
  const Half* next = file.values.data() + file.layers[0].size() + file.layers[1].size();
  std::vector<PlainMap> pending;  // What later layers add to.
  PlainMap x = input;
  for (const StoredLayer& layer : std::span(file.layers).subspan(2, file.layers.size() - 3)) {
    if (layer.kind == gated_square || layer.kind == down) pending.push_back(x);
    const bool adds = layer.kind == residual || layer.kind == up;
    x = plain_layer(layer, x, next, adds ? &pending.back() : nullptr);
    if (adds) pending.pop_back();
  }
  return x;
}

class UNetRun : public StageTest {
 protected:
  /// Runs the body twice over, so that a result that rests on what the memory held is found. Its input is the rows from
  /// `top` on of a picture that is always the same.
  std::pair<PlainMap, PlainMap> input_and_output(const RandomUNet& design, int width, int height, int threads,
                                                 int top = 0) {
    const std::unique_ptr<Backend> backend = make_backend(device(), threads);
    const Queue queue = backend->make_queue(false);
    UNet network(design.file(), width, height);
    const auto lay_out = [&](Arena& arena) {
      network.lay_out_weights(arena);
      network.lay_out_maps(arena);
    };
    Arena measure(nullptr);
    lay_out(measure);
    Arena arena(buffer<std::byte>(measure.bytes()));
    lay_out(arena);
    network.upload(*backend, queue);
    backend->drain();

    const auto fill = [&](const FeatureMap& map) {
      for (int y = 0; y < height; ++y) {
        std::mt19937 generator(top + y);
        for (int i = 0; i < width * map.channels; ++i) {
          map.at(i % width, y, i / width) = static_cast<std::int8_t>(generator() % 101 - 50);
        }
      }
      return PlainMap::of(map);
    };
    const auto run_body = [&] {
      PlainMap input = fill(network.stem().output);
      const FeatureMap output = network.run_body(*backend, queue);
      backend->drain();
      return std::pair{std::move(input), PlainMap::of(output)};
    };
    const PlainMap features = fill(network.input());
    run_body();
    auto result = run_body();
    EXPECT_TRUE(features.values == PlainMap::of(network.input()).values) << "the features were changed";
    return result;
  }

  void check(const RandomUNet& design, int width, int height) {
    const auto [input, output] = input_and_output(design, width, height, 2);
    EXPECT_TRUE(output.values == plain_body(design.file(), input).values) << width << "x" << height;
  }
};

TEST_P(UNetRun, EqualsTheReference) {
  check(kFourLevels, 8, 8);
  check(kFourLevels, 56, 24);
  check(kOneLevel, 16, 40);
}

/// A GPU takes higher tiles where a map is this large. The reference would take too long.
TEST_P(UNetRun, ALargeMapEqualsItsOwnStrips) {
  const PlainMap whole = input_and_output(kFourLevels, 736, 368, 2).second;
  const PlainMap part = input_and_output(kFourLevels, 736, 48, 2).second;
  const int kept = 48 - UNet(kFourLevels.file(), 8, 8).margin();
  ASSERT_GT(kept, 0);
  EXPECT_TRUE(std::equal(part.values.begin(), part.values.begin() + part.index(0, kept, 0), whole.values.begin()));
}

TEST_P(UNetRun, IsTheSameOnAnyNumberOfThreads) {
  EXPECT_TRUE(input_and_output(kFourLevels, 104, 40, 1).second.values ==
              input_and_output(kFourLevels, 104, 40, 5).second.values);
}

TEST_P(UNetRun, StripsGiveTheWholeResultBitForBit) {
  constexpr int kRows = 328;
  const PlainMap whole = input_and_output(kFourLevels, 8, kRows, 1).second;
  const Strips cut = cut_strips(kRows, UNet(kFourLevels.file(), 8, 8).margin(), 100);
  ASSERT_EQ(cut.strips.size(), 4U);
  std::vector<double> joined;
  for (const auto& [top, first_kept, kept_end] : cut.strips) {
    const PlainMap part = input_and_output(kFourLevels, 8, cut.height, 1, top).second;
    joined.insert(joined.end(), part.values.begin() + part.index(0, first_kept - top, 0),
                  part.values.begin() + part.index(0, kept_end - top, 0));
  }
  EXPECT_TRUE(joined == whole.values);
}

AVD_ON_EACH_DEVICE(UNetRun);

TEST(UNetFile, IsRefusedIfALayerIsMissingOrOfAnotherKindOrWidth) {
  const WeightsFile whole = kFourLevels.file();
  EXPECT_NO_THROW(UNet(whole, 8, 8));
  for (int i = 0; i < std::ssize(whole.layers); ++i) {
    WeightsFile file = whole;
    file.layers.erase(file.layers.begin() + i);
    EXPECT_THROW(UNet(file, 8, 8), Error) << i;
    file = whole;
    file.layers[i].kind = i == 1 ? StoredLayer::Kind::square : StoredLayer::Kind::dense;
    EXPECT_THROW(UNet(file, 8, 8), Error) << i;
    file = whole;
    file.layers[i].inputs += i == 0 ? 16 : 32;
    EXPECT_THROW(UNet(file, 8, 8), Error) << i;
  }
}

TEST(UNetSize, MustBeAMultipleOfEightWithinTheLimits) {
  const WeightsFile file = kOneLevel.file();
  EXPECT_NO_THROW(UNet(file, 8192, 8192));
  for (const int size : {-8, 0, 12, 8200}) {
    EXPECT_THROW(UNet(file, size, 8), Error) << size;
    EXPECT_THROW(UNet(file, 8, size), Error) << size;
  }
}

}  // namespace
}  // namespace avdenoise::test
