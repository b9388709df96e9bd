#pragma once

#include "avdenoise/options.hpp"
#include "kernels/nl4d/filter.hpp"

namespace avdenoise {

/// The distance between reference patches, given how many frames with different noise lay groups over each other.
int reference_step(Preset preset, int different_frames);

/// The grid that covers every pixel of `plane`. It moves with `phase`, so that successive frames' seams differ.
ReferenceGrid reference_grid(const Extent& plane, int step, std::int64_t phase);
/// The most patches that such a grid has, in any phase.
int most_references(const Extent& plane, int step);

/// The most patches that cover one pixel when nothing piles up: each frame in reach lays one grid over it, and its
/// own frame's groups may be spatial matches throughout.
int nominal_patch_count(int step, int temporal_radius);

/// The largest power of two under which that many patches, at the greatest weight and correction, fill less than half
/// of a sum's range.
int accumulator_scale(int step, int temporal_radius);

}  // namespace avdenoise
