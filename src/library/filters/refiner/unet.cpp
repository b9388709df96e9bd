#include "src/library/filters/refiner/unet.hpp"

#include <cstring>
#include <utility>

#include "src/library/options/require.hpp"

namespace avdenoise {
namespace {

static_assert(std::endian::native == std::endian::little, "the weights file is read as it lies");

constexpr int kMostLevels = 4;
static_assert(UNet::kSizeMultiple == 1 << (kMostLevels - 1));
/// With these limits, offsets within a GPU's tile and within a layer's weights fit in 32 bits.
constexpr int kLargestSize = 8192;
constexpr int kMostChannels = 1024;
/// This only keeps a damaged count from listing layers without end.
constexpr int kMostPairs = 64;

/// Takes the fields of a weights file in turn.
class WeightsReader {
 public:
  explicit WeightsReader(std::span<const std::byte> file) : rest_(file) {
    require(std::memcmp(take(4), "AVDU", 4) == 0, "the refiner's weights do not start with AVDU");
  }

  int count(std::string_view name, std::uint32_t low, std::uint32_t high) {
    std::uint32_t value = 0;
    std::memcpy(&value, take(sizeof(value)), sizeof(value));
    require_range(name, value, low, high);
    return static_cast<int>(value);
  }

  int channels() {
    const int value = count("the refiner's channel counts", kChunkInputs, kMostChannels);
    require(value % kChunkInputs == 0, "the refiner's channel counts must be multiples of 16");
    return value;
  }

  /// Takes all that is left, which must be `size` finite numbers.
  std::vector<Half> weights(std::size_t size) {
    const std::byte* bytes = take(size * sizeof(Half));
    require(rest_.empty(), "the refiner's weights go on after the last layer");
    std::vector<Half> values(size);
    std::memcpy(values.data(), bytes, size * sizeof(Half));
    Half largest = 0;
    for (const Half value : values) largest = greater<Half>(largest, value & 0x7FFF);
    require(from_half(largest) <= kLargestHalf, "the refiner's weights must be finite");
    return values;
  }

 private:
  const std::byte* take(std::size_t bytes) {
    require(bytes <= rest_.size(), "the refiner's weights are cut short");
    return std::exchange(rest_, rest_.subspan(bytes)).data();
  }

  std::span<const std::byte> rest_;
};

/// A file numbers the channels of 2x2 pixels pixel by pixel, and a job does so octet by octet.
int number_in_square(int number_in_file, int channels) {
  const int channel = number_in_file % channels;
  return (channel / kOctetChannels * 4 + number_in_file / channels) * kOctetChannels + channel % kOctetChannels;
}

}  // namespace

std::size_t stored_size(const LayerShape& shape) {
  return static_cast<std::size_t>(shape.sums()) * (shape.taps() * shape.depth() + 1);
}

void pack_layer(const LayerShape& shape, DeviceKind device, const Half* stored, Half* packed) {
  const Half* biases = stored + stored_size(shape) - shape.sums();
  std::vector<int> places(shape.depth());
  for (int row = 0; row < shape.sums(); ++row) {
    const int sum = shape.kind == LayerKind::up ? number_in_square(row, shape.outputs) : row;
    for (int column = 0; column < shape.depth(); ++column) {
      const int input = shape.kind == LayerKind::down ? number_in_square(column, shape.inputs) : column;
      places[column] = shape.block_offset(sum / kPanelSums, input / kChunkInputs) +
                       place_in_block(device, sum % kPanelSums, input % kChunkInputs);
    }
    for (int tap = 0; tap < shape.taps(); ++tap) {
      for (const int place : places) packed[tap * kBlockWeights + place] = *stored++;
    }
    packed[shape.bias_offset() + sum] = biases[row];
  }
}

UNet::UNet(std::span<const std::byte> weights_file, int width, int height) {
  WeightsReader file(weights_file);
  maps_.push_back({.channels = file.channels()});
  maps_.push_back({.channels = file.channels()});
  std::vector<int> pair_counts(file.count("the refiner's level count", 1, kMostLevels));
  for (int& pair_count : pair_counts) {
    maps_.insert(maps_.end(), 2, {.channels = file.channels()});
    pair_count = file.count("the refiner's pair counts", 0, kMostPairs);
  }
  resize(width, height);
  list_layers(pair_counts);
  std::size_t size = 0;
  for (const Layer& layer : layers_) size += stored_size(shape_of(layer));
  host_weights_ = file.weights(size);
}

void UNet::resize(int width, int height) {
  for (const int size : {width, height}) {
    require_range("the refiner's width and height", size, kSizeMultiple, kLargestSize);
    require(size % kSizeMultiple == 0, "the refiner's width and height must be multiples of 8");
  }
  for (int map = 0; map < std::ssize(maps_); ++map) {
    maps_[map].width = width >> level_of(map);
    maps_[map].height = height >> level_of(map);
  }
}

int UNet::margin() const {
  int rows = 0;
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    const int pitch = 1 << level_of(layer->from);
    rows = layer->kind == LayerKind::same ? rows + pitch : round_up(rows, pitch);
  }
  return round_up(rows, kSizeMultiple);
}

