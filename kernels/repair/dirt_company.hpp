#pragma once

#include "kernels/repair/dirt_blob.hpp"

// What the blobs of the cells round one say of it, once all have been judged.
namespace avdenoise {

/// Of the energy of the blobs nearby, this cell's included, the share that was judged to be dirt. Where the motion has
/// failed, there are many blobs, and only a stray one is.
AVD_SHARED float dirt_support(const Plane<const Suspect>& suspects, int cell_x, int cell_y) {
  constexpr int kCells = dirt_tuning::kSupportCells;
  float dirt = 0;
  float all = 0;
  for (int y = greater(cell_y - kCells, 0); y <= lesser(cell_y + kCells, suspects.height - 1); ++y) {
    for (int x = greater(cell_x - kCells, 0); x <= lesser(cell_x + kCells, suspects.width - 1); ++x) {
      const Suspect& other = suspects.row(y)[x];
      all += magnitude(other.signed_energy);
      dirt += other.blob.pixels != 0 ? magnitude(other.signed_energy) : 0;
    }
  }
  return all > 0 ? dirt / all : 1;
}

/// How many cells in a wide area have a blob of this one's sign that is not much weaker. Those next to it do not count,
/// since they may hold the same thing.
template <SearchTeam Team>
AVD_SHARED float like_blobs(const Team& team, const Plane<const Suspect>& suspects, int cell_x, int cell_y) {
  constexpr int kCells = dirt_tuning::kCrowdCells;
  const float own = suspects.row(cell_y)[cell_x].signed_energy;
  return team.sums(square(2 * kCells + 1), [&](int i) {
    const int dx = i % (2 * kCells + 1) - kCells, x = cell_x + dx;
    const int dy = i / (2 * kCells + 1) - kCells, y = cell_y + dy;
    const bool counts =
        x >= 0 && y >= 0 && x < suspects.width && y < suspects.height && greater(magnitude(dx), magnitude(dy)) > 1;
    const float energy = nearest_in(suspects, x, y).signed_energy;
    return std::array{counts && energy / own > dirt_tuning::kCrowdEnergyShare ? 1.F : 0.F};
  })[0];
}

}  // namespace avdenoise
