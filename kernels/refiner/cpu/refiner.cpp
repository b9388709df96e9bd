#include <utility>
#include <vector>

#include "kernels/device/cpu/run.hpp"
#include "kernels/refiner/output.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/refiner/cpu/refiner.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

/// Calls `visit(x, y)` for each pixel of `extent` and of a border round it, with the rows shared among the threads.
template <class Visit>
void for_pixels(ThreadPool& pool, const Extent& extent, int border, const Visit& visit) {
  pool.for_ranges(extent.height + 2 * border, 2, [&](int first, int end) HWY_FLATTEN {
    for (int y = first - border; y < end - border; ++y) {
      for (int x = -border; x < extent.width + border; ++x) visit(x, y);
    }
  });
}

void pair_frame(const PairingJob& job, ThreadPool& pool) {
  const PairedFrame& to = job.paired;
  for_pixels(pool, to.luma, kPairedBorder, [&](int x, int y) { to.luma.row(y)[x] = paired_luma(job, x, y); });
  for_pixels(pool, to.chroma, kPairedBorder, [&](int x, int y) { to.chroma.row(y)[x] = paired_chroma(job, x, y); });
}

void find_flows(const FlowJob& job, ThreadPool& pool) {
  for_pixels(pool, job.sides[0].flows[0], 0, [&](int x, int y) {
    const BlockTracker tracker(job, x, y);
    for (const FlowJob::Side& side : job.sides) tracker.follow(side);
  });
}

/// Interpolates eight values at a time, first down and then across.
class SiteMover {
 public:
  static constexpr int kAtOnce = kNeighbors;

  SiteMover() = default;
  SiteMover(const PairedFrame& frame, int x, int y, const Flow& flow)
      : luma_stride_(frame.luma.stride), chroma_stride_(frame.chroma.stride) {
    // The lanes are luma's two axes, and then chroma's.
    const Lanes moves = Lanes{flow.dx, flow.dy, flow.dx, flow.dy} * Lanes{1, 1, 0.5F, 0.5F};
    Ints wholes = __builtin_convertvector(moves, Ints);
    wholes += __builtin_convertvector(wholes, Lanes) > moves;
    taps_ = cubic_taps(moves - __builtin_convertvector(wholes, Lanes));
    luma_ = window_at(frame.luma, 2 * x + wholes[0] - 1, 2 * y + wholes[1] - 1, 5);
    chroma_ = window_at(frame.chroma, x + wholes[2] - 1, y + wholes[3] - 1, 4);
  }

  [[nodiscard]] SiteRuns fetch() const {
    const Paired<1>* luma = luma_;
    const Paired<2>* chroma = chroma_;
    // Luma's are the four pixels under the taps of each of the site's. Chroma's are two pixels each.
    Eight of_luma[2][2]{};
    Eight of_chroma[2]{};
    AVD_LANES_LOOP
    for (int row = 0; row < 5; ++row, luma += luma_stride_, chroma += chroma_stride_) {
      AVD_LANES_LOOP
      for (int i = 0; i < 2; ++i) {
        if (row > 0) add(of_luma[1][i], taps_[row - 1][1], luma + i);
        if (row < 4) add(of_luma[0][i], taps_[row][1], luma + i);
        if (row < 4) add(of_chroma[i], taps_[row][3], &chroma[2 * i]);
      }
    }
    // These rows are new to the sites a little further down.
    prefetch_further(luma + 2 * luma_stride_);
    prefetch_further(luma + 3 * luma_stride_);
    prefetch_further(chroma);
    const Eight early = __builtin_shufflevector(taps_[0], taps_[1], 0, 0, 4, 4, 2, 2, 6, 6);
    const Eight late = __builtin_shufflevector(taps_[2], taps_[3], 0, 0, 4, 4, 2, 2, 6, 6);
    const Eight across = __builtin_shufflevector(early, late, 0, 1, 2, 3, 8, 9, 10, 11);
    SiteRuns runs;
    AVD_LANES_LOOP
    for (int row = 0; row < 2; ++row) {
      const Eight left = of_luma[row][0] * across;
      const Eight right = of_luma[row][1] * across;
      runs[row] = {folded(__builtin_shufflevector(left, right, 0, 1, 8, 9, 4, 5, 12, 13) +
                          __builtin_shufflevector(left, right, 2, 3, 10, 11, 6, 7, 14, 15))};
    }
    runs[2] = {folded(of_chroma[0] * __builtin_shufflevector(early, early, 4, 4, 4, 4, 6, 6, 6, 6) +
                      of_chroma[1] * __builtin_shufflevector(late, late, 4, 4, 4, 4, 6, 6, 6, 6))};
    return runs;
  }

