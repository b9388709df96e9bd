#include "src/library/filters/nl4d/network.hpp"

#include <memory>

#include "kernels/common/half.hpp"

// Half-precision numbers: for each layer its weights, output by output, and its biases; then each band's local weights.
// The assembler refuses a file that is too short.
asm(".pushsection .rodata\n"
    ".balign 2\n"
    "avdenoise_weights:\n"
    ".incbin \"" AVDENOISE_WEIGHTS
    "\", 0, 308848\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const std::uint16_t avdenoise_weights[308848 / 2];

namespace avdenoise {
namespace {

static_assert(std::size(avdenoise_weights) == (kNetworkInputs + 1 + kHiddenUnits + 1) * kHiddenUnits +
                                                  (kHiddenUnits + 1) * kNetworkOutputs + kGroupSize * 5);

template <class Layer>
void read_layer(const std::uint16_t*& next, Layer& layer) {
  for (int output = 0; output < Layer::kOutputs; ++output) {
    for (int input = 0; input < Layer::kInputs; ++input, ++next) {
      layer.tiles[output / kPanelWidth][input / kTileInputs][place_in_tile(output % kPanelWidth, input % kTileInputs)] =
          *next;
      layer.panels[output / kPanelWidth][input][output % kPanelWidth] = from_half(*next);
    }
  }
  for (float& bias : layer.biases) bias = from_half(*next++);
}

std::unique_ptr<Trained> unpack() {
  auto result = std::make_unique<Trained>();
  const std::uint16_t* next = avdenoise_weights;
  read_layer(next, result->network.input);
  read_layer(next, result->network.residual);
  read_layer(next, result->network.output);
  for (LocalWeights& band : result->local_weights) {
    for (float* weight : {&band.own, &band.neighbors, &band.sum_band, &band.sum_band_neighbors, &band.differences}) {
      *weight = from_half(*next++);
    }
  }
  return result;
}

}  // namespace

const Trained& trained() {
  static const std::unique_ptr<Trained> unpacked = unpack();
  return *unpacked;
}

}  // namespace avdenoise
