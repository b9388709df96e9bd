// The network's layers, and the mix that is fused with the last.

#define HWY_WANT_AVX3_DL  // It has VNNI.
#include <cstring>
#include <vector>

#include "kernels/device/cpu/run.hpp"
#include "kernels/refiner/output.hpp"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS AVD_UNFIT_TARGETS

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/refiner/cpu/convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::int32_t, kPanelSums / 2>;
using Vector = hn::Vec<Words>;
constexpr int kLanes = hn::MaxLanes(Words());

/// A word holds four inputs, or four of a sum's weights. VNNI multiplies all four in one instruction. Other sets take
/// two 16-bit numbers at a time, so there a word is split in two parts: its even bytes and its odd ones.
constexpr int kParts = HWY_TARGET == HWY_AVX3_DL ? 1 : 2;
constexpr int kPieceWords = kPieceChannels / 4;
constexpr int kChunkWords = kChunkInputs / 4;

#if HWY_TARGET == HWY_AVX3_DL
HWY_INLINE Vector part_of_weights(Vector weights, int /*part*/) { return weights; }
HWY_INLINE Vector add_products(Vector sums, Vector inputs, Vector weights) {
  // Highway 1.0 checks for this instruction at run time, but does not enable its intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sums;
}
#elif HWY_TARGET == HWY_SCALAR
HWY_INLINE Vector part_of_weights(Vector weights, int part) { return Vector(weights.raw >> 8 * part); }
HWY_INLINE Vector add_products(Vector sums, Vector inputs, Vector weights) {
  return Vector(sums.raw + (inputs.raw & 0xFF) * static_cast<std::int8_t>(weights.raw) +
                (inputs.raw >> 16) * static_cast<std::int8_t>(weights.raw >> 16));
}
#else
using Shorts = hn::Repartition<std::int16_t, Words>;
HWY_INLINE Vector part_of_weights(Vector weights, int part) {
  const auto shorts = hn::BitCast(Shorts(), weights);
  return hn::BitCast(Words(), hn::ShiftRight<8>(part == 0 ? hn::ShiftLeft<8>(shorts) : shorts));
}
HWY_INLINE Vector add_products(Vector sums, Vector inputs, Vector weights) {
  Vector rest = hn::Zero(Words());
  const Vector first = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(Shorts(), inputs),
                                                     hn::BitCast(Shorts(), weights), hn::Zero(Words()), rest);
  return hn::Add(sums, hn::RearrangeToOddPlusEven(first, rest));
}
#endif

/// A run is the positions whose sums stay in registers, two vectors each. AVX-512 has 32 registers, and AVX2 has 16.
constexpr int kRun = kLanes == 16 ? 12 : 4;
/// A tile's positions share each panel of weights while it is in the cache.
constexpr int kTileColumns = 24;
constexpr int kTileRows = 8;

using PanelSums = std::array<std::int32_t, kPanelSums>;

/// Asks for the row of the tile that follows the one at `left`. A tile has more rows than the processor follows by
/// itself.
HWY_INLINE void prefetch_next(const FeatureMap& map, int left, int y, int plane, int columns = kTileColumns) {
  constexpr int kLinePieces = 64 / sizeof(Piece);
  for (int x = left + columns; x <= left + 2 * columns && map.contains(x, y); x += kLinePieces) {
    __builtin_prefetch(&map.piece(x, y, plane), 0, 2);
  }
}

/// A layer's inputs for a tile, plus `kCpuInputOffset`. A chunk's words lie side by side, and so do a row's chunks.
template <int kMargin>
class Tile {
 public:
  explicit Tile(int chunks) : words_(static_cast<std::size_t>(chunks) * kChunkSize) {}

  HWY_INLINE void put(int x, int y, int plane, const Piece& piece) {
    std::array<std::uint32_t, kPieceWords> words;
    std::memcpy(words.data(), &piece, sizeof(piece));
    std::uint32_t* to = &words_[index(x, y, plane / kChunkPieces) + plane % kChunkPieces * kPieceWords];
    for (int part = 0; part < kParts; ++part, to += kPartSize) {
      std::array<std::uint32_t, kPieceWords> parts;
      for (int i = 0; i < kPieceWords; ++i) {
        const std::uint32_t word = words[i] ^ kCpuInputOffset * 0x01010101U;
        parts[i] = kParts == 1 ? word : word >> 8 * part & 0x00FF00FF;
      }
      std::memcpy(to, parts.data(), sizeof(parts));
    }
  }

