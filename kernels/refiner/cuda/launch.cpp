#include "kernels/device/cuda/launch.hpp"

#include "kernels/device/require.hpp"
#include "kernels/refiner/cuda/geometry.hpp"
#include "kernels/refiner/output.hpp"

namespace avdenoise::cuda {

using namespace refiner;

namespace {

std::size_t bytes_of(int pieces) { return sizeof(Piece) * pieces; }

/// The shared memory for a tile of the job's input, and of its gated activations or of the output that it adds to.
std::size_t shared_bytes(const ConvolutionJob& job, int rows) {
  const int others = job.first.kind == LayerKind::up ? job.first.panels : job.second.chunks;
  const int margin = job.first.kind == LayerKind::square ? 1 : 0;
  return bytes_of(kChunkPieces * (job.first.chunks * plane_pieces(rows, margin) + others * plane_pieces(rows, 0)));
}

/// A higher tile reads less margin and shares more weights, but a small map must still give every multiprocessor some.
int tile_rows(const ConvolutionJob& job) {
  constexpr int kLeastTiles = 500;
  // These were the fastest on an H200. A pair of one chunk needs the height to give every warp a share of its 1x1
  // layer.
  const std::size_t most_bytes = (job.first.kind == LayerKind::square && job.first.chunks == 1 ? 20 : 12) << 10;
  int rows = 8 * kStripRows;
  const auto tiles = [&] { return divide_up(job.columns(), kStripColumns) * divide_up(job.rows(), rows); };
  while (rows > kStripRows && (tiles() < kLeastTiles || shared_bytes(job, rows) > most_bytes)) rows /= 2;
  return rows;
}

}  // namespace

void launch(const ConvolutionJob& job, CUstream stream) {
  static const Kernel square("convolution", "convolve_square");
  static const Kernel down("convolution", "convolve_down");
  static const Kernel up("convolution", "convolve_up");
  const LayerKind kind = job.first.kind;
  require(kind != LayerKind::point, "a GPU runs a pair of 1x1 layers only with the features");
  const int rows = tile_rows(job);
  const Size3 grid = blocks_for({kStripColumns, rows}, job.columns(), job.rows());
  const Kernel& kernel = kind == LayerKind::square ? square : kind == LayerKind::down ? down : up;
  kernel.launch(early({grid, kThreads, shared_bytes(job, rows)}), stream, job, rows);
}

void launch(const PairingJob& job, CUstream stream) {
  static const Kernel kernel("refiner", "pair_frame");
  const Extent& sites = job.paired.chroma;
  kernel.launch(early({blocks_for(kBlock, sites.width + 2 * kPairedBorder, sites.height + 2 * kPairedBorder), kBlock}),
                stream, job);
}

void launch(const FlowJob& job, CUstream stream) {
  static const Kernel kernel("refiner", "find_flows");
  const Extent& blocks = job.sides[0].flows[0];
  kernel.launch(early({blocks_for(kFlowThreads, blocks.width * blocks.height * kFlowLanes, 2), kFlowThreads}), stream,
                job);
}

void launch(const FeatureJob& job, CUstream stream) {
  static const Kernel kernel("refiner", "make_features");
  const Size3 grid = blocks_for(kBlock, job.features.width, job.features.height);
  kernel.launch(early({grid, kThreads, bytes_of(kWarps * stem_pieces(job.stem))}), stream, job);
}

void launch(const MixJob& job, CUstream stream) {
  static const Kernel kernel("convolution", "mix");
  const Size3 grid = blocks_for({kStripColumns, kMixRows}, job.center.chroma.width, job.end_row - job.first_row);
  const int pieces = kOutputPlanes * kOutputPlanePieces + job.input.planes() * plane_pieces(kMixRows, 1);
  kernel.launch(early({grid, kThreads, bytes_of(pieces)}), stream, job);
}

void launch(const BlendJob& job, CUstream stream) {
  static const Kernel kernel("refiner", "blend");
  const Extent& largest = job.targets[0].correction;
  kernel.launch(
      early({blocks_for(kBlock, largest.width, divide_up(largest.height, kBlendRows), job.target_count), kBlock}),
      stream, job);
}

}  // namespace avdenoise::cuda
