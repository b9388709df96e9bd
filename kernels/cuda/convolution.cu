#include "kernels/common/convolution.hpp"
#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/stages.hpp"

namespace avdenoise::cuda {
namespace {

/// A warp makes a panel of sums for 16x8 positions, which takes 128 registers a lane. With fewer rows, reading the
/// operands from shared memory would take nearly as long as multiplying them.
constexpr int kWarpColumns = 16;
constexpr int kWarpRows = 8;
constexpr int kProducts = kPanelSums / 8;
constexpr int kThreads = 4 * kWarpSize;

/// Memory moves in pieces of 16 bytes.
constexpr int kPieceHalves = kOctetChannels;
constexpr int kChunkPieces = kChunkInputs / kPieceHalves;
constexpr int kBlockPieces = kBlockWeights / kPieceHalves;

/// How a thread block covers its tile. Its four warps stand two high, and two deep in either columns or panels.
template <int kKernelSide, int kPanelCount, int kChunkCount, int kSliceCount>
struct Tiling {
  static constexpr int kSide = kKernelSide;
  static constexpr int kPanels = kPanelCount;
  static constexpr int kChunks = kChunkCount;  ///< In one slice of the layer's depth.
  static constexpr int kSlices = kSliceCount;  ///< In shared memory at once.

  static constexpr int kColumns = kWarpColumns * 2 / kPanels;
  static constexpr int kRows = kWarpRows * 2;
  static constexpr int kInputColumns = kColumns + kSide - 1;
  static constexpr int kPixelPieces = kChunks * kChunkPieces;
  static constexpr int kRowPieces = kInputColumns * kPixelPieces;
  static constexpr int kInputPieces = (kRows + kSide - 1) * kRowPieces;
  static constexpr int kPanelPieces = kChunks * kSide * kSide * kBlockPieces;

  struct alignas(128) Slice {
    uint4 inputs[kInputPieces];
    uint4 weights[kPanels * kPanelPieces];
  };
  static constexpr int kSharedBytes = kSlices * sizeof(Slice);
  static_assert(kSharedBytes <= 64 << 10, "Turing has no more");

  /// Reorders a pixel's pieces, so that one piece of eight successive pixels meets no bank twice. It is its own
  /// inverse.
  static __device__ __forceinline__ int swizzled(int piece, int column) {
    return piece ^ (column * kPixelPieces / 8 % kPixelPieces);
  }
};

using WideTiling = Tiling<3, 1, 1, 2>;
/// Layers of one tap have little arithmetic to hide their reads behind, so they share inputs more and read further
/// ahead.
using PointTiling = Tiling<1, 2, 2, 3>;

/// The first position and the first panel of a thread block, or of a warp.
struct Corner {
  int x;
  int y;
  int panel;
};

/// One thread's share of bringing slices to shared memory.
template <class T>
class SliceReader {
 public:
  __device__ __forceinline__ SliceReader(const ConvolutionJob& job, Corner tile) : job_(job), panel_(tile.panel) {
    const int left = tile.x - T::kSide / 2;
    const int top = tile.y - T::kSide / 2;
    origin_ = job.input.data + job.input_offset(left, top);
    AVD_UNROLL
    for (int turn = 0; turn < kInputTurns; ++turn) {
      const int row = index_at(turn) / T::kRowPieces;
      const int column = column_at(turn);
      offsets_[turn] = static_cast<int>(job.input_offset(column, row) + job.offset_of_inputs(piece_at(turn)));
      is_inside_[turn] =
          left + column >= 0 && left + column < job.columns() && top + row >= 0 && top + row < job.rows();
    }
  }

  /// Starts a batch of copies for the slice that begins at `chunk`. It is empty if the layer is not that deep.
  __device__ __forceinline__ void start(int chunk, typename T::Slice& slice) const {
    const int chunks_left = job_.shape().chunks() - chunk;
    if (chunks_left > 0) {
      start_inputs(chunk, chunks_left, slice);
      start_weights(chunk, chunks_left, slice);
    }
    end_batch();
  }

 private:
  static constexpr int kInputTurns = divide_up(T::kInputPieces, kThreads);

  static __device__ __forceinline__ int index_at(int turn) { return turn * kThreads + threadIdx.x % kThreads; }
  static __device__ __forceinline__ int column_at(int turn) { return index_at(turn) % T::kRowPieces / T::kPixelPieces; }
  static __device__ __forceinline__ int piece_at(int turn) {
    return T::swizzled(index_at(turn) % T::kPixelPieces, column_at(turn));
  }

