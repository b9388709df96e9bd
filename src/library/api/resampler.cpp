#include "avdenoise/resample.hpp"

#include "src/library/filters/resample/scaler.hpp"
#include "src/library/frames/format.hpp"
#include "src/library/options/require.hpp"

namespace avdenoise {

/// Brings the caller's frames within the backend's reach, and orders the work among the caller's streams.
class Resampler::Impl {
 public:
  Impl(const VideoFormat& input, const VideoFormat& output, const ResampleOptions& options)
      : input_format(input),
        output_format(output),
        device(select_device(options.device)),
        backend_(make_backend(device.device, options.threads)),
        queue_(backend_->make_queue(false)),
        fence_(backend_->make_fence()),
        scaler_(*backend_, queue_, input, output, options) {
    if (!is_gpu()) return;
    memory_ = carve(*backend_, Memory::device, [&](Carver& carver) {
      staged_input_ = carve_frame(carver, input);
      staged_output_ = carve_frame(carver, output);
    });
  }

  void resample(const ConstFrameView& input, const FrameView& output) {
    require_usable(input_format, input);
    require_usable(output_format, output);
    if (!is_gpu()) return scaler_.run(queue_, input, output);

    const FrameLocation& from = input.location;
    const FrameLocation& to = output.location;
    const Queue queue = to.on_device ? Queue{to.stream} : (from.on_device ? Queue{from.stream} : queue_);
    const bool has_two_streams = from.on_device && from.stream != queue.handle;
    if (has_two_streams) order({from.stream}, queue);
    if (!from.on_device) copy_frame(*backend_, queue, input_format, staged_input_, input);
    scaler_.run(queue, from.on_device ? input : staged_input_, to.on_device ? output : staged_output_);
    if (!to.on_device) copy_frame(*backend_, queue, output_format, output, staged_output_);
    if (has_two_streams) order(queue, {from.stream});
    if (from.on_device && to.on_device) return;
    fence_->signal(queue);
    fence_->wait();
  }

  const VideoFormat input_format;
  const VideoFormat output_format;
  const DeviceInfo device;

 private:
  [[nodiscard]] bool is_gpu() const { return device.device.kind == DeviceKind::cuda; }

  void require_usable(const VideoFormat& format, const ConstFrameView& frame) const {
    require_frame(format, frame);
    require(is_gpu() || !frame.location.on_device, "a frame in device memory needs a CUDA device");
    const std::size_t sample_bytes = plane_shape(format, 0).row_bytes / format.width;
    for (int plane = 0; plane < plane_count(format); ++plane) {
      const auto [data, stride_bytes] = frame.planes[plane];
      require((reinterpret_cast<std::uintptr_t>(data) | magnitude(stride_bytes)) % sample_bytes == 0,
              "a plane's rows are not aligned to its samples");
    }
  }

  void order(Queue earlier, Queue later) {
    fence_->signal(earlier);
    fence_->hold(later);
  }

  std::unique_ptr<Backend> backend_;
  Queue queue_;
  std::unique_ptr<Fence> fence_;
  Scaler scaler_;
  FrameView staged_input_;  ///< With `staged_output_`, where host frames lie while a GPU works on them.
  FrameView staged_output_;
  Buffer memory_{nullptr, nullptr};
};

Resampler::Resampler(const VideoFormat& input, const VideoFormat& output, const ResampleOptions& options) {
  validate(input);
  validate(output);
  require(input.color_model == output.color_model && input.has_alpha == output.has_alpha &&
              input.field_order == output.field_order,
          "resampling cannot change the colour model, alpha or field order");
  require_range("bicubic parameter", options.bicubic_a, -1.F, 0.F);
  require_range("threads", options.threads, 0, kMaxThreads);
  require_enumerator("the filter", options.filter, ResampleFilter::lanczos3);
  require_enumerator("the choice of coordinates", options.coordinates, ResampleCoordinates::aligned_corners);
  require_enumerator("the border", options.border, ResampleBorder::renormalize);
  impl_ = std::make_unique<Impl>(input, output, options);
}

Resampler::~Resampler() = default;
Resampler::Resampler(Resampler&&) noexcept = default;
Resampler& Resampler::operator=(Resampler&&) noexcept = default;

void Resampler::resample(const ConstFrameView& input, const FrameView& output) { impl_->resample(input, output); }
const VideoFormat& Resampler::input_format() const { return impl_->input_format; }
const VideoFormat& Resampler::output_format() const { return impl_->output_format; }
const DeviceInfo& Resampler::device() const { return impl_->device; }

}  // namespace avdenoise
