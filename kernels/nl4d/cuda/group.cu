#include "kernels/nl4d/group_search.hpp"

#include <functional>

#include "kernels/device/cuda/grid.cuh"
#include "kernels/motion/cuda/packed_rows.cuh"
#include "kernels/nl4d/cuda/geometry.hpp"

namespace avdenoise::cuda::group {

/// Holds the reference's window in registers.
class PatchMatcher {
 public:
  __device__ PatchMatcher(const std::uint8_t* reference, int stride) : stride_(stride) {
    const PackedRows rows(reference - kWindowMargin * (stride + 1), stride);
    AVD_UNROLL
    for (int y = 0; y < kWindowSide; ++y) window_[y] = rows.row<kWindowSide / 4>(y);
    own_energies_ = {energy_of_middle<kPatchSide>(), energy_of_middle<kWindowSide>()};
  }

  [[nodiscard]] __device__ __forceinline__ WindowCosts window_costs(const std::uint8_t* patch) const {
    return costs_from<kWindowSide, 3, 3>(patch - (kWindowMargin + 1) * (stride_ + 1));
  }
  /// The two windows lie diagonally to each other, so they and the patch share the loads of a square that is one pixel
  /// larger.
  [[nodiscard]] __device__ __forceinline__ MoveScore score_move(const std::uint8_t* patch, int dx, int dy) const {
    const int own_column = dx < 0;
    const int across_column = dx > 0;
    const bool is_upwards = dy < 0;
    const ScatteredRows rows(patch - (kWindowMargin + is_upwards) * stride_ - kWindowMargin - own_column, stride_);
    Comparison upper{own_energies_[1]};
    Comparison lower{own_energies_[1]};
    Comparison middle{own_energies_[0]};
    std::uint32_t sum = 0;
    auto above = rows.pixels<kWindowSide + 1>(0);
    AVD_UNROLL
    for (int y = 0; y < kWindowSide; ++y) {
      const auto below = rows.pixels<kWindowSide + 1>(y + 1);
      AVD_UNROLL
      for (int i = 0; i < kWindowSide / 4; ++i) {
        upper.add(window_[y].words[i], above.shifted(i, is_upwards ? own_column : across_column));
        lower.add(window_[y].words[i], below.shifted(i, is_upwards ? across_column : own_column));
      }
      if (y >= kWindowMargin && y < kWindowMargin + kPatchSide) {
        AVD_UNROLL
        for (int i = 0; i < kPatchSide / 4; ++i) {
          const std::uint32_t high = above.shifted(i, kWindowMargin + own_column);
          const std::uint32_t low = below.shifted(i, kWindowMargin + own_column);
          middle.add(window_[y].from(kWindowMargin + 4 * i), is_upwards ? low : high);
          Words<1>{is_upwards ? low : high}.add_to(sum);
        }
      }
      above = below;
    }
    return {{middle.cost(), static_cast<int>(sum)},
            is_upwards ? lower.cost() : upper.cost(),
            is_upwards ? upper.cost() : lower.cost()};
  }
  [[nodiscard]] __device__ __forceinline__ RunCosts run_costs(const std::uint8_t* patch) const {
    return costs_from<kPatchSide, 1, kRunLength>(patch);
  }
  [[nodiscard]] __device__ __forceinline__ PatchScore score(const std::uint8_t* patch) const {
    std::uint32_t sum = 0;
    const auto add_up = [&](const Words<kPatchSide / 4>& row) { row.add_to(sum); };
    const std::uint32_t cost = costs_from<kPatchSide, 1, 1>(patch, add_up)[0];
    return {cost, static_cast<int>(sum)};
  }

  [[nodiscard]] __device__ __forceinline__ int patch_sum(const std::uint8_t* patch) const {
    return PackedRows(patch, stride_).sum<kPatchSide>();
  }

 private:
  /// A sum of squared differences is the two energies less twice the sum of products. That needs only `dp4a`, which
  /// every generation has.
  struct Comparison {
    std::uint32_t energies;  ///< It starts as the reference's.
    std::uint32_t products = 0;

    __device__ __forceinline__ void add(std::uint32_t own, std::uint32_t other) {
      add_products(energies, other, other);
      add_products(products, own, other);
    }
    [[nodiscard]] __device__ __forceinline__ std::uint32_t cost() const { return energies - 2 * products; }
  };

  /// Compares the middle `kSide` pixels of the window with the squares at `kColumns` x `kRows` places from `first`.
  /// This is a `Comparison` for each, but squares that lie one above another share most of their energy. `visit` sees
  /// each row.
  template <int kSide, int kColumns, int kRows, class Visit = std::identity>
  [[nodiscard]] __device__ __forceinline__ std::array<std::uint32_t, kColumns * kRows> costs_from(
      const std::uint8_t* first, Visit visit = {}) const {
    constexpr int kInset = (kWindowSide - kSide) / 2;
    std::array<std::uint32_t, kColumns * kRows> costs{};
    std::array<std::uint32_t, kColumns * kRows> products{};
    std::array<std::uint32_t, kColumns> energies{};  // Of the rows so far.
    const ScatteredRows rows(first, stride_);
    AVD_UNROLL
    for (int y = 0; y < kSide + kRows - 1; ++y) {
      const auto row = rows.pixels<kSide + kColumns - 1>(y);
      static_cast<void>(visit(row));
      AVD_UNROLL
      for (int column = 0; column < kColumns; ++column) {
        if (y < kRows) costs[y * kColumns + column] = own_energies_[kInset == 0] - energies[column];
        AVD_UNROLL
        for (int x = 0; x < kSide; x += 4) add_products(energies[column], row.from(column + x), row.from(column + x));
      }
      AVD_UNROLL
      for (int place = 0; place < kColumns * kRows; ++place) {
        const int own_y = y - place / kColumns;
        if (own_y < 0 || own_y >= kSide) continue;
        AVD_UNROLL
        for (int x = 0; x < kSide; x += 4) {
          add_products(products[place], window_[kInset + own_y].from(kInset + x), row.from(place % kColumns + x));
        }
        if (own_y == kSide - 1) costs[place] += energies[place % kColumns] - 2 * products[place];
      }
    }
    return costs;
  }

  template <int kSide>
  [[nodiscard]] __device__ __forceinline__ std::uint32_t energy_of_middle() const {
    constexpr int kInset = (kWindowSide - kSide) / 2;
    std::uint32_t energy = 0;
    AVD_UNROLL
    for (int i = 0; i < kSide * kSide; i += 4) {
      const std::uint32_t word = window_[kInset + i / kSide].from(kInset + i % kSide);
      add_products(energy, word, word);
    }
    return energy;
  }

  Words<kWindowSide / 4> window_[kWindowSide];
  std::array<std::uint32_t, 2> own_energies_;  ///< The patch's, and the whole window's.
  int stride_;
};

/// A thread builds one group. The second set's blocks follow the first's, since even an idle block would wait for a
/// whole multiprocessor.
AVD_KERNEL(kThreads, 1) find_groups(const __grid_constant__ GroupingJob grouping) {
  const int first_end = round_up(grouping.sets[0].grid.count(), kThreads);
  const bool is_second = blockIdx.x * kThreads >= first_end;
  const GroupJob& job = grouping.sets[is_second];
  const int index = thread_x() - (is_second ? first_end : 0);
  if (index < job.grid.count()) find_group<PatchMatcher>(job, index);
}

}  // namespace avdenoise::cuda::group
