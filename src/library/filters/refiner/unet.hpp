#pragma once

#include <span>
#include <vector>

#include "kernels/common/convolution.hpp"
#include "src/library/frames/arena.hpp"

namespace avdenoise {

/// The refiner's network, for one size of picture.
///
/// A 3x3 stem leads to the top level. Going down, each level runs its residual pairs, `x + conv(relu(conv(x)))`, and
/// a `down` layer leads to the next. Going up, an `up` layer adds to what the level above held, and that level runs as
/// many pairs again. A 3x3 head gives the output.
///
/// The weights file is little-endian. It has the bytes "AVDU"; 32-bit counts of the input channels, the output channels
/// and the levels; and each level's 32-bit counts of channels and of pairs. Then come the layers in the order in which
/// they run, each with half-precision weights, as [sum][y][x][input], and a bias for each sum. In an `up` layer, sum
/// `(dy * 2 + dx) * outputs + c` is channel c of pixel (2x + dx, 2y + dy).
class UNet {
 public:
  /// Each level below the top halves the size.
  static constexpr int kSizeMultiple = 8;

  /// The size is that of the top level, in multiples of 8 up to 8192. Throws `invalid_argument` for another size, or
  /// for a damaged file. The file is not needed after the call.
  UNet(std::span<const std::byte> weights_file, int width, int height);

  /// Changes the size. Call this before `lay_out`.
  void resize(int width, int height);
  /// How far beyond a band of output rows its inputs reach, where its edges are at multiples of 8. So is the result.
  [[nodiscard]] int margin() const;

  /// Takes the device memory for the weights and the maps.
  void lay_out(Carver& carver);
  /// Call this once, after `lay_out`, and drain the backend afterwards.
  void upload(Backend& backend, Queue queue);

  /// The map for the caller to fill before each run.
  [[nodiscard]] FeatureMap input() const { return maps_[kInput]; }
  [[nodiscard]] FeatureMap output() const { return maps_[kOutput]; }
  /// Enqueues every layer, and returns the map that holds the output until the next run. The input is left intact.
  FeatureMap run(Backend& backend, Queue queue) const;

 private:
  /// Indices into `maps_`. Each level has two maps after these: its features, and the middle of its pairs.
  /// The maps at odd indices share their memory.
  static constexpr int kInput = 0;
  static constexpr int kOutput = 1;
  static constexpr int features_of(int level) { return 2 + 2 * level; }
  static constexpr int middle_of(int level) { return 3 + 2 * level; }
  static constexpr int level_of(int map) { return greater(map / 2 - 1, 0); }

  struct Layer {
    LayerKind kind = LayerKind::same;
    int from = 0;
    int to = 0;
    bool accumulates = false;
    bool rectifies = false;
  };

  void list_layers(std::span<const int> pair_counts);
  [[nodiscard]] LayerShape shape_of(const Layer& layer) const;
  [[nodiscard]] std::size_t packed_size() const;

  std::vector<FeatureMap> maps_;
  std::vector<Layer> layers_;
  /// In the file's order until `upload`, and packed for the device after it.
  std::vector<Half> host_weights_;
  Half* weights_ = nullptr;
};

/// The weights and biases that a layer has in a file.
std::size_t stored_size(const LayerShape& shape);

/// Puts a layer's weights and biases in the order that a device wants. `packed` holds `shape.packed_size()` zeros.
void pack_layer(const LayerShape& shape, DeviceKind device, const Half* stored, Half* packed);

}  // namespace avdenoise
