#pragma once

#include "kernels/common/noise_model.hpp"
#include "src/library/analysis/analysis.hpp"

namespace avdenoise {

struct NoiseSamples;

/// Measures the noise of each source frame and builds its model, all on the device.
class NoiseMeter {
 public:
  /// The latest `length` models stay valid.
  NoiseMeter(const Stream& stream, int length);

  void reset(std::int64_t first);
  /// Enqueues all the work that the timeline's decided frames allow. `is_complete` says that no more will come.
  void advance(bool is_complete);

  /// The device's models of a source frame's planes, for work that is enqueued on `queue` from now on.
  const NoiseModel* models(std::int64_t frame, Queue queue);
  /// The host's copy of them. It may be read once such work has finished.
  [[nodiscard]] const NoiseModel* host_models(std::int64_t frame) const { return slots_[frame].host_models; }

 private:
  struct Slot {
    NoiseMeasurement* measurements = nullptr;
    bool is_temporal = false;  ///< Whether they compare frames.
    NoiseModel* models = nullptr;
    NoiseModel* host_models = nullptr;
    std::unique_ptr<Fence> modeled;
  };
  /// What belongs to one of the noise queues.
  struct Lane {
    Queue queue;
    NoiseSamples* samples = nullptr;
    std::unique_ptr<Fence> fitted;
  };

  void measure(std::int64_t frame);
  void model(std::int64_t frame);

  const Stream& stream_;
  Ring<Slot> slots_;
  std::array<Lane, 2> lanes_;  ///< The one that measured last comes first.
  Buffer device_memory_;
  Buffer host_memory_;
  std::int64_t measured_end_ = 0;
  std::int64_t modeled_end_ = 0;
};

}  // namespace avdenoise
