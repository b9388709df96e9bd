#pragma once

#include <deque>

#include "src/library/chain/chain.hpp"
#include "src/library/pipeline/ends.hpp"
#include "src/library/pipeline/pipeline.hpp"
#include "src/library/stages/resample/scaler.hpp"

namespace avdenoise {

/// A `Denoiser` on a given backend. It moves frames to the device and back, and steps one chain for each field, or
/// two where floats may lie beyond black and white.
class Engine final : public Pipeline {
 public:
  /// The format and the options must be valid.
  Engine(const VideoFormat& format, const Options& options, DeviceInfo device, std::unique_ptr<Backend> backend);
  ~Engine() override;

  // These open no device.
  static MemoryNeeds memory_needs(const VideoFormat& format, const Options& options);
  static int reach_with(const VideoFormat& format, const Options& options);

  [[nodiscard]] bool ready() const override;
  [[nodiscard]] int reach() const override { return chains_.front().reach(); }
  [[nodiscard]] int delay() const override { return chains_.front().lookahead() + in_flight_; }

 private:
  struct Output {
    FrameView frame;
    std::unique_ptr<Fence> finished;
    std::unique_ptr<Fence> downloaded;
  };

  /// Builds the chains, and allocates nothing on the device.
  Engine(const VideoFormat& format, const Options& options, std::unique_ptr<Backend> backend, DeviceInfo device);
  void build_chains(const VideoFormat& format, const Options& options, Saving saving = Saving::none);
  /// Builds the chains anew with this saving, and measures them.
  MemoryNeeds rebuild(Saving saving);
  /// As `plan_savings` gives them. The CPU saves nothing.
  std::vector<Saving> savings_for(Device device);
  /// Leaves the chains built with the first of these savings whose memory can be had.
  void allocate(const std::vector<Saving>& savings);

  [[nodiscard]] const Setup& setup() const { return chains_.front().context().setup; }
  void lay_out(Arenas& arenas);

  void take(std::int64_t index, const ConstFrameView& frame, const FrameExtras& extras) override;
  FrameInfo give(const FrameView& frame) override;
  void finish() override;
  void restart(FrameSpan wanted) override;
  [[nodiscard]] FrameSpan reach_of(FrameSpan outputs) const override;

  /// Copies a picture to its slot, ahead of any analysis that is enqueued later.
  void upload(const VideoFormat& format, const Ring<FrameView>& slots, std::int64_t index, const ConstFrameView& from);
  /// The same for a picture in the input's format. Half floats pass through `halves`.
  void upload_input(const Ring<FrameView>& slots, const Ring<FrameView>& halves, std::int64_t index,
                    const ConstFrameView& from);
  /// Enqueues the first half of the chains' next step. The output slot that the step would write must be free.
  void begin_step();
  /// Enqueues the second half, if a step has been begun.
  void end_step();
  [[nodiscard]] bool writes_output() const { return next_step_ - chains_.front().lookahead() == finished_end_; }
  /// Resizes and narrows the chains' result for a frame, as far as the output's format asks.
  void convert_output(std::int64_t index);
  /// Drops the finished frames that are not wanted. After a flush, it takes the steps that have a free output slot.
  void advance();
  [[nodiscard]] bool has_result() const { return finished_end_ - pulled_end_ > (is_flushed() ? 0 : in_flight_); }

  std::unique_ptr<Backend> backend_;
  Queues queues_;
  Ports ports_;
  std::deque<Chain> chains_;
  std::vector<const Egress*> egresses_;  ///< The last stage of each field's first chain.
  int in_flight_ = 0;                    ///< Frames that the device works on while the host waits for a copy.
  Ring<std::int64_t> tags_;
  Ring<FrameView> half_inputs_;
  Ring<FrameView> half_references_;
  FrameView resized_;  ///< The floats between a resize and an output of halves.
  Ring<Output> outputs_;
  std::unique_ptr<Fence> uploaded_;
  std::unique_ptr<Fence> left_host_;       ///< Marks the latest upload of a picture from the host.
  Ring<std::unique_ptr<Fence>> ingested_;  ///< They guard the slots of frames that are kept only until ingested.
  std::optional<Scaler> scaler_;
  Bases* bases_ = nullptr;
  NoiseNetwork* estimator_ = nullptr;
  Buffer device_memory_{nullptr, nullptr};
  Buffer host_memory_{nullptr, nullptr};
  std::size_t lasting_bytes_ = 0;  ///< Of the device's memory, those before the transient arena.
  std::int64_t next_step_ = 0;
  bool is_in_step_ = false;  ///< Between calls, it is so only while the caller has a frame to pull.
  std::int64_t finished_end_ = 0;
  std::int64_t pulled_end_ = 0;
};

}  // namespace avdenoise
