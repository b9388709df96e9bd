#pragma once

#include "src/library/frames/arena.hpp"
#include "src/library/frames/color.hpp"
#include "src/library/frames/setup.hpp"

namespace avdenoise {

/// The working form of one frame, in device memory.
struct WorkingFrame {
  struct Level {
    Plane<std::uint8_t> proxy;
    Plane<Match> to_previous;    ///< From this frame to the one before it.
    Plane<Match> from_previous;  ///< From the frame before to this one.
  };

  SamplePlanes samples;
  SamplePlanes matched;  ///< What matching looks at: the samples themselves, or a prefiltered or reference picture.
  std::array<Level, kMaxPyramidLevels> levels;
  /// Luma at chroma's size. For 4:4:4 and 4:2:0 it is a level of the pyramid.
  Plane<std::uint8_t> chroma_proxy;
};

/// The pyramid level whose motion chroma follows.
inline int chroma_level(const Setup& setup) {
  return setup.chroma_scale.shift_x == 1 && setup.chroma_scale.shift_y == 1;
}

/// How much larger that level is than chroma.
inline Subsampling chroma_field_scale(const Setup& setup) {
  return chroma_level(setup) == 1 ? Subsampling{} : setup.chroma_scale;
}

inline bool has_own_chroma_proxy(const Setup& setup) {
  const Subsampling scale = chroma_field_scale(setup);
  return scale.shift_x + scale.shift_y > 0;
}

WorkingFrame carve_working_frame(Carver& carver, const Setup& setup);

}  // namespace avdenoise
