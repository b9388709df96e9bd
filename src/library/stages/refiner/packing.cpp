#include "src/library/stages/refiner/packing.hpp"

#include "kernels/device/rounding.hpp"

namespace avdenoise {
namespace {

/// The fraction of a weight has between so many bits. Larger weights and biases are saturated, so nothing overflows.
constexpr int kLeastWeightBits = 5;
constexpr int kMostWeightBits = 14;
constexpr float kLargestWeight = 127;
constexpr float kLargestBias = 64;

/// A file numbers the channels of 2x2 pixels pixel by pixel, and a job does so piece by piece.
int number_in_square(int number_in_file, int channels) {
  const int channel = number_in_file % channels;
  return (channel / kPieceChannels * 4 + number_in_file / channels) * kPieceChannels + channel % kPieceChannels;
}

int packed_sum(const StoredLayer& layer, DeviceKind device, int row) {
  if (layer.kind == StoredLayer::Kind::up) return number_in_square(row, layer.outputs);
  if (!layer.is_gated()) return row;
  return row / kPanelSums * kPanelSums + gated_sum(device, row % kPanelSums / 2, row % 2 == 1);
}

int weight_bits(std::span<const Half> weights) {
  Half largest = 0;
  for (const Half weight : weights) largest = greater<Half>(largest, weight & 0x7FFF);
  int bits = kMostWeightBits;
  while (bits > kLeastWeightBits && std::ldexp(from_half(largest), bits) > kLargestWeight) --bits;
  return bits;
}

/// To the nearest, and ties to even, as PyTorch does.
int rounded_weight(float steps) {
  return static_cast<int>(clamped(steps, -kLargestWeight, kLargestWeight) + kRounder - kRounder);
}

}  // namespace

PackedLayer shape_of(const StoredLayer& layer) {
  using enum StoredLayer::Kind;
  PackedLayer shape{.panels = layer.sums() / kPanelSums};
  if (layer.kind == square || layer.kind == gated_square) shape.kind = LayerKind::square;
  if (layer.kind == down) shape.kind = LayerKind::down;
  if (layer.kind == up) shape.kind = LayerKind::up;
  shape.chunks = layer.terms() / shape.taps() / kChunkInputs;
  return shape;
}

std::size_t packed_bytes(const StoredLayer& layer) {
  const PackedLayer shape = shape_of(layer);
  return shape.panels * sizeof(PanelScaling) + shape.block_offset(shape.panels, 0);
}

PackedLayer placed_at(PackedLayer shape, const std::byte* memory) {
  shape.scalings = reinterpret_cast<const PanelScaling*>(memory);
  shape.weights = reinterpret_cast<const std::int8_t*>(shape.scalings + shape.panels);
  return shape;
}

void pack_layer(const StoredLayer& layer, DeviceKind device, const Half* stored, std::byte* memory) {
  const PackedLayer shape = shape_of(layer);
  auto* const scalings = reinterpret_cast<PanelScaling*>(memory);
  auto* const weights = reinterpret_cast<std::int8_t*>(scalings + shape.panels);
  const Half* const biases = stored + layer.size() - layer.sums();
  const int result_bits = layer.is_gated() || layer.kind == StoredLayer::Kind::square ? kFineBits : kActivationBits;
  std::vector<int> places(static_cast<std::size_t>(shape.chunks) * kChunkInputs);
  for (int row = 0; row < layer.sums(); ++row) {
    const int sum = packed_sum(layer, device, row);
    for (int column = 0; column < std::ssize(places); ++column) {
      const int input = shape.kind == LayerKind::down ? number_in_square(column, layer.inputs) : column;
      places[column] = shape.block_offset(sum / kPanelSums, input / kChunkInputs) +
                       place_in_block(device, sum % kPanelSums, input % kChunkInputs);
    }
    const int bits = weight_bits({stored, static_cast<std::size_t>(layer.terms())});
    const float steps = std::ldexp(1.F, bits);
    int total = 0;
    for (int tap = 0; tap < shape.taps(); ++tap) {
      for (const int place : places) {
        const int weight = rounded_weight(from_half(*stored++) * steps);
        weights[tap * kBlockWeights + place] = static_cast<std::int8_t>(weight);
        total += weight;
      }
    }
    const float bias = clamped(from_half(biases[row]), -kLargestBias, kLargestBias) +
                       (layer.is_gated() && row % 2 == 1 ? kGateOffset : 0);
    const int shift = bits + kActivationBits - result_bits;
    PanelScaling& scaling = scalings[sum / kPanelSums];
    scaling.shifts[sum % kPanelSums] = shift;
    scaling.biases[sum % kPanelSums] = static_cast<int>(std::lrint(std::ldexp(bias, bits + kActivationBits))) +
                                       (1 << (shift - 1)) - (device == DeviceKind::cuda ? 0 : kCpuInputOffset * total);
  }
}

}  // namespace avdenoise
