#include "kernels/device/cuda/early_launch.cuh"
#include "kernels/refiner/cuda/layers.cuh"
#include "kernels/refiner/output.hpp"

// In each of these kernels a block makes one tile. `rows` is its height, a strip's times a power of two.
namespace avdenoise::cuda::refiner {

/// The tile's first position.
__device__ __forceinline__ int2 corner_of_tile(int rows, bool runs_upwards) {
  const int tile_row = static_cast<int>(runs_upwards ? gridDim.y - 1 - blockIdx.y : blockIdx.y);
  return {static_cast<int>(blockIdx.x) * kStripColumns, tile_row * rows};
}

/// The weights have left the cache since the last frame, so the first blocks share out the asking for them.
__device__ __forceinline__ void prefetch_weights(const ConvolutionJob& job) {
  constexpr int kSectorBytes = 32;
  const std::size_t offset =
      (std::size_t{blockIdx.y * gridDim.x + blockIdx.x} * kThreads + own_thread()) * kSectorBytes;
  for (const PackedLayer* layer : {&job.first, &job.second}) {
    if (offset < layer->block_offset(layer->panels, 0)) prefetch(layer->weights + offset);
    if (offset < layer->panels * sizeof(PanelScaling))
      prefetch(reinterpret_cast<const std::byte*>(layer->scalings) + offset);
  }
}

/// The gated activations go in the shared memory after the tile.
AVD_KERNEL(kThreads, 4) convolve_square(const __grid_constant__ ConvolutionJob job, int rows) {
  const int2 corner = corner_of_tile(rows, job.runs_upwards);
  const Tile<1> tile{shared_pieces(), rows};
  const Tile<0> hidden{tile.pieces + job.input.planes() * tile.plane_size(), rows};
  prefetch_weights(job);
  await_earlier_kernel();
  tile.fill(job.input, corner.x, corner.y);
  admit_next_kernel();
  make_layer(job.first, tile,
             [&](int panel, int x, int y, const EightSums& sums) { keep_gated(hidden, panel, x, y, sums); });
  __syncthreads();
  make_layer(job.second, hidden, [&](int panel, int x, int y, const EightSums& sums) {
    const uint2 result = pack_with(sums, own_half(tile.at(x, y, own_plane(panel))));
    if (job.output.contains(corner.x + x, corner.y + y)) {
      own_half(job.output.piece(corner.x + x, corner.y + y, own_plane(panel))) = result;
    }
  });
}

AVD_KERNEL(kThreads, 4) convolve_down(const __grid_constant__ ConvolutionJob job, int rows) {
  const int2 corner = corner_of_tile(rows, job.runs_upwards);
  const Tile<0> tile{shared_pieces(), rows};
  prefetch_weights(job);
  await_earlier_kernel();
  tile.fill<2>(job.input, 2 * corner.x, 2 * corner.y);
  admit_next_kernel();
  make_layer(job.first, tile, [&](int panel, int x, int y, const EightSums& sums) {
    if (job.output.contains(corner.x + x, corner.y + y)) {
      own_half(job.output.piece(corner.x + x, corner.y + y, own_plane(panel))) = pack(sums);
    }
  });
}

/// The output is read into shared memory with the input, so that no sum waits for it.
AVD_KERNEL(kThreads, 4) convolve_up(const __grid_constant__ ConvolutionJob job, int rows) {
  const int2 corner = corner_of_tile(rows, job.runs_upwards);
  const Tile<0> tile{shared_pieces(), rows};
  const Tile<0> before{tile.pieces + job.input.planes() * tile.plane_size(), rows};
  prefetch_weights(job);
  await_earlier_kernel();
  before.start_filling<2>(job.output, 2 * corner.x, 2 * corner.y);
  tile.fill(job.input, corner.x, corner.y);
  admit_next_kernel();
  make_layer(job.first, tile, [&](int panel, int x, int y, const EightSums& sums) {
    const int plane = own_plane(panel);
    const uint2 result = pack_with(sums, own_half(before.at(x, y, plane)));
    if (job.input.contains(corner.x + x, corner.y + y)) {
      own_half(job.output.piece(2 * (corner.x + x) + plane % 2, 2 * (corner.y + y) + plane / 2 % 2, plane / 4)) =
          result;
    }
  });
}

/// A warp makes the last layer's outputs for its strip, and then each of its lanes mixes whole sites.
AVD_KERNEL(kThreads, 4) mix(const __grid_constant__ MixJob job) {
  int2 corner = corner_of_tile(kMixRows, true);
  corner.y += job.first_row;
  const Tile<1> tile{shared_pieces() + kOutputPlanes * kOutputPlanePieces, kMixRows};
  const auto outputs_at = [](int x, int y, int plane) -> uint4& {
    return shared_pieces()[plane * kOutputPlanePieces + y * kStripColumns + x];
  };
  // The features have left the cache by now. A line of it holds half a row of the tile.
  for (int i = own_thread(); i < 2 * kMixRows * feature::kPieces; i += kThreads) {
    const int x = corner.x + i % 2 * (kStripColumns / 2);
    const int y = corner.y - job.top + i / 2 % kMixRows;
    if (job.features.contains(x, y)) prefetch(&job.features.piece(x, y, i / (2 * kMixRows)));
  }
  await_earlier_kernel();
  tile.fill(job.input, corner.x, corner.y - job.top);
  const int top = warp_in_block() * kStripRows;
  make_panel(job.head, 0, tile, top, [&](int x, int y, const EightSums& sums) {
    const auto pair = [&](int first) {
      std::uint32_t word;
      asm("cvt.pack.sat.s16.s32 %0, %2, %1;" : "=r"(word) : "r"(sums[first]), "r"(sums[first + 1]));
      return word;
    };
    outputs_at(x, y, quarter()) = {pair(0), pair(2), pair(4), pair(6)};
  });
  __syncwarp();
  const int x = own_lane() % kStripColumns;
  AVD_NO_UNROLL
  for (int y = top + own_lane() / kStripColumns; y < top + kStripRows; y += kWarpSize / kStripColumns) {
    if (corner.x + x >= job.center.chroma.width || corner.y + y >= job.end_row) break;
    const std::array<uint4, kOutputPlanes> outputs{outputs_at(x, y, 0), outputs_at(x, y, 1), outputs_at(x, y, 2),
                                                   outputs_at(x, y, 3)};
    const auto values = __builtin_bit_cast(std::array<std::int16_t, kRefinerOutputs>, outputs);
    std::array<Piece, feature::kPieces> pieces;
    AVD_UNROLL
    for (int i = 0; i < feature::kPieces; ++i) pieces[i] = job.features.piece(corner.x + x, corner.y + y - job.top, i);
    const MixedSums sums = mixed_sums(
        [&](int channel) -> int { return pieces[channel / kPieceChannels].values[channel % kPieceChannels]; },
        [&](int index) -> int { return values[index]; });
    finish_site(job, corner.x + x, corner.y + y, sums, pieces.back());
  }
}

}  // namespace avdenoise::cuda::refiner
