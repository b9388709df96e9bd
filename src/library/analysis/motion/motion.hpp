#pragma once

#include "src/library/frames/working_frame.hpp"

namespace avdenoise {

/// Fills the picture's proxies from `luma`.
void build_pyramid(Backend& backend, Queue queue, const Setup& setup, Plane<const Sample> luma,
                   const WorkingFrame& picture);

/// Fills the motion fields of `current`, from the coarsest level down.
void estimate_motion(Backend& backend, Queue queue, const Setup& setup, const WorkingFrame& previous,
                     const WorkingFrame& current);

}  // namespace avdenoise
