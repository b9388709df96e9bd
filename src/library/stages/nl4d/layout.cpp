#include "src/library/stages/nl4d/layout.hpp"

#include <bit>

#include "src/library/options/presets.hpp"

namespace avdenoise {

int reference_step(Preset preset, int different_frames) {
  // About ten patches or more then cover each pixel.
  const int step = different_frames <= 4 ? 4 : different_frames <= 6 ? 6 : 8;
  return lesser(step, preset_values(preset).nl4d.longest_step);
}

ReferenceGrid reference_grid(const Extent& plane, int step, std::int64_t phase) {
  // In eighths of the step. Any few in a row are well spread.
  constexpr std::array kShiftsX{0, 4, 2, 6, 1, 5, 3, 7};
  constexpr std::array kShiftsY{0, 4, 6, 2, 3, 7, 1, 5};
  ReferenceGrid grid{step, kShiftsX[phase % 8] * step / 8, kShiftsY[phase % 8] * step / 8};
  grid.columns = divide_up(plane.width - kPatchSide + grid.shift_x, step) + 1;
  grid.rows = divide_up(plane.height - kPatchSide + grid.shift_y, step) + 1;
  return grid;
}

int most_references(const Extent& plane, int step) {
  int most = 0;
  for (int phase = 0; phase < 8; ++phase) most = greater(most, reference_grid(plane, step, phase).count());
  return most;
}

int nominal_patch_count(int step, int temporal_radius) {
  // Pulling patches inside adds one to the overlap along each axis, or two in the smallest planes.
  return square(divide_up(kPatchSide, step) + 2) * (2 * temporal_radius + kGroupSize);
}

int accumulator_scale(int step, int temporal_radius) {
  const int worst_sum = nominal_patch_count(step, temporal_radius) * kMaxWeight * kMaxWindow * kMaxCorrection;
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(((1 << 30) - 1) / worst_sum)));
}

}  // namespace avdenoise
