#pragma once

#include <variant>

#include "kernels/common/aggregate.hpp"
#include "kernels/common/egress.hpp"
#include "kernels/common/filter.hpp"
#include "kernels/common/group.hpp"
#include "kernels/common/ingest.hpp"
#include "kernels/common/motion.hpp"
#include "kernels/common/noise_fit.hpp"
#include "kernels/common/noise_model.hpp"
#include "kernels/common/noise_sample.hpp"
#include "kernels/common/pyramid.hpp"
#include "kernels/common/scene.hpp"

namespace avdenoise {

/// Every stage. A backend has one function for each.
using Job = std::variant<IngestJob, GuideJob, ReduceJob, MotionJob, PairJob, NoiseSampleJob, NoiseFitJob, NoiseModelJob,
                         GroupJob, FilterJob, NormalizeJob, EgressJob>;

}  // namespace avdenoise
