#include "kernels/device/cuda/launch.hpp"

#include <algorithm>

#include "kernels/device/half.hpp"
#include "kernels/nl4d/cuda/geometry.hpp"
#include "kernels/nl4d/group_search.hpp"

namespace avdenoise::cuda {
namespace {

/// The blocks that `BlockShare` divides a job among.
int blocks_for_groups(const FilterJob& job, int groups_per_block) {
  return job.target_count * divide_up(job.most_groups(), groups_per_block);
}

void launch_thresholds(const FilterJob& job, CUstream stream) {
  using namespace filter;
  static const Kernel kernel("filter", "threshold_groups");
  kernel.launch({blocks_for_groups(job, kGroupsPerBlock), kWarps * kWarpSize}, stream, job);
}

void launch_shrinkage(const FilterJob& job, CUstream stream) {
  using namespace shrinkage;
  static const Kernel kernel("shrinkage", "shrink_groups");
  // The kernel reads each word as a `__half2`.
  const auto twice = [](float value) { return to_half(value) * 0x10001U; };
  Across<LocalWeightsOf<std::uint32_t>> paired;
  std::transform(job.local_weights.begin(), job.local_weights.end(), paired.begin(), [&](const LocalWeights& band) {
    return LocalWeightsOf<std::uint32_t>{twice(band.own), twice(band.neighbors), twice(band.sum_band),
                                         twice(band.sum_band_neighbors), twice(band.differences)};
  });
  kernel.launch({blocks_for_groups(job, kGroupsPerBlock), kWarps * kWarpSize, kSharedBytes}, stream, job, paired);
}

}  // namespace

void launch(const GroupingJob& job, CUstream stream) {
  using namespace group;
  static const Kernel kernel("group", "find_groups");
  int blocks = 0;
  for (int set = 0; set < job.set_count; ++set) blocks += divide_up(job.sets[set].grid.count(), kThreads);
  kernel.launch({blocks, kThreads}, stream, job);
}

void launch(const FilterJob& job, CUstream stream) {
  (job.network == nullptr ? launch_thresholds : launch_shrinkage)(job, stream);
}

void launch(const NormalizeJob& job, CUstream stream) {
  using namespace aggregate;
  static const Kernel kernel("aggregate", "normalize");
  const Extent& largest = job.targets[0].correction;
  const Size3 grid =
      blocks_for(kBlock, divide_up(largest.width, kColumns), divide_up(largest.height, kRows), job.target_count);
  kernel.launch(early({grid, kBlock}), stream, job);
}

}  // namespace avdenoise::cuda