  /// The map's pixel (left, top) goes to (0, 0). With a `kStride` of 2, each of the four pixels of a square gets planes
  /// of its own.
  template <int kStride = 1>
  void fill(const FeatureMap map, int left, int top) {
    for (int plane = 0; plane < map.planes(); ++plane) {
      for (int y = -kMargin; y < kTileRows * kStride + kMargin; ++y) {
        prefetch_next(map, left, top + y, plane, kTileColumns * kStride);
        for (int x = -kMargin; x < kTileColumns * kStride + kMargin; ++x) {
          put(x / kStride, y / kStride, (plane * kStride + y % kStride) * kStride + x % kStride,
              map.contains(left + x, top + y) ? map.piece(left + x, top + y, plane) : Piece{});
        }
      }
    }
  }

  /// Calls `visit(panel, x, y, sums)` for the first `columns` x `rows` positions.
  template <class Visit>
  void convolve(const PackedLayer& layer, int columns, int rows, Visit visit) const {
    for (int panel = 0; panel < layer.panels; ++panel) {
      for (int y = 0; y < rows; ++y) {
        for (int left = 0; left < columns; left += kRun) {
          alignas(64) std::array<PanelSums, kRun> sums;
          for (int first = 0; first < kPanelSums; first += 2 * kLanes) make_run(layer, panel, first, left, y, sums);
          for (int i = 0; i < lesser(kRun, columns - left); ++i) visit(panel, left + i, y, sums[i]);
        }
      }
    }
  }

 private:
  static constexpr int kSide = 2 * kMargin + 1;
  static constexpr int kRowSize = (kTileColumns + 2 * kMargin) * kChunkWords;
  static constexpr int kPartSize = (kTileRows + 2 * kMargin) * kRowSize;
  static constexpr int kChunkSize = kParts * kPartSize;

  static int index(int x, int y, int chunk) {
    return chunk * kChunkSize + (y + kMargin) * kRowSize + (x + kMargin) * kChunkWords;
  }

  /// Makes two vectors of a panel's sums, from the `first` on, for a run of positions.
  HWY_NOINLINE void make_run(const PackedLayer& layer, int panel, int first, int x, int y,
                             std::array<PanelSums, kRun>& sums) const {
    const Words words;
    const PanelScaling& scaling = layer.scalings[panel];
    Vector low[kRun];
    Vector high[kRun];
#pragma GCC unroll 12
    for (int i = 0; i < kRun; ++i) {
      low[i] = hn::LoadU(words, &scaling.biases[first]);
      high[i] = hn::LoadU(words, &scaling.biases[first + kLanes]);
    }
    const auto* weights = reinterpret_cast<const std::int32_t*>(layer.weights + layer.block_offset(panel, 0)) + first;
    for (int row = 0; row < layer.chunks * kSide; ++row) {
      const std::uint32_t* inputs = &words_[index(x - kMargin, y - kMargin + row % kSide, row / kSide)];
#pragma GCC unroll 1
      for (const std::uint32_t* end = inputs + kSide * kChunkWords; inputs < end; ++inputs, weights += kPanelSums) {
#pragma GCC unroll 2
        for (int part = 0; part < kParts; ++part) {
          const Vector low_weights = part_of_weights(hn::LoadU(words, weights), part);
          const Vector high_weights = part_of_weights(hn::LoadU(words, weights + kLanes), part);
#pragma GCC unroll 12
          for (int i = 0; i < kRun; ++i) {
            const Vector input = hn::Set(words, static_cast<std::int32_t>(inputs[part * kPartSize + i * kChunkWords]));
            low[i] = add_products(low[i], input, low_weights);
            high[i] = add_products(high[i], input, high_weights);
          }
        }
      }
    }
    const Vector low_shifts = hn::LoadU(words, &scaling.shifts[first]);
    const Vector high_shifts = hn::LoadU(words, &scaling.shifts[first + kLanes]);
#pragma GCC unroll 12
    for (int i = 0; i < kRun; ++i) {
      hn::Store(low[i] >> low_shifts, words, &sums[i][first]);
      hn::Store(high[i] >> high_shifts, words, &sums[i][first + kLanes]);
    }
  }

