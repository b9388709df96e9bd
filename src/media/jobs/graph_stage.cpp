#include "src/media/jobs/graph_stage.hpp"

#include <algorithm>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/video/graph_warnings.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

VideoProperties as_packed(VideoProperties video) {
  video.pixel_format = pixel_format_for(samples_of(video.format));
  return video;
}

}  // namespace

GraphStage::GraphStage(const GraphText& graph, const VideoProperties& denoised, const std::string& pixel_format,
                       Notifier& notifier)
    : notifier_(notifier),
      input_(as_packed(denoised)),
      output_(describe_output(graph, input_)),
      graph_(graph, input_),
      converter_(output_) {
  warn_of_surprises(graph, input_, output_, pixel_format, notifier);
}

bool GraphStage::keeps_frames() const {
  return output_.format == input_.format && av_cmp_q(output_.frame_rate, input_.frame_rate) == 0 &&
         av_cmp_q(output_.time_base, input_.time_base) == 0;
}

void GraphStage::connect(int bit_depth, Sink sink) {
  VideoProperties delivered = output_;
  delivered.format.bit_depth = bit_depth;
  if (bit_depth != output_.format.bit_depth) format_at_depth_ = pixel_format_for(samples_of(delivered.format));
  importer_.emplace(delivered, Device{DeviceKind::cpu}, "--vf-after", notifier_);
  sink_ = std::move(sink);
}

void GraphStage::push(const VideoItem& item) {
  const FramePtr frame = pack(item.picture.view, input_.format, input_.pixel_format);
  check(av_frame_copy_props(frame.get(), item.frame.get()), "copy a frame's properties");
  set_field_order(*frame, input_.format.field_order);
  // At another rate, the frames are numbered on from the first.
  if (!has_given_frames_ || av_cmp_q(output_.frame_rate, input_.frame_rate) == 0) {
    image_numbers_.push_back(item.image_number);
  }
  graph_.push(frame.get());
  drain();
}

void GraphStage::flush() {
  graph_.push(nullptr);
  drain();
  if (!has_given_frames_) throw std::runtime_error("--vf-after gives out no frame");
  graph_.warn_of_drift(notifier_);
}

void GraphStage::drain() {
  while (FramePtr frame = graph_.pull()) {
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
