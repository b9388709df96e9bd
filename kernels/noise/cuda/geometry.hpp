#pragma once

#include "kernels/device/cuda/geometry.hpp"

namespace avdenoise::cuda::noise {

inline constexpr int kSampleThreads = 128;
inline constexpr int kPredictThreads = 128;
inline constexpr int kPoolThreads = 512;
inline constexpr int kModelThreads = 512;

}  // namespace avdenoise::cuda::noise
