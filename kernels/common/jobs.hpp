#pragma once

#include <variant>

namespace avdenoise {

// A job is the small parameter struct of one stage. Each is defined with its stage's arithmetic.
struct IngestJob;
struct ProxyJob;
struct ReduceJob;
struct MotionJob;
struct PairJob;
struct NoiseSampleJob;
struct NoiseFitJob;
struct NoiseModelJob;
struct GroupJob;
struct FilterJob;
struct NormalizeJob;
struct ConvolutionJob;
struct PairingJob;
struct FlowJob;
struct FeatureJob;
struct MixJob;
struct BlendJob;
struct BilateralJob;
struct TrackJob;
struct NlMeansJob;
struct EgressJob;
struct ResampleJob;

template <class... Jobs>
using PointerToOneOf = std::variant<const Jobs*...>;

/// Every stage. A backend has one function for each.
using AnyJob = PointerToOneOf<IngestJob, ProxyJob, ReduceJob, MotionJob, PairJob, NoiseSampleJob, NoiseFitJob,
                              NoiseModelJob, GroupJob, FilterJob, NormalizeJob, ConvolutionJob, PairingJob, FlowJob,
                              FeatureJob, MixJob, BlendJob, BilateralJob, TrackJob, NlMeansJob, EgressJob, ResampleJob>;

}  // namespace avdenoise
