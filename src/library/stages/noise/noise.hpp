#pragma once

#include "kernels/noise/window.hpp"
#include "src/library/stages/scene/scene.hpp"

namespace avdenoise {

/// Measures what each source frame shows of its noise, on the device.
class NoiseMeter final : public Stage {
 public:
  NoiseMeter(const StageContext& context, const SampleStage& samples, const PyramidStage& pyramids,
             const MotionStage& motion, const SceneStage& scenes)
      : Stage(context), samples_(samples), pyramids_(pyramids), motion_(motion), scenes_(scenes) {}

  [[nodiscard]] Needs needs() const override;
  void lay_out(Arenas& arenas, int kept) override;
  void start() override;
  void process(std::int64_t frame) override;

  /// One for each plane.
  const NoiseMeasurement* operator[](std::int64_t frame) const { return results_[frame]; }
  /// Returns a queue on which later work can read every result that has been enqueued so far.
  [[nodiscard]] Queue join() const;

 private:
  /// What belongs to one of the noise queues.
  struct QueueState {
    Queue queue;
    NoiseSamples* samples = nullptr;
    NoiseMeasureJob::Scratch* scratch = nullptr;
    std::unique_ptr<Fence> measured;
  };

  /// The filter queue waits for a measurement this many frames later, when it has long been finished. That frees the
  /// frames that it read.
  static constexpr int kAwaitedWithin = 8;

  /// From a frame to the furthest one that its noise is measured against.
  [[nodiscard]] Reach reach() const { return setup_.analysis_reach(8); }

  const SampleStage& samples_;
  const PyramidStage& pyramids_;
  const MotionStage& motion_;
  const SceneStage& scenes_;
  Ring<NoiseMeasurement*> results_;
  Ring<std::unique_ptr<Fence>> sampled_{kAwaitedWithin};
  std::array<QueueState, 2> queue_states_;  ///< The one that measured last comes first.
};

/// Builds each source frame's noise model from the measurements round it, on the device.
class NoiseStage final : public Stage {
 public:
  NoiseStage(const StageContext& context, const NoiseMeter& meter, const SceneStage& scenes)
      : Stage(context), meter_(meter), scenes_(scenes) {}

  [[nodiscard]] Needs needs() const override;
  void lay_out(Arenas& arenas, int kept) override;
  void start() override;
  void process(std::int64_t frame) override;

  /// The device's models of a source frame's planes, for work that is enqueued on `queue` from now on.
  const NoiseModel* models(std::int64_t frame, Queue queue) const;
  /// The host's copy of them. It may be read once such work has finished.
  [[nodiscard]] const NoiseModel* host_models(std::int64_t frame) const { return slots_[frame].host_models; }

 private:
  struct Slot {
    NoiseModel* models = nullptr;
    NoiseModel* host_models = nullptr;
    std::unique_ptr<Fence> modeled;
  };

  [[nodiscard]] Reach reach() const { return setup_.analysis_reach(kNoiseWindowRadius); }

  const NoiseMeter& meter_;
  const SceneStage& scenes_;
  Ring<Slot> slots_;
};

}  // namespace avdenoise
