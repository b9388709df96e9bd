#include "media/denoise_stage.hpp"

#include <fmt/core.h>

#include <utility>

namespace avdenoise::media {
namespace {

VideoProperties describe(const Source& source, std::optional<FieldOrder> field_order) {
  return describe_video(source.demuxer().file(), source.demuxer().video(), source.first_frame(), source.frame_rate(),
                        field_order);
}

}  // namespace

Inputs::Inputs(const Job& job, bool with_other_streams, Device device, Notifier& notifier)
    : source_(job.input, with_other_streams),
      video_(describe(source_, job.field_order)),
      importer_(video_, device, source_.name(), notifier) {
  if (job.options.guide != Guide::reference) return;
  reference_ = std::make_unique<Source>(job.reference, false);
  const AVFrame& frame = reference_->first_frame();
  if (frame.width != video_.format.width || frame.height != video_.format.height) {
    throw FileError(reference_->name(), fmt::format("the reference is {}x{}, but the input is {}x{}", frame.width,
                                                    frame.height, video_.format.width, video_.format.height));
  }
  reference_importer_.emplace(video_, device, reference_->name(), notifier);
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

void Inputs::make_pictures(VideoItem& item) {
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
      pictures_(denoiser_.output_format(), denoiser_.device().device) {}

void DenoiseStage::push(VideoItem item) {
  if (!std::exchange(started_, true) && item.index > 0) denoiser_.reset(item.index);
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
  drain();
}

void DenoiseStage::drain() {
  while (denoiser_.ready()) {
    VideoItem item = std::move(waiting_.front());
    waiting_.pop_front();
    item.picture = pictures_.take();
    item.info = denoiser_.pull(item.picture.view).value();
    if (range_.contains(item.index)) sink_(std::move(item));
  }
}

}  // namespace avdenoise::media
