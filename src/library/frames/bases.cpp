#include "src/library/frames/bases.hpp"

#include <numbers>
#include <numeric>

namespace avdenoise {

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
  return bases;
}

}  // namespace avdenoise
