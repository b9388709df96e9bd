#include "kernels/refiner/output.hpp"

#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/device/cuda/grid.cuh"
#include "kernels/refiner/cuda/layers.cuh"
#include "kernels/refiner/cuda/site_mover.cuh"

namespace avdenoise::cuda::refiner {

/// A thread fills one site's chroma and luma, counted from the corner of each one's border.
AVD_KERNEL(kThreads) pair_frame(const __grid_constant__ PairingJob job) {
  await_earlier_kernel();
  const auto is_within = [](const Extent& plane, int x, int y) {
    return x < plane.width + kPairedBorder && y < plane.height + kPairedBorder;
  };
  const int x = thread_x() - kPairedBorder;
  const int y = thread_y() - kPairedBorder;
  if (is_within(job.paired.chroma, x, y)) job.paired.chroma.row(y)[x] = paired_chroma(job, x, y);
  AVD_UNROLL
  for (int i = 0; i < kSiteLuma; ++i) {
    const int luma_x = 2 * thread_x() + i % 2 - kPairedBorder;
    const int luma_y = 2 * thread_y() + i / 2 - kPairedBorder;
    if (is_within(job.paired.luma, luma_x, luma_y)) {
      job.paired.luma.row(luma_y)[luma_x] = paired_luma(job, luma_x, luma_y);
    }
  }
}

/// A few lanes follow one block, with its pixels in registers. The grid's height is the side.
AVD_KERNEL(kFlowThreads, 8) find_flows(const __grid_constant__ FlowJob job) {
  await_earlier_kernel();
  const FlowJob::Side& side = job.sides[blockIdx.y];
  const Extent& blocks = side.flows[0];
  const int block = lesser(thread_x() / kFlowLanes, blocks.width * blocks.height - 1);  // Spare lanes repeat the last.
  BlockTracker(job, block % blocks.width, block / blocks.width).follow(side);
}

/// What the sites of a block of threads share. They lie in `kWarps` rows from (left, top) on.
class SharedSurroundings {
 public:
  /// The whole block calls this.
  __device__ __forceinline__ void fill(const FeatureJob& job, int left, int top) {
    for (int i = own_thread(); i < kFlowRows * kFlowColumns * kNeighbors; i += kThreads) {
      const Plane<const Flow>& plane = job.neighbors[i / (kFlowRows * kFlowColumns)].flow;
      const int x = i % kFlowColumns;
      const int y = i / kFlowColumns % kFlowRows;
      if (plane.data == nullptr) continue;
      const int block_x = first_flow_block(job.site_x(left)) + x;
      const int block_y = first_flow_block(job.site_y(top)) + y;
      const WeightedFlow flow = flows_[y][x][i / (kFlowRows * kFlowColumns)] = weighted_flow(plane, block_x, block_y);
      if (y != 1) continue;
      // The neighbours have left the cache by now. This row of blocks is the one that the sites lie in.
      const PairedFrame& frame = job.neighbors[i / (kFlowRows * kFlowColumns)].frame;
      const int to_x = block_x * kFlowBlockSide + __float2int_rn(flow.terms[0] / flow.terms[3]);
      const int to_y = block_y * kFlowBlockSide + __float2int_rn(flow.terms[1] / flow.terms[3]);
      const Paired<1>* luma = window_at(frame.luma, to_x + 4, to_y, kFlowBlockSide);
      const Paired<2>* chroma = window_at(frame.chroma, to_x / 2 + 2, to_y / 2, kFlowBlockSide / 2);
      AVD_UNROLL
      for (int row = 0; row < kFlowBlockSide; ++row) prefetch(luma + row * job.center.luma.stride);
      AVD_UNROLL
      for (int row = 0; row < kFlowBlockSide / 2; ++row) prefetch(chroma + row * job.center.chroma.stride);
    }
    // The threads that had no second flow take the second columns.
    for (int i = kThreads - 1 - own_thread(); i < kWarps * kColumns; i += kThreads) {
      const int x = lesser(job.site_x(left) - kMeanRadius + i % kColumns, job.center.chroma.width + kMeanRadius);
      columns_[i / kColumns][i % kColumns] = column_sums(job.center, x, job.site_y(top + i / kColumns));
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ __forceinline__ SiteSurroundings of(const FeatureJob& job, int left, int top, int x,
                                                               int y) const {
    return {&columns_[y - top][job.site_x(x) - job.site_x(left) + kMeanRadius],
            flows_[first_flow_block(job.site_y(y)) - first_flow_block(job.site_y(top))]
                  [first_flow_block(job.site_x(x)) - first_flow_block(job.site_x(left))],
            kFlowColumns * kNeighbors};
  }

 private:
  static constexpr int kColumns = kWarpSize + 2 * kMeanRadius;
  static constexpr int kFlowColumns = 2 * kWarpSize / kFlowBlockSide + 2;
  static constexpr int kFlowRows = divide_up(2 * kWarps, kFlowBlockSide) + 2;

  WeightedFlow flows_[kFlowRows][kFlowColumns][kNeighbors];
  ColorSums columns_[kWarps][kColumns];
};

/// A thread makes all the channels of one site. A warp is a row of sites, which it then takes through the stem, from a
/// tile of its own in which the row's right half lies below its left half.
AVD_KERNEL(kThreads, 6) make_features(const __grid_constant__ FeatureJob job) {
  await_earlier_kernel();
  __shared__ SharedSurroundings surroundings;
  const int left = static_cast<int>(blockIdx.x) * kWarpSize;
  const int top = static_cast<int>(blockIdx.y) * kWarps;
  surroundings.fill(job, left, top);
  const int x = left + own_lane();
  const int y = top + warp_in_block();
  const Tile<0> tile{shared_pieces() + warp_in_block() * stem_pieces(job.stem), kStemRows};
  if (y >= job.features.height) return;
  // Lanes beyond the map repeat its last site, so that the warp never diverges.
  const int column = lesser(x, job.features.width - 1);
  // The tile first holds a plane for each word, so that no two lanes write to one bank.
  std::uint32_t* words = reinterpret_cast<std::uint32_t*>(tile.pieces) + own_lane();
  SiteFeatures<SiteMover>(job, column, y)
      .make(surroundings.of(job, left, top, column, y),
            [&](int index, std::uint32_t word) { words[index * kWarpSize] = word; });
  AVD_UNROLL
  for (int plane = 0; plane < feature::kPieces; ++plane, words += 4 * kWarpSize) {
    const uint4 piece{words[0], words[kWarpSize], words[2 * kWarpSize], words[3 * kWarpSize]};
    __syncwarp();
    tile.pieces[plane * kWarpSize + own_lane()] = piece;
    reinterpret_cast<uint4&>(job.features.piece(column, y, plane)) = piece;
  }
  if (job.stem.first.weights == nullptr) return;

  PackedLayer first = job.stem.first;
  first.chunks = feature::kCount / kChunkInputs;  // As a constant, it lets all of a panel's weights load at once.
  const Tile<0> hidden{tile.pieces + feature::kPieces * kWarpSize, kStemRows};
  __syncwarp();
  AVD_NO_UNROLL
  for (int panel = 0; panel < first.panels; ++panel) {
    make_panel<kStemRows>(first, panel, tile, 0, [&](int tile_x, int tile_y, const EightSums& sums) {
      keep_gated(hidden, panel, tile_x, tile_y, sums);
    });
  }
  __syncwarp();
  AVD_NO_UNROLL
  for (int panel = 0; panel < job.stem.second.panels; ++panel) {
    make_panel<kStemRows>(job.stem.second, panel, hidden, 0, [&](int tile_x, int tile_y, const EightSums& sums) {
      const int site = left + tile_y * kStripColumns + tile_x;
      if (site < job.features.width) own_half(job.stem.output.piece(site, y, own_plane(panel))) = pack(sums);
    });
  }
}

/// A thread writes a short column. The grid's depth is the plane.
AVD_KERNEL(kThreads) blend(const __grid_constant__ BlendJob job) {
  await_earlier_kernel();
  const BlendJob::Target& target = job.targets[blockIdx.z];
  const int x = thread_x();
  if (x >= target.correction.width) return;
  for (int y = thread_y() * kBlendRows; y < lesser((thread_y() + 1) * kBlendRows, target.correction.height); ++y) {
    target.correction.row(y)[x] =
        refined_correction(target.first.row(y)[x], resized_refinement(target, x, y), target.strength);
  }
}

}  // namespace avdenoise::cuda::refiner
