#include "src/library/pipeline/engine.hpp"

#include "src/library/frames/format.hpp"
#include "src/library/options/require.hpp"

namespace avdenoise {
namespace {

VideoFormat output_format_for(VideoFormat format, const Options& options) {
  if (options.resize) {
    format.width = options.resize->width;
    format.height = options.resize->height;
  }
  format.bit_depth = options.output_bit_depth.value_or(format.bit_depth);
  validate(format);
  return format;
}

VideoFormat as_floats(VideoFormat format) {
  format.bit_depth = kFloatDepth;
  format.layout = Layout::planar;
  return format;
}

}  // namespace

Engine::Engine(const VideoFormat& format, const Options& options, DeviceInfo device, std::unique_ptr<Backend> backend)
    : setup_(format, options, 0),
      output_format_(output_format_for(format, options)),
      device_(std::move(device)),
      backend_(std::move(backend)),
      queues_(*backend_),
      upload_queue_(backend_->make_queue(true)),
      download_queue_(backend_->make_queue(true)),
      inputs_(FieldPipeline::input_count(setup_, kInFlight)),
      tags_(delay() + 1),
      uploaded_(backend_->make_fence()),
      unscaled_format_(options.resize ? as_floats(format) : output_format_),
      memory_(carve(*backend_, Memory::device, [&](Carver& carver) {
        for (Input& input : inputs_) {
          input.frame = carve_frame(carver, format);
          if (options.guide == Guide::reference) input.reference = carve_frame(carver, format);
        }
        for (Output& output : outputs_) output.frame = carve_frame(carver, output_format_);
        if (options.resize) unscaled_ = carve_frame(carver, unscaled_format_);
      })) {
  if (options.resize) {
    scaler_.emplace(*backend_, upload_queue_, unscaled_format_, output_format_,
                    ResampleOptions{.filter = options.resize->filter});
  }
  for (Output& output : outputs_) {
    output.finished = backend_->make_fence();
    output.downloaded = backend_->make_fence();
  }
  for (int field = 0; field < field_count(format); ++field) {
    fields_.emplace_back(*backend_, queues_, Setup(format, options, field), kInFlight);
  }
}

Engine::~Engine() { backend_->drain(); }

Queue Engine::queue_for(const FrameLocation& location, Queue fallback) const {
  if (!location.on_device) return fallback;
  require(device_.device.kind == DeviceKind::cuda, "a frame in device memory needs a CUDA device");
  return {location.stream};
}

void Engine::upload(Queue queue, const FrameView& to, const ConstFrameView& from) {
  copy_frame(*backend_, queue, input_format(), to, from);
  uploaded_->signal(queue);
  uploaded_->hold(queues_.analysis);
}

void Engine::push(const ConstFrameView& frame, const ConstFrameView* reference, std::int64_t tag) {
  require(!is_flushed_, "a frame was pushed after flush", ErrorCode::invalid_state);
  require(!ready(), "a frame was pushed while another was ready to be pulled", ErrorCode::invalid_state);
  require((reference != nullptr) == (setup_.options.guide == Guide::reference),
          "a reference frame must be pushed with Guide::reference, and only then");
  require_frame(input_format(), frame);
  const Queue queue = queue_for(frame.location, upload_queue_);
  if (reference != nullptr) require_frame(input_format(), *reference);
  const Queue reference_queue = reference != nullptr ? queue_for(reference->location, upload_queue_) : queue;

  // The host has seen the device finish with the slot's last frame.
  tags_[pushed_end_] = tag;
  const Input& input = inputs_[pushed_end_++];
  if (reference != nullptr) {
    upload(reference_queue, input.reference, *reference);
    // Where both are host frames, they share a queue, and the wait below covers both.
    if (!reference->location.on_device && frame.location.on_device) uploaded_->wait();
  }
  upload(queue, input.frame, frame);
  for (FieldPipeline& field : fields_) field.add(input.frame, input.reference);
  finish_frames();
  if (!frame.location.on_device) uploaded_->wait();
}

void Engine::finish_frames() {
  const std::int64_t end =
      lesser(pushed_end_ - (is_flushed_ ? 0 : FieldPipeline::lookahead(setup_)), pulled_end_ + kInFlight + 1);
  for (; finished_end_ < end; ++finished_end_) {
    Output& output = outputs_[finished_end_];
    output.downloaded->hold(queues_.filter);
    for (FieldPipeline& field : fields_) {
      field.finish(finished_end_, inputs_[finished_end_].frame, unscaled_format_, scaler_ ? unscaled_ : output.frame);
    }
    if (scaler_) scaler_->run(queues_.filter, unscaled_, output.frame);
    output.finished->signal(queues_.filter);
  }
}

bool Engine::ready() const { return finished_end_ - pulled_end_ > (is_flushed_ ? 0 : kInFlight); }

std::optional<FrameInfo> Engine::pull(const FrameView& frame) {
  if (!ready()) return std::nullopt;
  require_frame(output_format_, frame);
  const Queue queue = queue_for(frame.location, download_queue_);

  const std::int64_t index = pulled_end_++;
  Output& output = outputs_[index];
  output.finished->hold(queue);
  copy_frame(*backend_, queue, output_format_, frame, output.frame);
  output.downloaded->signal(queue);
  (frame.location.on_device ? output.finished : output.downloaded)->wait();

  FrameInfo info = fields_.front().describe(index);
  info.tag = tags_[index];
  finish_frames();
  return info;
}

void Engine::flush() {
  if (is_flushed_) return;
  is_flushed_ = true;
  for (FieldPipeline& field : fields_) field.complete();
  finish_frames();
}

void Engine::reset(std::int64_t first_index) {
  require_range<std::int64_t>("the first index", first_index, 0, std::int64_t{1} << 62);
  uploaded_->wait();
  backend_->drain();
  pushed_end_ = finished_end_ = pulled_end_ = first_index;
  is_flushed_ = false;
  for (FieldPipeline& field : fields_) field.reset(first_index);
}

}  // namespace avdenoise
