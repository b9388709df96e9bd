#pragma once

#include "avdenoise/device.hpp"
#include "kernels/device/portable.hpp"

// The refiner's network works in integers throughout, so every backend and instruction set gives the same bits.
// `tools/train/refiner.py` trains it with the same rounding.
namespace avdenoise {

/// An activation has 8 bits, of which this many are the fraction.
inline constexpr int kActivationBits = 5;
/// The fraction of a sum that is gated, or is the network's output.
inline constexpr int kFineBits = 7;

/// A piece is this many successive channels of one pixel, which a GPU moves in one access.
inline constexpr int kPieceChannels = 16;
struct alignas(16) Piece {
  std::array<std::int8_t, kPieceChannels> values;
};

/// A picture of many channels, with no gaps. It is a plane of every pixel's first piece, then one of the second, and so
/// on, so that threads at successive pixels touch successive memory.
struct FeatureMap {
  int width = 0;
  int height = 0;
  int channels = 0;
  Piece* data = nullptr;

  [[nodiscard]] AVD_SHARED int planes() const { return channels / kPieceChannels; }
  [[nodiscard]] AVD_SHARED bool contains(int x, int y) const {
    return static_cast<unsigned>(x) < static_cast<unsigned>(width) &&
           static_cast<unsigned>(y) < static_cast<unsigned>(height);
  }
  /// A map has fewer than 2^31 pieces.
  [[nodiscard]] AVD_SHARED Piece& piece(int x, int y, int plane) const {
    return data[(plane * height + y) * width + x];
  }
  [[nodiscard]] AVD_SHARED std::int8_t& at(int x, int y, int channel) const {
    return piece(x, y, channel / kPieceChannels).values[channel % kPieceChannels];
  }
  /// In pieces.
  [[nodiscard]] AVD_SHARED std::size_t size() const { return static_cast<std::size_t>(planes()) * height * width; }
};

/// Weights are stored in blocks, which join a chunk of inputs to a panel of sums. Channels come in whole chunks.
inline constexpr int kChunkInputs = 32;
inline constexpr int kChunkPieces = kChunkInputs / kPieceChannels;
inline constexpr int kPanelSums = 32;
inline constexpr int kBlockWeights = kChunkInputs * kPanelSums;
/// With no more channels than this, no sum or gated product overflows 32 bits.
inline constexpr int kMostChannels = 256;

enum class LayerKind {
  point,   ///< 1x1.
  square,  ///< 3x3, with zeros beyond the edges.
  down,    ///< 2x2 with a stride of 2, which halves the width and the height.
  up,      ///< 1x1, which doubles them. Its sums are the channels of 2x2 pixels.
};

/// A panel's result is (bias + products) >> shift. Each bias includes the half that rounds it.
struct alignas(16) PanelScaling {
  std::array<std::int32_t, kPanelSums> biases;
  std::array<std::int32_t, kPanelSums> shifts;
};

/// A layer as a matrix product, packed for one kind of device. At each position it takes `chunks` of inputs from each
/// of its taps, and makes `panels` of sums. A `down` layer counts its four pixels as one tap that is four times as
/// deep. The pieces of such a square, and of an `up` layer's, are the first of each pixel, row by row, then the second.
struct PackedLayer {
  LayerKind kind = LayerKind::point;
  int chunks = 0;
  int panels = 0;
  const std::int8_t* weights = nullptr;  ///< Aligned to 16 bytes.
  const PanelScaling* scalings = nullptr;

  [[nodiscard]] AVD_SHARED int taps() const { return kind == LayerKind::square ? 9 : 1; }
  /// Where the blocks for a panel and a chunk start among the weights. There is one for each tap, row by row.
  [[nodiscard]] AVD_SHARED int block_offset(int panel, int chunk) const {
    return (panel * chunks + chunk) * taps() * kBlockWeights;
  }
};

/// Where a device wants a weight within its block. The CPU multiplies four inputs at a time by a row of vectors. On a
/// GPU, each lane of a warp reads its operands for four 16x8x32 matrix products as two runs of 16 bytes, and the
/// products' columns are dealt out so that the lane ends up with eight successive sums.
constexpr int place_in_block(DeviceKind device, int sum, int input) {
  if (device != DeviceKind::cuda) return (input / 4 * kPanelSums + sum) * 4 + input % 4;
  const int product = sum % 8 / 2;
  const int column = sum / 8 * 2 + sum % 2;
  const int lane = column * 4 + input % 16 / 4;
  return (product / 2 * 32 + lane) * 16 + product % 2 * 8 + input / 16 * 4 + input % 4;
}

/// A panel of a gated layer makes one piece. This is the sum that is a channel's value, or its gate.
constexpr int gated_sum(DeviceKind device, int channel, bool is_gate) {
  return device == DeviceKind::cuda ? 2 * channel + is_gate : channel + is_gate * kPieceChannels;
}

/// The CPU's instructions want unsigned inputs, so it adds this to each, and its biases make up for that.
inline constexpr int kCpuInputOffset = 128;
/// A gate's bias is raised by this, so that it starts half open.
inline constexpr float kGateOffset = 0.5F;

/// value x clamp(gate, -1, 2), from two fine sums to an activation that is yet to be saturated.
AVD_SHARED int gated(int value, int gate) {
  constexpr int kShift = 2 * kFineBits - kActivationBits;
  return (value * clamped(gate, -(1 << kFineBits), 2 << kFineBits) + (1 << (kShift - 1))) >> kShift;
}

/// One step of a convolutional network. Its results are saturated.
///
///     point:   output = second(gated(first(input)))            A GPU runs it only as a `FeatureJob`'s stem.
///     square:  output = second(gated(first(input))) + input
///     down:    output = first(input)
///     up:      output = first(input) + output
struct ConvolutionJob {
  FeatureMap input;
  FeatureMap output;  ///< It must not overlap the input.
  PackedLayer first;
  PackedLayer second{};       ///< Of the kind `point`.
  bool runs_upwards = false;  ///< Asks for the last rows first. It changes no result.

  /// The positions at which sums are made are the pixels of the smaller map.
  [[nodiscard]] AVD_SHARED int columns() const { return lesser(input.width, output.width); }
  [[nodiscard]] AVD_SHARED int rows() const { return lesser(input.height, output.height); }
};

}  // namespace avdenoise
