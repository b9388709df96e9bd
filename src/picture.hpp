#pragma once

#include "src/arena.hpp"
#include "src/io/color.hpp"
#include "src/plan.hpp"

namespace avdenoise {

/// The working form of one frame, in device memory.
struct Picture {
  struct Level {
    Plane<std::uint8_t> guide;
    Plane<Match> to_previous;    ///< From this frame to the one before it.
    Plane<Match> from_previous;  ///< From the frame before to this one.
  };

  SamplePlanes samples;
  SamplePlanes matched;  ///< What matching looks at: the samples themselves, or a prefiltered or reference picture.
  std::array<Level, kMaxPyramidLevels> levels;
  /// Luma at chroma's size. For 4:4:4 and 4:2:0 it is a level of the pyramid.
  Plane<std::uint8_t> chroma_guide;
};

/// The pyramid level whose motion chroma follows.
inline int chroma_level(const Plan& plan) { return plan.chroma_scale.shift_x == 1 && plan.chroma_scale.shift_y == 1; }

/// How much larger that level is than chroma.
inline Subsampling chroma_field_scale(const Plan& plan) {
  return chroma_level(plan) == 1 ? Subsampling{} : plan.chroma_scale;
}

inline bool has_own_chroma_guide(const Plan& plan) {
  const Subsampling scale = chroma_field_scale(plan);
  return scale.shift_x + scale.shift_y > 0;
}

Picture carve_picture(Carver& carver, const Plan& plan);

}  // namespace avdenoise
