#include "src/media/jobs/denoise_stage.hpp"

#include <fmt/core.h>

#include <utility>

#include "src/media/video/nvdec.hpp"

namespace avdenoise::media {
namespace {

VideoProperties describe(const Source& source, std::optional<FieldOrder> field_order) {
  VideoProperties video = describe_video(source.demuxer().file(), source.demuxer().video(), source.first_frame(),
                                         source.frame_rate(), field_order);
  video.is_coded_losslessly = source.is_in_lossless_mode();
  return video;
}

VideoFormat planar(VideoFormat format) {
  format.layout = Layout::planar;
  return format;
}

}  // namespace

Inputs::Inputs(const Request& request, bool with_other_streams, Device device, Notifier& notifier)
    : notifier_(notifier),
      field_order_is_given_(request.field_order.has_value()),
      source_(request.input, with_other_streams),
      video_(describe(source_, request.field_order)),
      picture_format_(video_.format),
      importer_(video_, device, source_.name(), notifier) {
  if (request.options.guide == Guide::reference) {
    reference_ = std::make_unique<Source>(request.reference, false);
    const AVFrame& frame = reference_->first_frame();
    if (frame.width != video_.format.width || frame.height != video_.format.height) {
      throw FileError(reference_->name(), fmt::format("the reference is {}x{}, but the input is {}x{}", frame.width,
                                                      frame.height, video_.format.width, video_.format.height));
    }
    reference_importer_.emplace(video_, device, reference_->name(), notifier);
  }
  if (request.hardware_decoding) {
    require_nvdec_format(video_);
    picture_format_.layout = Layout::semi_planar;
    source_.decode_with_nvdec(device.index);
    if (reference_) reference_->decode_with_nvdec(device.index);
  }
}

void Inputs::seek(std::int64_t index) {
  source_.seek(index);
  if (reference_) reference_->seek(index);
}

void Inputs::cancel() {
  source_.cancel();
  if (reference_) reference_->cancel();
}

int Inputs::report_faults(Notifier& notifier) const {
  return source_.report_faults(notifier) + (reference_ ? reference_->report_faults(notifier) : 0);
}

void Inputs::warn_of_changes(const AVFrame& frame) {
  const AVFrame& first = source_.first_frame();
  if (!field_order_is_given_ && field_order_of(frame) != field_order_of(first)) {
    notifier_.warn(
        "the interlacing changes in mid-stream; all frames are treated as the first, or as --field-order says");
  }
  const AVRational aspect = frame.sample_aspect_ratio;
  if (frame.width == first.width && aspect.num > 0 && first.sample_aspect_ratio.num > 0 &&
      av_cmp_q(aspect, first.sample_aspect_ratio) != 0) {
    notifier_.warn("the aspect ratio changes in mid-stream; the output keeps the first");
  }
}

void Inputs::make_pictures(VideoItem& item) {
  warn_of_changes(*item.frame);
  item.picture = importer_.to_picture(*item.frame);
  if (reference_importer_) item.reference_picture = reference_importer_->to_picture(*item.reference_frame);
  item.reference_frame.reset();
  FramePtr properties = make_frame();
  check(av_frame_copy_props(properties.get(), item.frame.get()), "copy a frame's properties");
  item.frame = std::move(properties);
}

DenoiseStage::DenoiseStage(const VideoFormat& format, const Options& options, FrameRange range, Sink sink)
    : denoiser_(format, options),
      range_(range),
      sink_(std::move(sink)),
      pictures_(planar(denoiser_.output_format()), denoiser_.device().device) {
  if (format.layout == Layout::semi_planar) {
    semi_planar_ = PicturePool(denoiser_.output_format(), denoiser_.device().device).take();
  }
  if (HighlightPass::is_needed(format, options)) highlights_.emplace(format, options);
}

void DenoiseStage::push(VideoItem item) {
  if (!std::exchange(started_, true) && item.index > 0) {
    denoiser_.reset(item.index);
    if (highlights_) highlights_->reset(item.index);
  }
  if (highlights_) highlights_->push(item.picture, item.reference_picture);
  if (item.reference_picture.owner) {
    denoiser_.push(item.picture.view, item.reference_picture.view);
  } else {
    denoiser_.push(item.picture.view);
  }
  item.picture = item.reference_picture = {};
  waiting_.push_back(std::move(item));
  drain();
}

void DenoiseStage::flush() {
  denoiser_.flush();
  if (highlights_) highlights_->flush();
  drain();
}

void DenoiseStage::drain() {
  while (denoiser_.ready()) {
    VideoItem item = std::move(waiting_.front());
    waiting_.pop_front();
    item.picture = pictures_.take();
    item.info = denoiser_.pull(semi_planar_ ? semi_planar_->view : item.picture.view).value();
    if (semi_planar_) split_chroma(semi_planar_->view, item.picture.view, planar(denoiser_.output_format()));
    if (highlights_) highlights_->pull_into(item.picture.view);
    if (range_.contains(item.index)) sink_(std::move(item));
  }
}

}  // namespace avdenoise::media
