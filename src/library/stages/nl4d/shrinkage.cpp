#include "src/library/stages/nl4d/shrinkage.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include "kernels/device/embedded_file.hpp"
#include "kernels/device/require.hpp"
#include "src/library/chain/weights_file.hpp"

AVD_EMBED_FILE(avdenoise_shrinkage, "shrinkage.bin");

namespace avdenoise {
namespace {

/// The last layer has one output for each band, and makes the local terms of its logits.
constexpr std::array<StoredLayer, 4> kLayers{{{StoredLayer::Kind::dense, kNetworkInputs, kHiddenUnits},
                                              {StoredLayer::Kind::dense, kHiddenUnits, kHiddenUnits},
                                              {StoredLayer::Kind::dense, kHiddenUnits, kNetworkOutputs},
                                              {StoredLayer::Kind::dense, 5, kGroupSize}}};

/// The finest step in which one output's weights fit 16 bits and `kWeightsLength`.
float step_for(std::span<const Half> weights) {
  float largest = 1e-6F;
  float energy = 0;
  for (const Half weight : weights) {
    largest = greater(largest, magnitude(from_half(weight)));
    energy += square(from_half(weight));
  }
  return greater(largest / INT16_MAX, std::sqrt(energy) / kWeightsLength);
}

template <class Layer>
void read_layer(const std::uint16_t*& next, Layer& layer) {
  for (int output = 0; output < Layer::kOutputs; ++output) {
    const float step = layer.steps[output] = step_for({next, Layer::kInputs});
    for (int input = 0; input < Layer::kInputs; ++input, ++next) {
      layer.tiles[output / kPanelWidth][input / kTileInputs][place_in_tile(output % kPanelWidth, input % kTileInputs)] =
          *next;
      layer.panels[output / kPanelWidth][input / 2][output % kPanelWidth][input % 2] =
          static_cast<std::int16_t>(std::lround(from_half(*next) / step));
    }
  }
  for (float& bias : layer.biases) bias = from_half(*next++);
}

std::unique_ptr<Trained> unpack() {
  auto result = std::make_unique<Trained>();
  const WeightsFile file = read_weights_file(avdenoise_shrinkage(), "shrinkage");
  require(std::ranges::equal(file.layers, kLayers), "the shrinkage network's weights are for other layers");
  const Half* next = file.values.data();
  read_layer(next, result->network.input);
  read_layer(next, result->network.residual);
  read_layer(next, result->network.output);
  for (LocalWeights& band : result->local_weights) {
    for (float* weight : {&band.own, &band.neighbors, &band.sum_band, &band.sum_band_neighbors, &band.differences}) {
      *weight = from_half(*next++);
    }
  }
  for (int i = 0; i < kGroupValues; ++i) result->network.output.biases[i] += from_half(next[i / kPatchArea]);
  return result;
}

}  // namespace

const Trained& trained() {
  static const std::unique_ptr<Trained> unpacked = unpack();
  return *unpacked;
}

}  // namespace avdenoise
