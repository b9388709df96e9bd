#include "src/library/pipeline/pipeline.hpp"

#include "kernels/device/require.hpp"
#include "src/library/frame/format.hpp"

namespace avdenoise {
namespace {

FrameSpan checked(FrameSpan span) {
  require(span.first >= 0 && span.first < span.end && span.first <= FrameSpan::kOpenEnd,
          "a span of frames must start at 0 or later, and end after its start");
  return {span.first, lesser(span.end, FrameSpan::kOpenEnd)};
}

}  // namespace

VideoFormat output_format_for(VideoFormat format, const Options& options) {
  if (options.resize) {
    format.width = options.resize->width;
    format.height = options.resize->height;
  }
  format.bit_depth = options.output_bit_depth.value_or(format.bit_depth);
  validate(format);
  return format;
}

Pipeline::Pipeline(const VideoFormat& format, const Options& options, DeviceInfo device)
    : input_format_(format),
      output_format_(output_format_for(format, options)),
      options_(options),
      device_(std::move(device)) {}

void Pipeline::require_usable(const VideoFormat& format, const ConstFrameView& frame) const {
  require_frame(format, frame);
  require(!frame.location.on_device || device_.device.kind == DeviceKind::cuda,
          "a frame in device memory needs a CUDA device");
}

void Pipeline::push(const ConstFrameView& frame, const FrameExtras& extras) {
  require(!is_flushed_, "a frame was pushed after flush", ErrorCode::invalid_state);
  require(!ready(), "a frame was pushed while another was ready to be pulled", ErrorCode::invalid_state);
  require(!options_.max_frames || pushed_.end - pushed_.first < *options_.max_frames,
          "more frames were pushed than the option `max_frames` allows", ErrorCode::invalid_state);
  require(extras.reference.has_value() == (options_.guide == Guide::reference),
          "a reference frame must be pushed when the option `reference` (Guide::reference) is set, and only then");
  require(extras.mask.has_value() == options_.mask,
          "a mask must be pushed when the option `mask` is set, and only then");
  if (extras.settings != FrameSettings{}) {
    require(options_.frame_settings, "a frame can have settings only when the option `frame_settings` is set");
    validate(extras.settings);
  }
  require(extras.idle_until <= pushed_.end || options_.frame_settings,
          "a frame can be idle only when the option `frame_settings` is set");
  require(idle_until_ <= greater(pushed_.end, extras.idle_until), "a frame's `idle_until` takes back an earlier one's");
  require_usable(input_format_, frame);
  if (extras.reference) require_usable(input_format_, *extras.reference);
  if (extras.mask) require_usable(mask_format_for(input_format_), *extras.mask);
  idle_until_ = extras.idle_until;
  take(pushed_.end++, frame, extras);
}

std::optional<FrameInfo> Pipeline::pull(const FrameView& frame) {
  if (!ready()) return std::nullopt;
  require_usable(output_format_, frame);
  return give(frame);
}

void Pipeline::flush() {
  is_flushed_ = true;
  finish();
}

void Pipeline::reset(std::int64_t first_index, FrameSpan wanted) {
  require_range<std::int64_t>("the first index", first_index, 0, FrameSpan::kOpenEnd);
  wanted = checked(wanted);
  pushed_ = {first_index, first_index};
  idle_until_ = 0;
  is_flushed_ = false;
  restart({greater(wanted.first, first_index), wanted.end});
}

FrameSpan Pipeline::inputs_for(FrameSpan outputs) const {
  const FrameSpan inputs = reach_of(checked(outputs));
  return {greater<std::int64_t>(inputs.first, 0), lesser(inputs.end, FrameSpan::kOpenEnd)};
}

}  // namespace avdenoise