  __device__ __forceinline__ void start_inputs(int chunk, int chunks_left, typename T::Slice& slice) const {
    const Half* inputs = origin_ + job_.offset_of_inputs(chunk * kChunkPieces);
    AVD_UNROLL
    for (int turn = 0; turn < kInputTurns; ++turn) {
      if (index_at(turn) >= T::kInputPieces) break;
      start_copy(&slice.inputs[index_at(turn)], inputs + offsets_[turn],
                 is_inside_[turn] && piece_at(turn) / kChunkPieces < chunks_left);
    }
  }

  __device__ __forceinline__ void start_weights(int chunk, int chunks_left, typename T::Slice& slice) const {
    const LayerShape shape = job_.shape();
    AVD_UNROLL
    for (int panel = 0; panel < T::kPanels; ++panel) {
      const Half* weights = job_.weights + shape.block_offset(panel_ + panel, chunk);
      AVD_UNROLL
      for (int turn = 0; turn < divide_up(T::kPanelPieces, kThreads); ++turn) {
        const int index = index_at(turn);
        if (index >= T::kPanelPieces) break;
        start_copy(
            &slice.weights[panel * T::kPanelPieces + index], weights + index * kPieceHalves,
            (panel == 0 || panel_ + panel < shape.panels()) && index / (T::kPanelPieces / T::kChunks) < chunks_left);
      }
    }
  }

  const ConvolutionJob& job_;
  int panel_;
  const Half* origin_;
  int offsets_[kInputTurns];
  bool is_inside_[kInputTurns];
};

/// A lane's part of its warp's sums: one piece of the output at each of two columns, in every row.
class LaneSums {
 public:
  /// Starts from the biases, and from the output if the layer accumulates.
  __device__ __forceinline__ LaneSums(const ConvolutionJob& job, Corner warp) : job_(job) {
    const int first_sum = warp.panel * kPanelSums + lane() % 4 * kPieceHalves;
    const bool exists = first_sum < job.shape().sums();
    const int x = warp.x + lane() / 4;
    output_ = job.output.data + job.output_offset(x, warp.y) + job.offset_of_sums(first_sum / kPieceHalves);
    columns_left_ = exists ? job.columns() - x : 0;
    rows_left_ = job.rows() - warp.y;

    const Piece biases = read(job.weights + job.shape().bias_offset() + first_sum, exists);
    Piece before[kWarpRows][2];
    for_pieces([&](int row, int side, const Half* output, bool is_inside) {
      before[row][side] = read(output, is_inside && job.accumulates);
    });
    AVD_UNROLL
    for (int row = 0; row < kWarpRows; ++row) {
      AVD_UNROLL
      for (int product = 0; product < kProducts; ++product) {
        const float2 bias = unpack_halves(biases.pairs[product]);
        const float2 left = unpack_halves(before[row][0].pairs[product]);
        const float2 right = unpack_halves(before[row][1].pairs[product]);
        sums_[row][product] = {bias.x + left.x, bias.y + left.y, bias.x + right.x, bias.y + right.y};
      }
    }
  }

  /// Adds a slice's products. `warp` is counted from the tile's corner. Each row of inputs is read once for a column of
  /// taps, and serves all the rows of sums that it reaches.
  template <class T>
  __device__ __forceinline__ void add(const typename T::Slice& slice, Corner warp) {
    AVD_UNROLL
    for (int step = 0; step < T::kChunks * T::kSide; ++step) {
      const int chunk = step / T::kSide;
      const int tap_x = step % T::kSide;
      uint4 weights[T::kSide][2];
      AVD_UNROLL
      for (int tap_y = 0; tap_y < T::kSide; ++tap_y) {
        const int block = (chunk * T::kSide + tap_y) * T::kSide + tap_x;
        const uint4* own = &slice.weights[warp.panel * T::kPanelPieces + block * kBlockPieces + lane()];
        weights[tap_y][0] = own[0];
        weights[tap_y][1] = own[kWarpSize];
      }
      const int column = warp.x + tap_x + lane() % kWarpColumns;
      const uint4* own = &slice.inputs[warp.y * T::kRowPieces + column * T::kPixelPieces +
                                       T::swizzled(chunk * kChunkPieces + lane() / kWarpColumns, column)];
      AVD_UNROLL
      for (int input_row = 0; input_row < kWarpRows + T::kSide - 1; ++input_row) {
        const uint4 inputs = load_matrices(own + input_row * T::kRowPieces);
        AVD_UNROLL
        for (int tap_y = 0; tap_y < T::kSide; ++tap_y) {
          const int row = input_row - tap_y;
          if (row >= 0 && row < kWarpRows) add_block(sums_[row], inputs, weights[tap_y]);
        }
      }
    }
  }

