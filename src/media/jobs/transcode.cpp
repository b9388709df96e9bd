#include "src/media/jobs/transcode.hpp"

#include <algorithm>

#include "src/media/input/excerpt.hpp"
#include "src/media/input/short_input.hpp"
#include "src/media/jobs/after_graph.hpp"
#include "src/media/jobs/checks.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/jobs/grain_meter.hpp"
#include "src/media/jobs/image_checks.hpp"
#include "src/media/jobs/image_passes.hpp"
#include "src/media/jobs/item_denoiser.hpp"
#include "src/media/jobs/item_queue.hpp"
#include "src/media/jobs/parts/part_output.hpp"
#include "src/media/jobs/survey.hpp"
#include "src/media/output/images/image_output.hpp"
#include "src/media/output/output.hpp"
#include "src/media/system/run_together.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

/// A file needs speed and not a short delay, even where each frame is treated alone.
constexpr int kFramesInFlight = 2;
/// Enough to ride out the bursts in which a decoder's threads finish.
constexpr int kQueuedFrames = 4;

std::optional<std::int64_t> expected_frames(const Source& source, FrameRange range) {
  const std::int64_t end = std::min(source.estimated_frames().value_or(FrameRange::kOpenEnd), range.end);
  if (end == FrameRange::kOpenEnd || end <= range.first) return std::nullopt;
  return end - range.first;
}

FrameRecord record_of(const VideoItem& item) {
  const auto& noise = item.info.noise;
  return {.index = item.index,
          .image_number = item.image_number,
          .starts_scene = item.info.starts_scene,
          .is_repeat = item.info.is_repeat,
          .sigma_8bit = {noise[0].sigma_8bit, noise[1].sigma_8bit, noise[2].sigma_8bit},
          .codec_sigma_8bit = {noise[0].codec_sigma_8bit, noise[1].codec_sigma_8bit, noise[2].codec_sigma_8bit},
          .repaired_share = item.info.repaired_share,
          .exposure_change = item.info.exposure_change,
          .is_measured = !item.is_idle};
}

/// One file from its input to its output. Four threads decode, copy in, denoise and encode.
class Transcoder {
 public:
  /// Opens everything, so that what cannot be done is refused before any work.
  Transcoder(const Request& request, const DeviceInfo& device, ImageWriter* image_writer, const PartOrder* order,
             Listener& listener)
      : request_(request),
        image_writer_(image_writer),
        order_(order),
        listener_(listener),
        out_name_(output_name(request.output)),
        images_(ImagePattern::of_output(request.output, request.input)),
        container_(images_ ? std::nullopt : std::optional<Container>(request.output)),
        notifier_(listener),
        inputs_(request, container_ && carries_other_streams(request, *container_), device.device, notifier_),
        origin_(container_ ? time_origin(inputs_.source(), *container_) : 0) {
    if (!device.warning.empty()) notifier_.warn(device.warning);
    Options options = request.options;
    options.device = device.device;
    // NVDEC may give more frames of a damaged video than were counted without it.
    if (!request.hardware_decoding) options.max_frames = count_short_input(inputs_.source());
    if (!options.frames_in_flight && !options.max_delay) options.frames_in_flight = kFramesInFlight;
    const VideoProperties denoised = describe_denoised(request, inputs_.video(), options, notifier_);
    if (!request.graph_after.empty()) graph_.emplace(request, denoised, inputs_.source().start_time(), notifier_);
    const std::optional<ImageSequence>& read = inputs_.source().sequence();
    const bool has_image_numbers = (read && !read->pattern.is_single()) || (images_ && !images_->is_single());
    blaming(out_name_, [&] { open(graph_ ? graph_->output() : denoised, device, has_image_numbers); });
    frames_ = frames_to_denoise();

    plan_ = destination_->plan();
    plan_.device = device;
    plan_.expected_frames = expected_frames(inputs_.source(), request.frames);
    plan_.crop = request.crop;
    plan_.has_image_numbers = has_image_numbers;
    options.output_bit_depth = graph_ ? denoised.format.bit_depth : plan_.format.bit_depth;
    if (graph_) graph_->connect(plan_.format.bit_depth, [this](VideoItem item) { write(std::move(item)); });
    denoiser_.emplace(inputs_.picture_format(), options, frames_,
                      [this](VideoItem item) { denoised_.push(std::move(item)); });
    if (request.keeps_grain || !request.grain_table.empty()) measure_grain(options, coder_.value());
    const bool keeps_records = listener.needs_whole_records() || (order != nullptr && order->job.keeps_frame_records);
    // A GPU's analysis is too quick to be worth the frames that must be held back.
    if (options.frame_settings && device.device.kind == DeviceKind::cpu && !options.max_delay && !grain_ &&
        !keeps_records)
      denoiser_->announce_idle_frames();
  }

