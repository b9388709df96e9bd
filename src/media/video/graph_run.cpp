#include "src/media/video/graph_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"

namespace avdenoise::media {
namespace {

/// Filters that match or drop fields move the end by a few frames, which nobody hears.
constexpr double kLeastDriftSeconds = 0.5;

}  // namespace

GraphRun::GraphRun(const GraphPlan& plan, std::int64_t file_start)
    : plan_(plan),
      file_start_(file_start),
      graph_(plan.setup),
      conformer_(plan.output, nullptr, "what " + plan.setup.graph.option + " gives"),
      shift_(to_output_time(file_start)) {}

std::int64_t GraphRun::to_output_time(std::int64_t input_time) const {
  return av_rescale_q(input_time, plan_.setup.input.time_base, plan_.output.time_base);
}

void GraphRun::start_at(std::int64_t index, const AVFrame& frame) {
  if (index > 0 && plan_.retimes) first_time_ = to_output_time(frame.pts);
  // Copies stand for the earlier frames. Filters pass `opaque` on, so `pull` can drop what comes of them.
  const VideoProperties& input = plan_.setup.input;
  for (std::int64_t before = plan_.counts_frames ? index : 0; before > 0; --before) {
    const FramePtr copy = clone(frame);
    copy->pts -= av_rescale_q(before, av_inv_q(input.frame_rate), input.time_base);
    copy->opaque = this;
    push(copy.get());
    while (graph_.pull()) {
    }
  }
}

void GraphRun::push(AVFrame* frame) {
  if (frame != nullptr) frame->pts -= file_start_;
  graph_.push(frame);
}

FramePtr GraphRun::pull() {
  FramePtr frame = graph_.pull();
  while (frame && frame->opaque == this) frame = graph_.pull();
  if (!frame) return nullptr;

  const VideoProperties& output = plan_.output;
  const std::int64_t period = frame_period(output);
  if (frame->pts == AV_NOPTS_VALUE) {
    frame->pts = last_time_ ? *last_time_ + period : first_time_.value_or(shift_);
  } else {
    frame->pts = av_rescale_q(frame->pts, graph_.time_base(), output.time_base);
    if (first_time_ && !last_time_) shift_ = *first_time_ - frame->pts;
    frame->pts += shift_;
  }
  if (last_time_) frame->pts = std::max(frame->pts, *last_time_ + 1);
  last_time_ = frame->pts;
  set_frame_duration(*frame, period);  // Few filters keep it true.
  // Nor the pixels' shape. It is the frame's own only where the graph changes the size on the way.
  if (frame->width == output.format.width && frame->height == output.format.height) {
    frame->sample_aspect_ratio = output.sample_aspect_ratio;
  }
  if (plan_.forgets_tags) {
    set_color(*frame, output.color);
    set_field_order(*frame, output.format.field_order);
  }
  return conformer_.conform(std::move(frame));
}

void GraphRun::report(Notifier& notifier) const {
  conformer_.report(notifier);
  if (!input_has_ended() || !last_time_) return;
  const double period = 1 / av_q2d(plan_.output.frame_rate);
  const std::int64_t ticks = *last_time_ - to_output_time(graph_.input_end() + file_start_);
  const double drift = static_cast<double>(ticks) * av_q2d(plan_.output.time_base) + period;
  if (std::abs(drift) < std::max(kLeastDriftSeconds, period)) return;
  notifier.warn(fmt::format("a filter graph makes the video end {:.1f} s {}; the other streams keep their times",
                            std::abs(drift), drift > 0 ? "later" : "earlier"));
}

}  // namespace avdenoise::media
