#include "src/library/frame/bases.hpp"

#include <numbers>
#include <numeric>

#include "kernels/device/half.hpp"
#include "kernels/nl4d/aggregate.hpp"

namespace avdenoise {
namespace {

void fill_tiles(Bases& bases) {
  for (int tile = 0; tile < kPhases * kPhases; ++tile) {
    const int across = tile % kPhases;
    const int down = tile / kPhases;
    for (int i = 0; i < kPatchArea; ++i) {
      const int row = i / kPatchSide;
      const int column = i % kPatchSide;
      const auto windowed = [&](int phase, int position) {
        return to_half(bases.by_position[phase][position][column] * static_cast<float>(window_tap(position)));
      };
      bases.forward_tiles[tile][i / 2][i % 2] = to_half(bases.by_frequency[down][row][column]);
      bases.forward_tiles[tile][i / 2][2 + i % 2] = to_half(bases.by_frequency[across][row][column]);
      bases.inverse_tiles[tile][i / 2][i % 2] = windowed(across, row);
      bases.inverse_tiles[tile][i / 2][2 + i % 2] = windowed(down, row / 2 + row % 2 * kPatchSide / 2);
    }
  }
}

}  // namespace

Bases make_bases() {
  using Row = std::array<double, kPatchSide>;
  const auto dot = [](const Row& a, const Row& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  Bases bases{};
  for (int phase = 0; phase < kPhases; ++phase) {
    std::array<Row, kPatchSide> rows{};
    for (int k = 0; k < kPatchSide; ++k) {
      Row& row = rows[k];
      for (int n = 0; n < kPatchSide; ++n) {
        row[n] = std::cos(std::numbers::pi * k * (n + 0.5 - (phase - kWholePixelPhase) / 4.0) / kPatchSide);
      }
      for (int lower = 0; lower < k; ++lower) {
        const double overlap = dot(row, rows[lower]);
        for (int n = 0; n < kPatchSide; ++n) row[n] -= overlap * rows[lower][n];
      }
      const double length = std::sqrt(dot(row, row));
      for (int n = 0; n < kPatchSide; ++n) {
        row[n] /= length;
        bases.by_frequency[phase][k][n] = bases.by_position[phase][n][k] = static_cast<float>(row[n]);
      }
    }
  }
  fill_tiles(bases);
  return bases;
}

}  // namespace avdenoise
