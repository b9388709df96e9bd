#include "kernels/common/convolution.hpp"

#include "kernels/cpu/stages.hpp"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS AVD_UNFIT_TARGETS

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kChunkInputs>;
constexpr int kLanes = hn::MaxLanes(Floats());
/// For the maps, whose channels lie together only within an octet.
using MapFloats = hn::CappedTag<float, kOctetChannels>;

/// A run is the positions whose sums stay in registers, two vectors each. AVX-512 has 32 registers, and AVX2 has 16.
constexpr int kLongestRun = kLanes == 16 ? 12 : 6;
/// Runs at the end of a row are one, two or three times this long.
constexpr int kShortestRun = kLongestRun / 3;

/// A tile is large enough that converting its operands to floats is a few percent of the work, and small enough for a
/// thread's stack.
constexpr int kTileColumns = 48;
constexpr int kTileRows = 4;

template <class Tag>
HWY_INLINE hn::Vec<Tag> load_halves(Tag tag, const Half* from) {
  return hn::PromoteTo(tag,
                       hn::LoadU(hn::Rebind<hwy::float16_t, Tag>(), reinterpret_cast<const hwy::float16_t*>(from)));
}

template <class Tag>
HWY_INLINE void widen(Tag tag, const Half* from, int count, float* to) {
  for (int i = 0; i < count; i += hn::MaxLanes(tag)) hn::Store(load_halves(tag, from + i), tag, to + i);
}

/// Makes the sums for a tile of positions, a panel at a time, going through the layer's depth chunk by chunk. The
/// order of each sum's terms is fixed, so no result depends on the tiles or the threads.
template <int kSide>
class Tile {
 public:
  Tile(const ConvolutionJob& job, int left, int top)
      : job_(job),
        shape_(job.shape()),
        left_(left),
        top_(top),
        columns_(lesser(kTileColumns, job.columns() - left)),
        padded_columns_(round_up(columns_, kShortestRun)),
        rows_(lesser(kTileRows, job.rows() - top)) {}

  void convolve(int panel) {
    const int sum_count = lesser(kPanelSums, shape_.sums() - panel * kPanelSums);
    start_sums(panel);
    for (int chunk = 0; chunk < shape_.chunks(); ++chunk) {
      widen(Floats(), job_.weights + shape_.block_offset(panel, chunk), kSide * kSide * kBlockWeights, weights_);
      for (int input = 0; input < kChunkInputs; input += kOctetChannels) read_inputs(chunk, input);
      for (int sum = 0; sum < sum_count; sum += 2 * kLanes) {
        for (int y = 0; y < rows_; ++y) add_row(y, sum);
      }
    }
    for (int sum = 0; sum < sum_count; sum += hn::MaxLanes(MapFloats())) store_sums(panel, sum);
  }

 private:
  void start_sums(int panel) {
    const Half* biases = job_.weights + shape_.bias_offset() + panel * kPanelSums;
    for (int sum = 0; sum < kPanelSums; sum += kLanes) {
      const auto bias = load_halves(Floats(), biases + sum);
      for (int y = 0; y < rows_; ++y) {
        for (int x = 0; x < padded_columns_; ++x) hn::Store(bias, Floats(), &sums_[y][x][sum]);
      }
    }
  }

  /// Reads the octet that begins at `input` within the chunk.
  void read_inputs(int chunk, int input) {
    const Half* data = job_.input.data + job_.offset_of_inputs((chunk * kChunkInputs + input) / kOctetChannels);
    const int left = left_ - kSide / 2;
    const int width = padded_columns_ + kSide - 1;
    const std::ptrdiff_t step = job_.input_offset(1, 0);
    for (int y = 0; y < rows_ + kSide - 1; ++y) {
      const int row = top_ - kSide / 2 + y;
      const int first = greater(-left, 0);
      const int end = row >= 0 && row < job_.rows() ? lesser(width, job_.columns() - left) : first;
      const std::ptrdiff_t start = job_.input_offset(left, row);
      for (int x = 0; x < width; ++x) {
        if (x >= first && x < end) {
          widen(MapFloats(), data + (start + x * step), kOctetChannels, &inputs_[y][x][input]);
        } else {
          std::fill_n(&inputs_[y][x][input], kOctetChannels, 0.F);
        }
      }
    }
  }