  std::vector<std::uint32_t> words_;
};

using Bytes = hn::Rebind<std::int8_t, Words>;

/// The piece of these `kPieceChannels` values plus those of `before`, saturated.
HWY_INLINE Piece piece_of(const std::int32_t* values, const Piece& before = {}) {
  Piece piece;
  for (int i = 0; i < kPieceChannels; i += kLanes) {
    const Vector sums =
        hn::Add(hn::Load(Words(), values + i), hn::PromoteTo(Words(), hn::LoadU(Bytes(), &before.values[i])));
    hn::StoreU(hn::DemoteTo(Bytes(), sums), Bytes(), &piece.values[i]);
  }
  return piece;
}

HWY_INLINE Piece gated_piece(const PanelSums& sums) {
  alignas(64) std::array<std::int32_t, kPieceChannels> values;
  AVD_VECTOR_LOOP
  for (int i = 0; i < kPieceChannels; ++i)
    values[i] = gated(sums[gated_sum(DeviceKind::cpu, i, false)], sums[gated_sum(DeviceKind::cpu, i, true)]);
  return piece_of(values.data());
}

/// Calls `visit(left, top, columns, rows)` for each tile of an area. `make_visit` gives each thread's own.
template <class MakeVisit>
void for_tiles(ThreadPool& pool, int width, int height, MakeVisit make_visit) {
  pool.for_ranges(divide_up(height, kTileRows), 1, [&](int first, int end) {
    auto visit = make_visit();
    for (int top = first * kTileRows; top < end * kTileRows; top += kTileRows) {
      for (int left = 0; left < width; left += kTileColumns) {
        visit(left, top, lesser(kTileColumns, width - left), lesser(kTileRows, height - top));
      }
    }
  });
}

template <LayerKind kKind>
class Convolver {
 public:
  explicit Convolver(const ConvolutionJob& job) : job_(job), inputs_(job.first.chunks), hidden_(job.second.chunks) {}

  HWY_FLATTEN void operator()(int left, int top, int columns, int rows) {
    constexpr int kStride = kKind == LayerKind::down ? 2 : 1;
    const FeatureMap input = job_.input;
    const FeatureMap output = job_.output;
    inputs_.template fill<kStride>(input, kStride * left, kStride * top);
    const auto store = [=](int panel, int x, int y, const PanelSums& sums) {
      for (int half = 0; half < kChunkPieces; ++half) {
        const int plane = panel * kChunkPieces + half;
        if (x == 0 && kKind != LayerKind::up) prefetch_next(output, left, top + y, plane);
        if (x == 0 && kKind == LayerKind::up && plane % 2 == 0)
          prefetch_next(output, 2 * left, 2 * (top + y) + plane / 2 % 2, plane / 4, 2 * kTileColumns);
        Piece& to = kKind == LayerKind::up
                        ? output.piece(2 * (left + x) + plane % 2, 2 * (top + y) + plane / 2 % 2, plane / 4)
                        : output.piece(left + x, top + y, plane);
        const Piece before = kKind == LayerKind::up       ? to
                             : kKind == LayerKind::square ? input.piece(left + x, top + y, plane)
                                                          : Piece{};
        to = piece_of(sums.data() + half * kPieceChannels, before);
      }
    };
    if constexpr (kKind == LayerKind::down || kKind == LayerKind::up) {
      inputs_.convolve(job_.first, columns, rows, store);
    } else {
      inputs_.convolve(job_.first, columns, rows, [&](int panel, int x, int y, const PanelSums& sums) {
        hidden_.put(x, y, panel, gated_piece(sums));
      });
      hidden_.convolve(job_.second, columns, rows, store);
    }
  }

 private:
  const ConvolutionJob& job_;
  Tile<kKind == LayerKind::square ? 1 : 0> inputs_;
  Tile<0> hidden_;
};