  /// No seek goes further than it would for a range that starts at `last_seek`.
  Outcome run(std::int64_t last_seek) {
    listener_.started(plan_);
    inputs_.seek(std::max<std::int64_t>(std::min(frames_.first, last_seek) - denoiser_->margins().before, 0));
    Excerpt excerpt(inputs_.source(), inputs_.reference(), frames_, denoiser_->margins(), origin_);
    if (order_ != nullptr) {
      // They are still read, since the sound has a say in how a broadcast's clock is mended.
      excerpt.leave_out_other_streams();
      if (frames_.first > request_.frames.first) excerpt.keep_origin(order_->origin.value_or(origin_));
    }
    run_together({[&] { decode(excerpt); }, [this] { copy_in(); }, [this] { denoise(); }, [&] { encode(excerpt); }},
                 [this] {
                   for (ItemQueue* queue : {&decoded_, &imported_, &denoised_}) queue->abort();
                   inputs_.cancel();
                 });

    if (outcome_.frames == 0 && order_ != nullptr && order_->frames.first > request_.frames.first) return outcome_;
    if (outcome_.frames == 0 && !images_) {
      throw std::runtime_error("none of the frames that were asked for can be decoded");
    }
    outcome_.damage = blaming(out_name_, [&] { return destination_->finish(excerpt.span()); });
    if (grain_) grain_->finish();
    outcome_.damage += inputs_.report_faults(notifier_);
    if (parts_ != nullptr) parts_->note_damage(outcome_.damage);
    listener_.finishing(outcome_);
    blaming(out_name_, [&] { destination_->commit(); });
    if (grain_) grain_->commit();
    return outcome_;
  }

 private:
  void open(const VideoProperties& video, const DeviceInfo& device, bool has_image_numbers) {
    const Source& source = inputs_.source();
    const std::optional<ImageSequence>& read = source.sequence();
    if (read && request_.tracks != TrackPolicy::video_only) warn_of_other_channels(request_, source, notifier_);
    if (images_) {
      if (read && !images_->is_single()) check_numbering(*read, video.frame_rate);
      destination_ = std::make_unique<ImageOutput>(request_, *image_writer_, source, video, notifier_);
      return;
    }
    coder_.emplace(request_, *container_, source, video, device.device, notifier_);
    if (order_ == nullptr) {
      destination_ = std::make_unique<Output>(request_, *container_, source, *coder_, origin_, notifier_);
      return;
    }
    auto parts = std::make_unique<PartOutput>(*order_, request_.parts.value(), source.time_base(), device,
                                              has_image_numbers, *coder_, notifier_);
    parts_ = parts.get();
    destination_ = std::move(parts);
  }

  /// Parts also need the frame after them, which ends the last, and before them those that a graph may remember.
  FrameRange frames_to_denoise() {
    const FrameRange whole = request_.frames;
    if (order_ == nullptr) return whole;
    FrameRange frames{order_->frames.first, std::min(order_->frames.end + 1, whole.end)};
    if (!graph_ || frames.first == whole.first) return frames;
    if (graph_->has_short_memory()) return {std::max(frames.first - kGraphMemoryFrames, whole.first), frames.end};
    notifier_.warn("--vf-after may remember any earlier frame, so those are denoised again, and only not encoded");
    return {whole.first, frames.end};
  }

  void measure_grain(const Options& options, VideoCoder& output) {
    if (graph_ && !graph_->keeps_frames()) {
      throw std::runtime_error(
          "the grain is measured before --vf-after, so that cannot drop, add or move frames, or change their size, "
          "format or rate; use --vf-before or --resize");
    }
    grain_.emplace(request_, options, inputs_.video(), denoiser_->output_format(), output, notifier_);
    if (request_.keeps_grain) output.take_grain_from([this](std::int64_t frame) { return grain_->grain_of(frame); });
  }

  void decode(Excerpt& excerpt) {
    while (auto item = excerpt.next()) {
      if (auto* video = std::get_if<VideoItem>(&*item)) video->damage = inputs_.source().count_damage();
      decoded_.push(std::move(*item));
    }
    decoded_.close();
  }

  void copy_in() {
    while (auto item = decoded_.pop()) {
      if (auto* video = std::get_if<VideoItem>(&*item)) {
        inputs_.make_pictures(*video);
        if (grain_) grain_->sample(*video);
      }
      imported_.push(std::move(*item));
    }
    imported_.close();
  }

