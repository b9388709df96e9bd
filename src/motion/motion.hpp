#pragma once

#include "src/picture.hpp"

namespace avdenoise {

/// Fills the picture's guides from `luma`.
void build_pyramid(Backend& backend, Queue queue, const Plan& plan, Plane<const Sample> luma, const Picture& picture);

/// Fills the motion fields of `current`, from the coarsest level down.
void estimate_motion(Backend& backend, Queue queue, const Plan& plan, const Picture& previous, const Picture& current);

}  // namespace avdenoise
