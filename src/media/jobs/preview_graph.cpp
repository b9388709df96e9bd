#include "src/media/jobs/preview_graph.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace avdenoise::media {

PreviewGraph::PreviewGraph(const Request& request, const VideoProperties& video, std::int64_t file_start,
                           Notifier& notifier)
    : input_(video) {
  if (const std::optional<Resize>& resize = request.options.resize) {
    apply_resize(input_, *resize);
    resampler_.emplace(video.format, input_.format,
                       ResampleOptions{.filter = resize->filter, .device = {DeviceKind::cpu}});
  }
  for (int side = 0; side < 2; ++side) sides_.emplace_back(request, input_, file_start, notifier);
}

FrameRange PreviewGraph::start(FrameRange shown, PairSink sink) {
  shown_ = shown;
  sink_ = std::move(sink);
  for (Side& side : sides_) {
    side.graph.connect(output().format.bit_depth, [this, &side](VideoItem item) {
      if (!is_shown(*item.frame, !side.has_shown)) return;
      side.waiting.push_back(std::move(item.picture));
      side.has_shown = true;
    });
  }
  // A deinterlacer needs the frames round one.
  constexpr int kMargin = kGraphMemoryFrames / 2;
  if (sides_.front().graph.has_short_memory())
    return {std::max<std::int64_t>(shown.first - kMargin, 0), shown.end + kMargin};
  // Another graph may move times, so its first frame is shown whenever it comes. It may also drop some, as `fps` does.
  constexpr int kMostDropped = 10;
  start_ = std::numeric_limits<double>::lowest();
  return {shown.first, std::max(shown.end, shown.first + kMostDropped)};
}

void PreviewGraph::push(const Picture& before, VideoItem after) {
  const double seconds = static_cast<double>(after.frame->pts) * av_q2d(input_.time_base);
  if (!start_ && after.index >= shown_.first) start_ = seconds;
  if (!end_ && after.index >= shown_.end) end_ = seconds;
  const std::array pictures{before, after.picture};
  for (std::size_t side = 0; side < pictures.size(); ++side) {
    after.picture = resampler_ ? PicturePool(input_.format).take() : pictures[side];
    if (resampler_) resampler_->resample(pictures[side].view, after.picture.view);
    sides_[side].graph.push(after, 0);
  }
  hand_on();
}

void PreviewGraph::flush() {
  for (Side& side : sides_) side.graph.end_input();
  hand_on();
  if (start_ && !(sides_.front().has_shown && sides_.back().has_shown)) throw NothingToShow();
}

bool PreviewGraph::is_shown(const AVFrame& frame, bool may_be_late) const {
  // A quarter of a frame covers the rounding between the two time bases.
  const double seconds =
      static_cast<double>(frame.pts) * av_q2d(output().time_base) + 0.25 / av_q2d(output().frame_rate);
  return start_ && seconds >= *start_ && (may_be_late || !end_ || seconds < *end_);
}

void PreviewGraph::hand_on() {
  std::deque<Picture>& before = sides_.front().waiting;
  std::deque<Picture>& after = sides_.back().waiting;
  for (; !before.empty() && !after.empty(); before.pop_front(), after.pop_front()) {
    sink_(before.front(), after.front());
  }
}

}  // namespace avdenoise::media