  void denoise() {
    while (auto item = imported_.pop()) {
      if (auto* video = std::get_if<VideoItem>(&*item)) {
        denoiser_->push(std::move(*video));
      } else {
        denoised_.push(std::move(*item));
      }
    }
    denoiser_->flush();
    denoised_.close();
  }

  void encode(const Excerpt& excerpt) {
    while (auto item = denoised_.pop()) {
      const auto* video = std::get_if<VideoItem>(&*item);
      if (video != nullptr) count(*video, excerpt.span().origin);
      if (video != nullptr && graph_) {
        graph_->push(*video, excerpt.span().origin);
      } else {
        write(std::move(*item));
      }
    }
    if (graph_ && (parts_ == nullptr || !parts_->has_ended())) graph_->flush();
  }

  void count(const VideoItem& video, std::int64_t origin) {
    const FrameRecord record = record_of(video);
    const bool is_wanted =
        parts_ == nullptr || blaming(out_name_, [&] { return parts_->reach(video, record, origin); });
    if (grain_) grain_->measure(video);
    if (!is_wanted) return;
    notifier_.frame_done(record);
    ++outcome_.frames;
  }

  void write(Item item) {
    blaming(out_name_, [&] { destination_->write(std::move(item)); });
  }

  const Request& request_;
  ImageWriter* image_writer_;  ///< Null unless `images_` is set.
  const PartOrder* order_;     ///< Null unless the output is parts.
  Listener& listener_;
  std::string out_name_;
  std::optional<ImagePattern> images_;
  std::optional<Container> container_;  ///< Set unless `images_` is.
  Notifier notifier_;
  Inputs inputs_;
  std::int64_t origin_;
  std::optional<AfterGraph> graph_;
  std::optional<VideoCoder> coder_;  ///< Set unless `images_` is.
  std::unique_ptr<Destination> destination_;
  PartOutput* parts_ = nullptr;  ///< The destination, if there is an order.
  FrameRange frames_;
  int queued_frames_ = request_.options.max_delay ? 1 : kQueuedFrames;  ///< With 1, a queue only hands a frame over.
  ItemQueue decoded_{queued_frames_};
  ItemQueue imported_{queued_frames_};
  ItemQueue denoised_{queued_frames_};
  std::optional<ItemDenoiser> denoiser_;
  std::optional<GrainMeter> grain_;
  Plan plan_;
  Outcome outcome_;
};

}  // namespace

VideoProperties describe_denoised(const Request& request, const VideoProperties& input, Options& options,
                                  Notifier& notifier) {
  VideoProperties video = input;
  if (options.resize) options.resize = apply_resize(video, *options.resize);
  if (!request.encoder.pixel_format.empty()) {
    const Samples target = samples_of(find_pixel_format(request.encoder.pixel_format)).value();
    options.output_bit_depth = depth_on_the_way(samples_of(video.format), target);
  }
  for (const std::string& text : request.given.warnings(options, input.format)) notifier.warn(text);
  video.format.bit_depth = options.output_bit_depth.value_or(video.format.bit_depth);
  return video;
}

bool carries_other_streams(const Request& request, const Container& container) {
  return request.tracks != TrackPolicy::video_only && !container.is({Container::Kind::y4m});
}

Outcome transcode(const Request& request, Listener& listener, bool may_seek) {
  check_files(request, {});
  const Resumption resumption = find_resumption(request);
  if (resumption.is_finished) throw FileError(request.output, "it exists already");
  const DeviceInfo device = open_device(request);
  Request settled = with_bars_found(request, BarSearch::every_frame, listener);
  settled.encoder.is_live = request.options.max_delay && is_pipe(request.output);
  settled.frames = resumption.frames;
  const auto pass = [&](const Request& part, ImageWriter* image_writer, Listener& its_listener) {
    return Transcoder(part, device, image_writer, nullptr, its_listener).run(may_seek ? resumption.last_seek : 0);
  };
  return blaming(input_name(request.input),
                 [&] { return in_passes(settled, device.device, resumption.faults, listener, pass); });
}

void transcode_into_parts(const Request& request, const PartOrder& order, Listener& listener) {
  const DeviceInfo device = open_device(request);
  const auto pass = [&](const Request& whole, ImageWriter*, Listener& its_listener) {
    // A whole run seeks to the start of its range, so that much counts alike in any case.
    const std::int64_t last_seek = order.may_seek ? FrameRange::kOpenEnd : request.frames.first;
    return Transcoder(whole, device, nullptr, &order, its_listener).run(last_seek);
  };
  blaming(request.input, [&] { in_passes(request, device.device, {}, listener, pass); });
}

}  // namespace avdenoise::media