  void add_row(int y, int sum) {
    int x = 0;
    for (; x + kLongestRun <= padded_columns_; x += kLongestRun) add_run<kLongestRun>(x, y, sum);
    if (padded_columns_ - x == 2 * kShortestRun) add_run<2 * kShortestRun>(x, y, sum);
    if (padded_columns_ - x == kShortestRun) add_run<kShortestRun>(x, y, sum);
  }

  template <int kRun>
  HWY_NOINLINE void add_run(int x, int y, int sum) {
    const Floats floats;
    auto* sums = &sums_[y][x];
    hn::Vec<Floats> low[kRun];
    hn::Vec<Floats> high[kRun];
#pragma GCC unroll 12
    for (int i = 0; i < kRun; ++i) {
      low[i] = hn::Load(floats, &sums[i][sum]);
      high[i] = hn::Load(floats, &sums[i][sum + kLanes]);
    }
    const float* weights = weights_ + sum;
    for (int tap_y = 0; tap_y < kSide; ++tap_y) {
      // The taps of one row are successive pixels, so their inputs are too.
      const float* inputs = &inputs_[y + tap_y][x][0];
#pragma GCC unroll 1
      for (const float* end = inputs + kSide * kChunkInputs; inputs < end; ++inputs, weights += kPanelSums) {
        const auto low_weights = hn::Load(floats, weights);
        const auto high_weights = hn::Load(floats, weights + kLanes);
#pragma GCC unroll 12
        for (int i = 0; i < kRun; ++i) {
          const auto input = hn::Set(floats, inputs[i * kChunkInputs]);
          low[i] = hn::MulAdd(input, low_weights, low[i]);
          high[i] = hn::MulAdd(input, high_weights, high[i]);
        }
      }
    }
#pragma GCC unroll 12
    for (int i = 0; i < kRun; ++i) {
      hn::Store(low[i], floats, &sums[i][sum]);
      hn::Store(high[i], floats, &sums[i][sum + kLanes]);
    }
  }

  void store_sums(int panel, int sum) const {
    const MapFloats floats;
    const hn::Rebind<hwy::float16_t, MapFloats> halves;
    Half* data =
        job_.output.data + job_.offset_of_sums((panel * kPanelSums + sum) / kOctetChannels) + sum % kOctetChannels;
    const auto lowest = hn::Set(floats, job_.lowest_output());
    const auto highest = hn::Set(floats, kLargestHalf);
    const bool accumulates = job_.accumulates;
    const std::ptrdiff_t step = job_.output_offset(1, 0);
    for (int y = 0; y < rows_; ++y) {
      Half* row = data + job_.output_offset(left_, top_ + y);
      for (int x = 0, end = columns_; x < end; ++x) {
        auto result = hn::Load(floats, &sums_[y][x][sum]);
        if (accumulates) result = hn::Add(result, load_halves(floats, row + x * step));
        hn::StoreU(hn::DemoteTo(halves, hn::Min(hn::Max(result, lowest), highest)), halves,
                   reinterpret_cast<hwy::float16_t*>(row + x * step));
      }
    }
  }

  alignas(64) float weights_[kSide * kSide * kBlockWeights];
  alignas(64) float inputs_[kTileRows + kSide - 1][kTileColumns + kSide - 1][kChunkInputs];
  alignas(64) float sums_[kTileRows][kTileColumns][kPanelSums];
  const ConvolutionJob& job_;
  LayerShape shape_;
  int left_;
  int top_;
  int columns_;
  int padded_columns_;
  int rows_;
};

template <int kSide>
void convolve_tiles(const ConvolutionJob& job, ThreadPool& pool) {
  const int panels = job.shape().panels();
  const int across = divide_up(job.columns(), kTileColumns);
  pool.for_ranges(divide_up(job.rows(), kTileRows) * across * panels, 1, [&](int first, int end) {
    for (int item = first; item < end; ++item) {
      const int tile = item / panels;
      Tile<kSide>(job, tile % across * kTileColumns, tile / across * kTileRows).convolve(item % panels);
    }
  });
}

}  // namespace

void convolve(const ConvolutionJob& job, ThreadPool& pool) {
  if (job.kind == LayerKind::same) return convolve_tiles<3>(job, pool);
  convolve_tiles<1>(job, pool);
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(ConvolutionJob, convolve);
}  // namespace avdenoise::cpu
#endif