  __device__ __forceinline__ void store() const {
    const float lowest = job_.lowest_output();
    const auto limited = [&](float sum) { return fminf(fmaxf(sum, lowest), kLargestHalf); };
    for_pieces([&](int row, int side, Half* output, bool is_inside) {
      const auto pair = [&](int product) {
        const float4 sum = sums_[row][product];
        return pack_halves({limited(side == 0 ? sum.x : sum.z), limited(side == 0 ? sum.y : sum.w)});
      };
      const uint4 piece{pair(0), pair(1), pair(2), pair(3)};
      if (is_inside) *reinterpret_cast<uint4*>(output) = piece;
    });
  }

 private:
  struct Piece {
    std::uint32_t pairs[kProducts];
  };

  static __device__ __forceinline__ int lane() { return threadIdx.x % kWarpSize; }

  static __device__ __forceinline__ Piece read(const Half* from, bool exists) {
    const uint4 piece = exists ? *reinterpret_cast<const uint4*>(from) : uint4{};
    return {{piece.x, piece.y, piece.z, piece.w}};
  }

  static __device__ __forceinline__ void add_block(float4 (&sums)[kProducts], uint4 inputs, const uint4 (&weights)[2]) {
    AVD_UNROLL
    for (int run = 0; run < 2; ++run) {
      multiply_add(sums[2 * run], inputs, {weights[run].x, weights[run].y});
      multiply_add(sums[2 * run + 1], inputs, {weights[run].z, weights[run].w});
    }
  }

  template <class Visit>
  __device__ __forceinline__ void for_pieces(Visit visit) const {
    constexpr int kApart = kWarpColumns / 2;
    const int row_step = static_cast<int>(job_.output_offset(0, 1));
    const int side_step = static_cast<int>(job_.output_offset(kApart, 0));
    AVD_UNROLL
    for (int row = 0; row < kWarpRows; ++row) {
      AVD_UNROLL
      for (int side = 0; side < 2; ++side) {
        visit(row, side, output_ + (row * row_step + side * side_step),
              row < rows_left_ && side * kApart < columns_left_);
      }
    }
  }

  const ConvolutionJob& job_;
  Half* output_;
  int columns_left_;
  int rows_left_;
  float4 sums_[kWarpRows][kProducts];
};

/// A thread block makes the sums of one tile. It goes through the layer's depth in slices, and reads the next ones
/// while it multiplies one. An output is read and written by one lane alone. Blocks that share inputs are launched
/// together, so they find them in the cache.
template <class T>
__global__ void __launch_bounds__(kThreads, 2) convolve(const __grid_constant__ ConvolutionJob job) {
  extern __shared__ __align__(128) uint4 shared_pieces[];
  auto* slices = reinterpret_cast<typename T::Slice*>(shared_pieces);
  const unsigned tile_row = job.runs_upwards ? gridDim.z - 1 - blockIdx.z : blockIdx.z;
  const Corner tile{static_cast<int>(blockIdx.y) * T::kColumns, static_cast<int>(tile_row) * T::kRows,
                    static_cast<int>(blockIdx.x) * T::kPanels};
  const int beside = threadIdx.x / kWarpSize % 2;
  const int below = threadIdx.x / kWarpSize / 2;
  const Corner warp{beside / T::kPanels * kWarpColumns, below * kWarpRows, beside % T::kPanels};

  const SliceReader<T> reader(job, tile);
  constexpr int kAhead = T::kSlices - 1;
  AVD_UNROLL
  for (int slice = 0; slice < kAhead; ++slice) reader.start(slice * T::kChunks, slices[slice]);
  LaneSums sums(job, {tile.x + warp.x, tile.y + warp.y, tile.panel + warp.panel});
  AVD_NO_UNROLL
  for (int slice = 0; slice * T::kChunks < job.shape().chunks(); ++slice) {
    await_batches<kAhead - 1>();
    // Past this barrier the slice is whole, and every warp is done with the one before, whose place is taken next.
    __syncthreads();
    reader.start((slice + kAhead) * T::kChunks, slices[(slice + kAhead) % T::kSlices]);
    sums.add<T>(slices[slice % T::kSlices], warp);
  }
  sums.store();
}

template <class T>
void launch_tiled(const ConvolutionJob& job, cudaStream_t stream) {
  cudaFuncSetAttribute(convolve<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, T::kSharedBytes);
  const dim3 blocks(divide_up(job.shape().panels(), T::kPanels), divide_up(job.columns(), T::kColumns),
                    divide_up(job.rows(), T::kRows));
  convolve<T><<<blocks, kThreads, T::kSharedBytes, stream>>>(job);
}

}  // namespace

void launch(const ConvolutionJob& job, cudaStream_t stream) {
  if (job.kind == LayerKind::same) return launch_tiled<WideTiling>(job, stream);
  launch_tiled<PointTiling>(job, stream);
}

}  // namespace avdenoise::cuda
