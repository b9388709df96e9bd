#pragma once

#include <vector>

#include "kernels/refiner/convolution.hpp"
#include "src/library/chain/arena.hpp"
#include "src/library/chain/weights_file.hpp"

namespace avdenoise {

/// The refiner's network, for one size of picture.
///
/// Its weights file lists the layers in the order in which they run. The first two, a gated 1x1 layer and a dense one,
/// are the stem, which leads from the input to the top level. The last, the head, leads from there to the output.
/// Between them, a gated 3x3 layer and the residual one after it make a pair that adds to its level's map, a `down`
/// layer leads to the next level, and an `up` layer adds to the level above.
class UNet {
 public:
  /// Each level below the top halves the size.
  static constexpr int kSizeMultiple = 8;

  /// The size is that of the top level, in multiples of 8 up to 8192. Throws `invalid_argument` for another size, or
  /// for layers that do not fit together.
  UNet(WeightsFile file, int width, int height);

  /// Changes the size. Call this before `lay_out_maps`.
  void resize(int width, int height);
  /// How far beyond a band of output rows its inputs reach, where its edges are at multiples of 8. So is the result.
  [[nodiscard]] int margin() const;

  void lay_out_weights(Arena& arena) { weights_ = arena.take<std::byte>(offsets_.back()); }
  /// The maps keep nothing from one run to the next.
  void lay_out_maps(Arena& arena);
  /// Call this once, after `lay_out_weights`, and drain the backend afterwards.
  void upload(Backend& backend, Queue queue);

  /// The map for the caller to fill before each run. It is left intact.
  [[nodiscard]] FeatureMap input() const { return maps_[kInput]; }
  [[nodiscard]] int output_channels() const { return file_.layers.back().outputs; }
  /// The caller runs the stem and the head, so that it can fuse them with its own work.
  [[nodiscard]] ConvolutionJob stem() const { return job_of(steps_.front()); }
  [[nodiscard]] PackedLayer head() const { return packed(static_cast<int>(file_.layers.size()) - 1); }
  /// Enqueues all that lies between those two, and returns the map that the head reads.
  FeatureMap run_body(Backend& backend, Queue queue) const;

 private:
  /// Indices into `maps_`. After the input, each level has two maps, between which its pairs alternate.
  static constexpr int kInput = 0;
  static constexpr int level_of(int map) { return greater(map - 1, 0) / 2; }
  static constexpr int first_of(int level) { return 1 + 2 * level; }
  static constexpr int twin_of(int map) { return map % 2 == 1 ? map + 1 : map - 1; }

  /// One job.
  struct Step {
    int layer;  ///< Its first.
    int from;
    int to;
  };

  void list_steps();
  [[nodiscard]] PackedLayer packed(int layer) const;
  [[nodiscard]] ConvolutionJob job_of(const Step& step) const;

  WeightsFile file_;
  std::vector<FeatureMap> maps_;
  std::vector<Step> steps_;
  std::vector<int> skipped_;          ///< For each level but the lowest, its map that waits for those below.
  std::vector<std::size_t> offsets_;  ///< Of each packed layer, and of their end.
  std::vector<std::byte> host_weights_;
  std::byte* weights_ = nullptr;
};

}  // namespace avdenoise