void UNet::list_layers(std::span<const int> pair_counts) {
  const auto add_pairs = [&](int level) {
    for (int pair = 0; pair < pair_counts[level]; ++pair) {
      layers_.push_back({.from = features_of(level), .to = middle_of(level), .rectifies = true});
      layers_.push_back({.from = middle_of(level), .to = features_of(level), .accumulates = true});
    }
  };
  const int levels = static_cast<int>(pair_counts.size());
  layers_.push_back({.from = kInput, .to = features_of(0)});
  add_pairs(0);
  for (int level = 1; level < levels; ++level) {
    layers_.push_back({LayerKind::down, features_of(level - 1), features_of(level)});
    add_pairs(level);
  }
  for (int level = levels - 2; level >= 0; --level) {
    layers_.push_back(
        {.kind = LayerKind::up, .from = features_of(level + 1), .to = features_of(level), .accumulates = true});
    add_pairs(level);
  }
  layers_.push_back({.from = features_of(0), .to = kOutput});
}

LayerShape UNet::shape_of(const Layer& layer) const {
  return {layer.kind, maps_[layer.from].channels, maps_[layer.to].channels};
}

std::size_t UNet::packed_size() const {
  std::size_t size = 0;
  for (const Layer& layer : layers_) size += shape_of(layer).packed_size();
  return size;
}

void UNet::lay_out(Carver& carver) {
  weights_ = carver.take<Half>(packed_size());
  // The output and the middles of the pairs are never needed at the same time, so they share their memory.
  std::size_t shared_size = 0;
  for (std::size_t map = kInput; map < maps_.size(); map += 2) {
    maps_[map].data = carver.take<Half>(maps_[map].size());
    shared_size = std::max(shared_size, maps_[map + 1].size());
  }
  Half* shared = carver.take<Half>(shared_size);
  for (std::size_t map = kOutput; map < maps_.size(); map += 2) maps_[map].data = shared;
}

void UNet::upload(Backend& backend, Queue queue) {
  std::vector<Half> packed(packed_size());
  const Half* from = host_weights_.data();
  Half* to = packed.data();
  for (const Layer& layer : layers_) {
    const LayerShape shape = shape_of(layer);
    pack_layer(shape, backend.kind(), from, to);
    from += stored_size(shape);
    to += shape.packed_size();
  }
  host_weights_ = std::move(packed);
  backend.copy_bytes(queue, weights_, host_weights_.data(), host_weights_.size() * sizeof(Half));
}

FeatureMap UNet::run(Backend& backend, Queue queue) const {
  const Half* weights = weights_;
  // A map is larger than a GPU's cache, so each layer starts with the rows that were written last.
  bool runs_upwards = false;
  for (const Layer& layer : layers_) {
    runs_upwards = !runs_upwards;
    backend.run(queue, ConvolutionJob{layer.kind, maps_[layer.from], maps_[layer.to], weights, layer.accumulates,
                                      layer.rectifies, runs_upwards});
    weights += shape_of(layer).packed_size();
  }
  return maps_[kOutput];
}

}  // namespace avdenoise
