#pragma once

#include <deque>

#include "avdenoise/denoiser.hpp"
#include "src/library/filters/resample/scaler.hpp"
#include "src/library/pipeline/field_pipeline.hpp"

namespace avdenoise {

/// The frame ring: it moves frames to the device and back, and hands each field to its pipeline.
class Engine {
 public:
  /// The format and the options are valid.
  Engine(const VideoFormat& format, const Options& options, DeviceInfo device, std::unique_ptr<Backend> backend);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // As `Denoiser` describes them. `reference` may be null.
  void push(const ConstFrameView& frame, const ConstFrameView* reference, std::int64_t tag);
  [[nodiscard]] bool ready() const;
  std::optional<FrameInfo> pull(const FrameView& frame);
  void flush();
  void reset(std::int64_t first_index);
  [[nodiscard]] int reach() const { return FieldPipeline::reach(setup_); }
  [[nodiscard]] int delay() const { return FieldPipeline::lookahead(setup_) + kInFlight; }
  [[nodiscard]] const VideoFormat& input_format() const { return setup_.format; }
  [[nodiscard]] const VideoFormat& output_format() const { return output_format_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }

 private:
  /// Frames that the device works on while the host waits for a copy.
  static constexpr int kInFlight = 2;

  struct Input {
    FrameView frame;
    FrameView reference;
  };
  struct Output {
    FrameView frame;
    std::unique_ptr<Fence> finished;
    std::unique_ptr<Fence> downloaded;
  };

  /// The queue that a frame of the caller's is copied on: its own stream, or else `fallback`.
  [[nodiscard]] Queue queue_for(const FrameLocation& location, Queue fallback) const;
  /// Copies a frame to the device, ahead of any analysis that is enqueued later.
  void upload(Queue queue, const FrameView& to, const ConstFrameView& from);
  /// Enqueues every output that has its input and a free slot.
  void finish_frames();

  Setup setup_;
  VideoFormat output_format_;
  DeviceInfo device_;
  std::unique_ptr<Backend> backend_;
  Queues queues_;
  Queue upload_queue_;
  Queue download_queue_;
  Ring<Input> inputs_;
  Ring<std::int64_t> tags_;
  Ring<Output> outputs_{kInFlight + 1};
  std::unique_ptr<Fence> uploaded_;
  VideoFormat unscaled_format_;  ///< What the pipelines write: floats at the input's size, if a resize follows.
  FrameView unscaled_;
  std::optional<Scaler> scaler_;
  Buffer memory_;
  std::deque<FieldPipeline> fields_;
  std::int64_t pushed_end_ = 0;
  std::int64_t finished_end_ = 0;
  std::int64_t pulled_end_ = 0;
  bool is_flushed_ = false;
};

}  // namespace avdenoise
