#pragma once

#include <variant>

namespace avdenoise {

// A job is the small parameter struct of one kernel. Each is defined with its arithmetic.
struct IngestJob;
struct ProxyJob;
struct ReduceJob;
struct MotionJob;
struct SceneJob;
struct NoiseSampleJob;
struct NoiseMeasureJob;
struct NoiseModelJob;
struct GroupingJob;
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

// An item job is a grid of items that need nothing from each other: `job.items()` is its size, and `job.work(x, y)`
// does one. The backends share the items out, and have no code of their own for any of these.
// clang-format off
#define AVD_ITEM_JOBS(X) \
  X(HalfJob) \
  X(WideIngestJob) \
  X(WideEgressJob) \
  X(ShareJob) \
  X(TemporalMeanJob) \
  X(StuckPixelJob) \
  X(StuckFillJob) \
  X(AlignJob) \
  X(LightProbeJob) \
  X(RowProbeJob) \
  X(StripJob) \
  X(ColumnMeanJob) \
  X(RidgeJob) \
  X(DriftJob) \
  X(NoveltyJob) \
  X(LineJob) \
  X(LineMaskJob) \
  X(OpacityJob) \
  X(DescratchJob) \
  X(ShiftChoiceJob) \
  X(WarpJob) \
  X(MisfitJob) \
  X(BroadMisfitJob) \
  X(SpikeJob) \
  X(JudgeJob) \
  X(TravelJob) \
  X(FloodJob) \
  X(DirtMaskJob) \
  X(DirtFillJob) \
  X(RelightJob) \
  X(SteadyJob) \
  X(KeepSteadyJob) \
  X(AuditJob) \
  X(CarryJob) \
  X(TotalJob) \
  X(FloatRepairJob)
// clang-format on

#define AVD_DECLARE(Job) struct Job;
AVD_ITEM_JOBS(AVD_DECLARE)
#undef AVD_DECLARE

template <class... Jobs>
using PointerToOneOf = std::variant<const Jobs*...>;

#define AVD_LIST(Job) Job,
template <class... Others>
using ItemJobOr = PointerToOneOf<AVD_ITEM_JOBS(AVD_LIST) Others...>;
#undef AVD_LIST
using AnyItemJob = ItemJobOr<>;

template <class Job>
concept ItemJob = std::is_constructible_v<AnyItemJob, const Job*>;

/// A backend has one function for all the item jobs, and one for each other job.
using AnyJob = ItemJobOr<IngestJob, ProxyJob, ReduceJob, MotionJob, SceneJob, NoiseSampleJob, NoiseMeasureJob,
                         NoiseModelJob, GroupingJob, FilterJob, NormalizeJob, ConvolutionJob, PairingJob, FlowJob,
                         FeatureJob, MixJob, BlendJob, BilateralJob, TrackJob, NlMeansJob, EgressJob, ResampleJob>;

}  // namespace avdenoise
