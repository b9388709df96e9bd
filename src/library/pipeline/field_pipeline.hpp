#pragma once

#include "avdenoise/denoiser.hpp"
#include "src/library/filters/bilateral/bilateral.hpp"
#include "src/library/filters/filter.hpp"

namespace avdenoise {

/// Takes one field of the video from device frames in the caller's format to denoised ones. It only enqueues work,
/// except that it waits for statistics that were enqueued `kReadbackDelay` frames earlier.
class FieldPipeline {
 public:
  /// The caller may begin `in_flight` more frames before it knows that a finished one has left the device.
  FieldPipeline(Backend& backend, const Queues& queues, const Setup& setup, int in_flight);

  /// Frame n can be finished once frame n + lookahead has been added.
  static int lookahead(const Setup& setup);
  /// The largest distance from an output frame to an input frame that it depends on.
  static int reach(const Setup& setup);

  /// How many of the latest input frames must stay as they were added.
  static int input_count(const Setup& setup, int in_flight);

  /// The device is idle.
  void reset(std::int64_t first);
  /// Reads the next frame on the analysis queue. `reference` is read with `Guide::reference` only.
  void add(const FrameView& input, const FrameView& reference);
  /// No more frames will come.
  void complete();

  /// Writes the next output frame on the filter queue. `input` is what was added under that index, if that is kept.
  void finish(std::int64_t frame, const FrameView& input, const VideoFormat& output_format, const FrameView& output);
  /// Once that work is done.
  [[nodiscard]] FrameInfo describe(std::int64_t frame) const;

 private:
  static constexpr int kReadbackDelay = 2;

  struct PairSlot {
    PairStatistics* on_device = nullptr;
    PairStatistics* on_host = nullptr;
    std::unique_ptr<Fence> analyzed;
  };

  void compare_with_previous(std::int64_t frame);
  void read_next_pair();

  Stream stream_;
  Ring<PairSlot> pairs_{kReadbackDelay + 1};
  Buffer device_memory_;
  Buffer host_memory_;
  NoiseMeter noise_;
  std::optional<Prefilter> prefilter_;
  std::unique_ptr<Corrector> corrector_;  ///< None where every plane is bypassed.
  Corrections corrections_{};
  std::int64_t first_ = 0;
  std::int64_t added_end_ = 0;
  std::int64_t read_end_ = 0;
};

}  // namespace avdenoise
