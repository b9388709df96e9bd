#include "src/library/stages/refiner/unet.hpp"

#include "kernels/device/require.hpp"
#include "src/library/stages/refiner/packing.hpp"

namespace avdenoise {
namespace {

constexpr int kMostLevels = 4;
static_assert(UNet::kSizeMultiple == 1 << (kMostLevels - 1));
/// With this limit, a map has fewer than 2^31 pieces.
constexpr int kLargestSize = 8192;

}  // namespace

UNet::UNet(WeightsFile file, int width, int height) : file_(std::move(file)), maps_(1 + 2 * kMostLevels), offsets_{0} {
  for (const StoredLayer& layer : file_.layers) {
    for (const int channels : {layer.inputs, layer.outputs}) {
      require(channels % kChunkInputs == 0 && channels <= kMostChannels,
              "the refiner's channel counts must be multiples of 32, up to 256");
    }
    offsets_.push_back(offsets_.back() + packed_bytes(layer));
  }
  list_steps();
  resize(width, height);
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
  int rows = 1;  // The head's.
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    const int pitch = 1 << level_of(step->from);
    rows = file_.layers[step->layer].kind == StoredLayer::Kind::gated_square ? rows + pitch : round_up(rows, pitch);
  }
  return round_up(rows, kSizeMultiple);
}

void UNet::list_steps() {
  using enum StoredLayer::Kind;
  const std::vector<StoredLayer>& layers = file_.layers;
  const int head = static_cast<int>(layers.size()) - 1;
  const auto join = [&](int map, int channels) {
    if (maps_[map].channels == 0) maps_[map].channels = channels;
    require(maps_[map].channels == channels, "the refiner's layers disagree about their channels");
  };
  std::array<int, kMostLevels> latest{first_of(0), first_of(1), first_of(2),
                                      first_of(3)};  // Each level's map that was written last.
  int map = kInput;
  for (int index = 0; index < head; ++index) {
    const StoredLayer& first = layers[index];
    const StoredLayer& last = layers[index + (first.is_gated() ? 1 : 0)];
    const int level = level_of(map) + (first.kind == down ? 1 : 0) - (first.kind == up ? 1 : 0);
    const bool is_pair = first.kind == gated_square && last.kind == residual && first.inputs == last.outputs;
    const bool fits =
        map == kInput ? first.kind == gated_point && last.kind == dense : is_pair || level != level_of(map);
    require(fits && level >= 0 && level < kMostLevels && (!first.is_gated() || first.outputs == last.inputs),
            "the refiner's layers are out of order");
    if (is_pair) latest[level] = twin_of(latest[level]);
    if (first.kind == down) {
      require(level > std::ssize(skipped_), "the refiner may descend only once");
      skipped_.push_back(map);
    }
    join(map, first.inputs);
    join(latest[level], last.outputs);
    steps_.push_back({index, map, latest[level]});
    map = latest[level];
    if (first.is_gated()) ++index;
  }
  require(map == latest[0] && layers[head].kind == square, "the refiner's layers do not end at the output");
  join(map, layers[head].inputs);
}

void UNet::lay_out_maps(Arena& arena) {
  maps_[kInput].data = arena.take<Piece>(maps_[kInput].size());
  // While the lower levels run, one of a level's two maps holds nothing, and they take its place.
  std::vector<std::size_t> offsets(maps_.size());
  std::size_t first = 0;
  std::size_t end = 0;
  for (int level = 0; level <= std::ssize(skipped_); ++level) {
    const int kept = level < std::ssize(skipped_) ? skipped_[level] : first_of(level);
    offsets[kept] = first;
    offsets[twin_of(kept)] = first += maps_[kept].size();
    end = greater(end, first + maps_[twin_of(kept)].size());
  }
  Piece* const pieces = arena.take<Piece>(end);
  for (int map = first_of(0); map < std::ssize(maps_) && pieces != nullptr; ++map)
    maps_[map].data = pieces + offsets[map];
}

void UNet::upload(Backend& backend, Queue queue) {
  host_weights_.resize(offsets_.back());
  const Half* values = file_.values.data();
  for (std::size_t i = 0; i < file_.layers.size(); values += file_.layers[i++].size()) {
    pack_layer(file_.layers[i], backend.kind(), values, &host_weights_[offsets_[i]]);
  }
  backend.copy_bytes(queue, weights_, host_weights_.data(), host_weights_.size());
}

PackedLayer UNet::packed(int layer) const {
  return placed_at(shape_of(file_.layers[layer]), weights_ + offsets_[layer]);
}

ConvolutionJob UNet::job_of(const Step& step) const {
  return {maps_[step.from], maps_[step.to], packed(step.layer),
          file_.layers[step.layer].is_gated() ? packed(step.layer + 1) : PackedLayer{}};
}

FeatureMap UNet::run_body(Backend& backend, Queue queue) const {
  for (std::size_t i = 1; i < steps_.size(); ++i) {
    ConvolutionJob job = job_of(steps_[i]);
    // A map may be larger than a GPU's cache, so each job starts with the rows that were written last.
    job.runs_upwards = i % 2 == 1;
    backend.run(queue, job);
  }
  return maps_[steps_.back().to];
}

}  // namespace avdenoise
