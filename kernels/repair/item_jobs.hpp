#pragma once

// The definitions of all the item jobs, for the backends.

#include "kernels/frame/half_frame.hpp"
#include "kernels/frame/shares.hpp"
#include "kernels/frame/wide_range.hpp"
#include "kernels/repair/dirt_judge.hpp"
#include "kernels/repair/dirt_mask.hpp"
#include "kernels/repair/dirt_travel.hpp"
#include "kernels/repair/floats.hpp"
#include "kernels/repair/hot_pixels.hpp"
#include "kernels/repair/lamp_bands.hpp"
#include "kernels/repair/output.hpp"
#include "kernels/repair/scratch_fill.hpp"
#include "kernels/repair/steady.hpp"
