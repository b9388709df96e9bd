#include "src/media/jobs/after_graph.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/files/image_pattern.hpp"
#include "src/media/video/graph_warnings.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

VideoProperties as_packed(VideoProperties video) {
  video.pixel_format = pixel_format_for(samples_of(video.format));
  return video;
}

}  // namespace

AfterGraph::AfterGraph(const Request& request, const VideoProperties& denoised, std::int64_t file_start,
                       Notifier& notifier)
    : notifier_(notifier),
      // Images and a named format are converted to once, from whatever the graph gives.
      plan_(plan_graph({"--vf-after", request.graph_after}, as_packed(denoised),
                       request.encoder.pixel_format.empty() && !ImagePattern::parse(request.output))),
      file_start_(file_start),
      converter_(output()) {
  warn_of_surprises(plan_, request.encoder.pixel_format, notifier);
}

bool AfterGraph::keeps_frames() const {
  const VideoProperties& input = plan_.setup.input;
  constexpr std::array kRearrangers{"concat", "interleave",    "loop", "mpdecimate", "random", "reverse",
                                    "select", "shuffleframes", "tpad", "trim",       "xfade"};
  return std::ranges::none_of(kRearrangers, [&](const char* kind) { return has_filter(plan_.setup.graph, kind); }) &&
         output().format == input.format && av_cmp_q(output().frame_rate, input.frame_rate) == 0 &&
         av_cmp_q(output().time_base, input.time_base) == 0;
}

bool AfterGraph::has_short_memory() const {
  return has_only_filters(plan_.setup.graph,
                          {"ass",         "bwdif",      "cas",       "colorbalance", "colorchannelmixer",
                           "colorlevels", "colorspace", "copy",      "crop",         "curves",
                           "deband",      "drawbox",    "eq",        "estdif",       "exposure",
                           "format",      "gradfun",    "hflip",     "lut",          "lut1d",
                           "lut3d",       "lutrgb",     "lutyuv",    "negate",       "null",
                           "pad",         "scale",      "setdar",    "setfield",     "setparams",
                           "setrange",    "setsar",     "subtitles", "tonemap",      "transpose",
                           "unsharp",     "vflip",      "w3fdif",    "yadif",        "zscale"});
}

void AfterGraph::connect(int bit_depth, Sink sink) {
  VideoProperties delivered = output();
  delivered.format.bit_depth = bit_depth;
  if (bit_depth != output().format.bit_depth) format_at_depth_ = pixel_format_for(samples_of(delivered.format));
  importer_.emplace(delivered, Device{DeviceKind::cpu}, "--vf-after", notifier_);
  sink_ = std::move(sink);
}

void AfterGraph::push(const VideoItem& item, std::int64_t origin) {
  const VideoProperties& input = plan_.setup.input;
  const FramePtr frame = pack(item.picture.view, input.format, input.pixel_format);
  check(av_frame_copy_props(frame.get(), item.frame.get()), "copy a frame's properties");
  set_field_order(*frame, input.format.field_order);
  if (!graph_) graph_.emplace(plan_, file_start_ - origin).start_at(item.index, *frame);
  // At another rate, the frames are numbered on from the first.
  if (!has_given_frames_ || av_cmp_q(output().frame_rate, input.frame_rate) == 0) {
    image_numbers_.push_back(item.image_number);
  }
  graph_->push(frame.get());
  drain();
}

void AfterGraph::end_input() {
  if (!graph_) return;
  graph_->push(nullptr);
  drain();
}

void AfterGraph::flush() {
  if (!graph_) return;
  end_input();
  if (!has_given_frames_) throw std::runtime_error("--vf-after gives out no frame");
  graph_->report(notifier_);
}

void AfterGraph::drain() {
  while (FramePtr frame = graph_->pull()) {
    if (!image_numbers_.empty()) {
      next_image_number_ = std::max(next_image_number_, image_numbers_.front());
      image_numbers_.pop_front();
    }
    has_given_frames_ = true;
    Picture picture = importer_->to_picture(format_at_depth_ ? *converter_.convert(*frame, *format_at_depth_) : *frame);
    sink_({.image_number = next_image_number_++, .frame = std::move(frame), .picture = std::move(picture)});
  }
}

}  // namespace avdenoise::media
