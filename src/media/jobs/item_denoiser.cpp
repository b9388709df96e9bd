#include "src/media/jobs/item_denoiser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/media/files/pending_file.hpp"
#include "src/media/input/dolby_vision.hpp"
#include "src/media/video/nvdec.hpp"

namespace avdenoise::media {
namespace {

Intake intake_of(const Request& request, const std::string& path) {
  Intake intake{request.field_order, request.frame_rate, request.crop, request.graph_before,
                request.options.max_delay && is_pipe(path)};
  intake.images = request.images;
  if (request.frames.end != FrameRange::kOpenEnd && request.graph_before.empty())
    intake.most_frames = request.frames.end;
  return intake;
}

VideoFormat planar(VideoFormat format) {
  format.layout = Layout::planar;
  return format;
}

}  // namespace

Inputs::Inputs(const Request& request, bool with_other_streams, Device device, Notifier& notifier)
    : notifier_(notifier),
      source_(request.input, with_other_streams, intake_of(request, request.input)),
      video_(source_.video()),
      picture_format_(video_.format),
      importer_(video_, device, source_.name(), notifier),
      zones_(request.zones, source_) {
  // This filter applies the metadata.
  if (request.graph_before.find("libplacebo") == std::string::npos) {
    require_base_layer(source_.demuxer().video(), source_.first_frame());
  }
  source_.warn_of_graph(request.encoder.pixel_format, notifier);
  if (request.field_order != FieldOrder::progressive && !request.hardware_decoding) watch_fields();
  if (!request.graph_before.empty() && deinterlaces_by_flags({"--vf-before", request.graph_before}))
    watch_deinterlacer();
  if (request.options.guide == Guide::reference) {
    reference_ = std::make_unique<Source>(request.reference, false, intake_of(request, request.reference));
    const VideoFormat& frame = reference_->video().format;
    if (frame.width != video_.format.width || frame.height != video_.format.height) {
      throw FileError(reference_->name(), fmt::format("the reference is {}x{}, but the input is {}x{}", frame.width,
                                                      frame.height, video_.format.width, video_.format.height));
    }
    reference_importer_.emplace(video_, device, reference_->name(), notifier);
  }
  if (request.options.mask) mask_.emplace(request.mask, source_, device, notifier);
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
  if (mask_) mask_->source().cancel();
}

int Inputs::report_faults(Notifier& notifier) {
  if (source_.last_index() == latest_.index) {
    zones_.warn_of_empty_zones(latest_, notifier);
    if (mask_) mask_->warn_of_length(latest_.index, notifier);
  }
  return source_.report_faults(notifier) + (reference_ ? reference_->report_faults(notifier) : 0) +
         (mask_ ? mask_->source().report_faults(notifier) : 0);
}

void Inputs::warn_of_changes(const AVFrame& frame) {
  if (!source_.intake().graph_before.empty()) {
    if (field_order_of(frame) == video_.format.field_order) return;
    return notifier_.warn(
        video_.format.field_order == FieldOrder::progressive
            ? "--vf-before leaves frames that are flagged as interlaced; end it with yadif=deint=interlaced"
            : "--vf-before changes the field order of some frames only; end it with setfield");
  }
  if (!source_.intake().field_order && field_order_of(frame) != field_order_of(source_.first_frame())) {
    notifier_.warn(
        "the interlacing changes in mid-stream; all frames are treated as most are, or as --field-order says");
  }
}

void Inputs::watch_fields() {
  const bool is_given = source_.intake().field_order.has_value();
  combs_.emplace(video_.format, notifier_, [is_given, taken = video_.format.field_order](const auto& verdict) {
    return taken == FieldOrder::progressive && !is_given ? combing_warning(verdict.combing, verdict.field_order)
                                                         : field_order_warning(taken, verdict.field_order, is_given);
  });
}

void Inputs::watch_deinterlacer() {
  const VideoProperties& video = source_.watch_graph_input(
      [this](const AVFrame& frame) { graph_combs_->add([&] { return graph_importer_->to_picture(frame); }); });
  const bool is_given = source_.intake().field_order.has_value();
  graph_importer_.emplace(video, Device{DeviceKind::cpu}, source_.name(), notifier_);
  graph_combs_.emplace(video.format, notifier_, [is_given, taken = video.format.field_order](const auto& verdict) {
    return deinterlacing_warning(taken, verdict.field_order, is_given);
  });
}

void Inputs::make_pictures(VideoItem& item) {
  warn_of_changes(*item.frame);
  item.picture = importer_.to_picture(*item.frame);
  if (combs_) combs_->add([&] { return item.picture; });
  if (reference_importer_) item.reference_picture = reference_importer_->to_picture(*item.reference_frame);
  item.reference_frame.reset();
  if (mask_) item.mask = mask_->mask_of(item.index);
  item.settings = zones_.settings_of(item);
  latest_ = {.index = item.index, .seconds = item.seconds};
  FramePtr properties = make_frame();
  check(av_frame_copy_props(properties.get(), item.frame.get()), "copy a frame's properties");
  item.frame = std::move(properties);
}

ItemDenoiser::ItemDenoiser(const VideoFormat& format, const Options& options, FrameRange range, Sink sink)
    : denoiser_(format, options),
      options_(options),
      range_(range),
      sink_(std::move(sink)),
      pictures_(planar(denoiser_.output_format()), denoiser_.device().device) {
  if (format.layout == Layout::semi_planar) {
    semi_planar_ = PicturePool(denoiser_.output_format(), denoiser_.device().device).take();
  }
}

bool ItemDenoiser::is_idle(const FrameSettings& settings) const {
  const bool is_gray = denoiser_.input_format().color_model == ColorModel::gray;
  return settings.luma_strength.value_or(options_.luma_strength) == 0 &&
         (is_gray || settings.chroma_strength.value_or(options_.chroma_strength) == 0);
}

void ItemDenoiser::push(VideoItem item) {
  if (!announces_idle_frames_ || !is_idle(item.settings)) {
    release_held();
    return pass(std::move(item), 0);
  }
  held_.push_back(std::move(item));
  if (std::ssize(held_) <= denoiser_.reach()) return;
  pass(std::move(held_.front()), held_.back().index + 1);
  held_.pop_front();
}

void ItemDenoiser::release_held() {
  for (VideoItem& item : std::exchange(held_, {})) pass(std::move(item), latest_idle_until_);
}

void ItemDenoiser::pass(VideoItem item, std::int64_t idle_until) {
  if (!next_index_) denoiser_.reset(item.index, {range_.first, range_.end});
  for (std::int64_t index = next_index_.value_or(item.index); index < item.index; ++index)
    denoise_latest({.index = index});
  next_index_ = item.index + 1;
  latest_idle_until_ = idle_until;
  latest_ = {.picture = std::exchange(item.picture, {}),
             .reference_picture = std::exchange(item.reference_picture, {}),
             .mask = std::exchange(item.mask, {}),
             .settings = item.settings};
  denoise_latest(std::move(item));
}

void ItemDenoiser::denoise_latest(VideoItem item) {
  FrameExtras extras{.settings = latest_.settings, .idle_until = latest_idle_until_};
  if (latest_.reference_picture.owner) extras.reference = latest_.reference_picture.view;
  if (latest_.mask.owner) extras.mask = latest_.mask.view;
  denoiser_.push(latest_.picture.view, extras);
  item.is_idle = item.index < extras.idle_until;
  if (range_.contains(item.index)) waiting_.push_back(std::move(item));
  drain();
}

void ItemDenoiser::flush() {
  release_held();
  denoiser_.flush();
  drain();
}

void ItemDenoiser::drain() {
  while (denoiser_.ready()) {
    VideoItem item = std::move(waiting_.front());
    waiting_.pop_front();
    item.picture = pictures_.take();
    item.info = denoiser_.pull(semi_planar_ ? semi_planar_->view : item.picture.view).value();
    if (semi_planar_) split_chroma(semi_planar_->view, item.picture.view, planar(denoiser_.output_format()));
    if (item.frame) sink_(std::move(item));
  }
}

}  // namespace avdenoise::media
