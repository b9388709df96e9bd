#pragma once

#include "avdenoise/denoiser.hpp"
#include "kernels/device/backend.hpp"

namespace avdenoise {

/// What stands behind a `Denoiser`. Its calls are as that class describes them. This base checks their arguments.
class Pipeline {
 public:
  virtual ~Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void push(const ConstFrameView& frame, const FrameExtras& extras = {});
  [[nodiscard]] virtual bool ready() const = 0;
  std::optional<FrameInfo> pull(const FrameView& frame);
  void flush();
  void reset(std::int64_t first_index, FrameSpan wanted = {});
  [[nodiscard]] FrameSpan inputs_for(FrameSpan outputs) const;
  [[nodiscard]] virtual int reach() const = 0;
  [[nodiscard]] virtual int delay() const = 0;
  [[nodiscard]] const VideoFormat& input_format() const { return input_format_; }
  [[nodiscard]] const VideoFormat& output_format() const { return output_format_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }

 protected:
  /// The format and the options must be valid.
  Pipeline(const VideoFormat& format, const Options& options, DeviceInfo device);

  /// The queue that a frame of the caller's is copied on: its own stream, or else `fallback`.
  [[nodiscard]] static Queue queue_for(const FrameLocation& location, Queue fallback) {
    return location.on_device ? Queue{location.stream} : fallback;
  }
  /// The frames that have been pushed since the last reset.
  [[nodiscard]] const FrameSpan& pushed() const { return pushed_; }
  [[nodiscard]] bool is_flushed() const { return is_flushed_; }

 private:
  /// Takes the frame at `index`, which is already counted in `pushed`.
  virtual void take(std::int64_t index, const ConstFrameView& frame, const FrameExtras& extras) = 0;
  /// Writes the frame that is ready.
  virtual FrameInfo give(const FrameView& frame) = 0;
  /// It is called when `is_flushed` has become true.
  virtual void finish() {}
  /// Drops all frames. `pushed` is already empty, and `wanted` starts no earlier than that.
  virtual void restart(FrameSpan wanted) = 0;
  /// The inputs that some outputs depend on. They may start below 0.
  [[nodiscard]] virtual FrameSpan reach_of(FrameSpan outputs) const = 0;

  void require_usable(const VideoFormat& format, const ConstFrameView& frame) const;

  VideoFormat input_format_;
  VideoFormat output_format_;
  Options options_;
  DeviceInfo device_;
  FrameSpan pushed_{0, 0};
  std::int64_t idle_until_ = 0;  ///< As the latest frame gave it.
  bool is_flushed_ = false;
};

}  // namespace avdenoise