  static PictureWords pack(const SiteRuns& rounded) {
    using Bytes [[gnu::vector_size(sizeof(Ints))]] = std::uint8_t;
    Ints mingled{};  // Value 4 x run + lane is in byte 4 x lane + run.
    AVD_LANES_LOOP
    for (int run = 0; run < 3; ++run) mingled |= (__builtin_bit_cast(Ints, rounded[run][0]) & 0xFF) << 8 * run;
    const auto bytes = __builtin_bit_cast(Bytes, mingled);
    const auto words = [&]<int... kChannel>(std::integer_sequence<int, kChannel...>) {
      return __builtin_bit_cast(Ints, __builtin_shufflevector(bytes, bytes,
                                                              (place_in_runs(kChannel % kPairChannels) % 4 * 4 +
                                                               place_in_runs(kChannel % kPairChannels) / 4)...));
    }(std::make_integer_sequence<int, sizeof(Bytes)>());
    return __builtin_bit_cast(PictureWords, (std::array{words[0], words[1], words[2]}));
  }

 private:
  using Ints = FourOf<std::int32_t>;
  using Eight [[gnu::vector_size(2 * sizeof(Lanes))]] = float;

  /// Adds the eight samples from `pixels` on.
  static HWY_INLINE void add(Eight& sums, float weight, const void* pixels) {
    using Samples [[gnu::vector_size(sizeof(Eight) / 2)]] = Sample;
    using EightInts [[gnu::vector_size(sizeof(Eight))]] = std::int32_t;
    Samples s;
    std::memcpy(&s, pixels, sizeof(s));
    sums += weight * __builtin_convertvector((EightInts{s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]}), Eight);
  }
  static HWY_INLINE Lanes folded(const Eight& values) {
    return __builtin_shufflevector(values, values, 0, 1, 2, 3) + __builtin_shufflevector(values, values, 4, 5, 6, 7);
  }

  std::array<Lanes, 4> taps_;
  const Paired<1>* luma_;
  const Paired<2>* chroma_;
  int luma_stride_;
  int chroma_stride_;
};

void make_features(const FeatureJob& job, ThreadPool& pool) {
  pool.for_ranges(job.features.height, 2, [&](int first, int end) HWY_FLATTEN {
    const FeatureMap map = job.features;
    std::vector<ColorSums> columns(job.center.chroma.width + 2 * kMeanRadius);
    const int flow_columns = first_flow_block(job.center.chroma.width - 1) + 3;
    std::vector<WeightedFlow> flows(static_cast<std::size_t>(2 * kNeighbors) * flow_columns);
    for (int y = first; y < end; ++y) {
      for (int i = 0; i < std::ssize(columns); ++i)
        columns[i] = column_sums(job.center, i - kMeanRadius, job.site_y(y));
      const int flow_top = first_flow_block(job.site_y(y));
      for (int i = 0; i < std::ssize(flows) && (y == first || flow_top != first_flow_block(job.site_y(y - 1))); ++i) {
        const Plane<const Flow>& plane = job.neighbors[i % kNeighbors].flow;
        const int block = i / kNeighbors;
        if (plane.data != nullptr)
          flows[i] = weighted_flow(plane, block % flow_columns - 1, flow_top + block / flow_columns);
      }
      for (int x = 0; x < job.features.width; ++x) {
        const SiteSurroundings surroundings{
            &columns[job.site_x(x) + kMeanRadius],
            &flows[static_cast<std::size_t>(first_flow_block(job.site_x(x)) + 1) * kNeighbors],
            flow_columns * kNeighbors};
        std::array<std::uint32_t, feature::kCount / kWordChannels> words;
        SiteFeatures<SiteMover>(job, x, y).make(surroundings,
                                                [&](int index, std::uint32_t word) { words[index] = word; });
        const auto pieces = std::bit_cast<std::array<Piece, feature::kPieces>>(words);
        for (int plane = 0; plane < feature::kPieces; ++plane) map.piece(x, y, plane) = pieces[plane];
      }
    }
  });
  if (job.stem.first.weights != nullptr) run(job.stem, pool);
}

void blend(const BlendJob& job, ThreadPool& pool) {
  for (int plane = 0; plane < job.target_count; ++plane) {
    const BlendJob::Target target = job.targets[plane];
    for_pixels(pool, target.correction, 0, [=](int x, int y) {
      target.correction.row(y)[x] =
          refined_correction(target.first.row(y)[x], resized_refinement(target, x, y), target.strength);
    });
  }
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(PairingJob, pair_frame);
AVD_DISPATCH(FlowJob, find_flows);
AVD_DISPATCH(FeatureJob, make_features);
AVD_DISPATCH(BlendJob, blend);
}  // namespace avdenoise::cpu
#endif