class Mixer {
 public:
  explicit Mixer(const MixJob& job) : job_(job), inputs_(job.head.chunks) {}

  HWY_FLATTEN void operator()(int left, int top, int columns, int rows) {
    inputs_.fill(job_.input, left, job_.first_row + top - job_.top);
    inputs_.convolve(job_.head, columns, rows, [&](int /*panel*/, int x, int y, const PanelSums& sums) {
      const hn::Rebind<std::int16_t, Words> shorts;
      std::array<std::int16_t, kPanelSums> outputs;
      for (int i = 0; i < kPanelSums; i += kLanes)
        hn::StoreU(hn::DemoteTo(shorts, hn::Load(Words(), &sums[i])), shorts, &outputs[i]);
      spread(outputs, outputs_.data(), y * kTileColumns + x);
      for (int plane = 0; plane < feature::kPieces; ++plane) {
        if (x == 0) prefetch_next(job_.features, left, job_.first_row + top + y - job_.top, plane);
        const Piece& piece = job_.features.piece(left + x, job_.first_row + top + y - job_.top, plane);
        spread(piece, &features_[static_cast<std::size_t>(plane) * kPieceWords], y * kTileColumns + x);
      }
    });
    add_up();
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        MixedSums sums;
        for (int i = 0; i < kSiteValues; ++i) sums.sums[i] = sums_[i][y * kTileColumns + x];
        for (int i = 0; i < 2; ++i) sums.energies[i] = sums_[kSiteValues + i][y * kTileColumns + x];
        const int row = job_.first_row + top + y;
        finish_site(job_, left + x, row, sums, job_.features.piece(left + x, row - job_.top, feature::kPieces - 1));
      }
    }
  }

 private:
  /// A word for each site of a tile, so that a vector holds the same word of many sites.
  using WordPlane = std::array<std::int32_t, kTileRows * kTileColumns>;

  template <class Values>
  static HWY_INLINE void spread(const Values& values, WordPlane* planes, int site) {
    const auto words = std::bit_cast<std::array<std::int32_t, sizeof(Values) / sizeof(std::int32_t)>>(values);
    for (std::size_t i = 0; i < words.size(); ++i) planes[i][site] = words[i];
  }

  HWY_INLINE void add_up() {
    for (int site = 0; site < kTileRows * kTileColumns; ++site) {
      const MixedSums sums =
          mixed_sums([&](int channel) { return features_[channel / 4][site] << (24 - channel % 4 * 8) >> 24; },
                     [&](int index) { return outputs_[index / 2][site] << (16 - index % 2 * 16) >> 16; });
      AVD_LANES_LOOP
      for (int i = 0; i < kSiteValues + 2; ++i)
        sums_[i][site] = i < kSiteValues ? sums.sums[i] : sums.energies[i - kSiteValues];
    }
  }

  const MixJob& job_;
  Tile<1> inputs_;
  alignas(64) std::array<WordPlane, feature::kCount / 4> features_{};
  alignas(64) std::array<WordPlane, kRefinerOutputs / 2> outputs_{};
  alignas(64) std::array<WordPlane, kSiteValues + 2> sums_{};
};

template <LayerKind kKind>
void convolve_tiles(const ConvolutionJob& job, ThreadPool& pool) {
  for_tiles(pool, job.columns(), job.rows(), [&] { return Convolver<kKind>(job); });
}

}  // namespace

void convolve(const ConvolutionJob& job, ThreadPool& pool) {
  if (job.first.kind == LayerKind::point) return convolve_tiles<LayerKind::point>(job, pool);
  if (job.first.kind == LayerKind::square) return convolve_tiles<LayerKind::square>(job, pool);
  if (job.first.kind == LayerKind::down) return convolve_tiles<LayerKind::down>(job, pool);
  convolve_tiles<LayerKind::up>(job, pool);
}

void mix(const MixJob& job, ThreadPool& pool) {
  for_tiles(pool, job.center.chroma.width, job.end_row - job.first_row, [&] { return Mixer(job); });
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(ConvolutionJob, convolve);
AVD_DISPATCH(MixJob, mix);
}  // namespace avdenoise::cpu
#endif
