#pragma once

#include "kernels/device/cpu/thread_pool.hpp"
#include "kernels/device/jobs.hpp"

// Each kernel is compiled for a few instruction sets, and Highway picks the best when it first runs. Most work on
// rows of 8 values, and gain nothing beyond AVX2. The filter and the networks' layers fill vectors of any width, and
// leave out only the targets whose width is not known when compiling, and one that adds nothing.
#ifndef AVD_UNWANTED_TARGETS  // A build for one machine may leave out more.
#define AVD_UNWANTED_TARGETS 0
#endif
#define AVD_UNFIT_TARGETS (AVD_UNWANTED_TARGETS | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_DISABLED_TARGETS (((HWY_AVX2 << 1) - 1 - HWY_AVX2) | AVD_UNFIT_TARGETS)

/// Defines `run` for a job as `function(job, pool)` of the best instruction set.
#define AVD_DISPATCH(JobType, function)                                                         \
  HWY_EXPORT(function);                                                                         \
  void run(const JobType& job, ThreadPool& pool) { HWY_DYNAMIC_DISPATCH(function)(job, pool); } \
  static_assert(true)

namespace avdenoise::cpu {

void run(const IngestJob& job, ThreadPool& pool);
void run(const ProxyJob& job, ThreadPool& pool);
void run(const ReduceJob& job, ThreadPool& pool);
void run(const MotionJob& job, ThreadPool& pool);
void run(const SceneJob& job, ThreadPool& pool);
void run(const NoiseSampleJob& job, ThreadPool& pool);
void run(const NoiseMeasureJob& job, ThreadPool& pool);
void run(const NoiseModelJob& job, ThreadPool& pool);
void run(const GroupingJob& job, ThreadPool& pool);
void run(const FilterJob& job, ThreadPool& pool);
void run(const NormalizeJob& job, ThreadPool& pool);
void run(const ConvolutionJob& job, ThreadPool& pool);
void run(const PairingJob& job, ThreadPool& pool);
void run(const FlowJob& job, ThreadPool& pool);
void run(const FeatureJob& job, ThreadPool& pool);
void run(const MixJob& job, ThreadPool& pool);
void run(const BlendJob& job, ThreadPool& pool);
void run(const BilateralJob& job, ThreadPool& pool);
void run(const TrackJob& job, ThreadPool& pool);
void run(const NlMeansJob& job, ThreadPool& pool);
void run(const EgressJob& job, ThreadPool& pool);
void run(const ResampleJob& job, ThreadPool& pool);
void run(const AnyItemJob& job, ThreadPool& pool);
template <ItemJob Job>
void run(const Job& job, ThreadPool& pool) {
  run(AnyItemJob(&job), pool);
}

}  // namespace avdenoise::cpu
