#pragma once

// The definitions of all the item jobs, for the backends.

#include "kernels/common/repair_dirt_judge.hpp"
#include "kernels/common/repair_dirt_mask.hpp"
#include "kernels/common/repair_dirt_travel.hpp"
#include "kernels/common/repair_output.hpp"
#include "kernels/common/repair_scratch_fill.hpp"
