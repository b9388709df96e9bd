#include "src/library/stages/motion/motion.hpp"

#include "src/library/options/presets.hpp"

namespace avdenoise {

Needs MotionStage::needs() const {
  const int before = setup_.is_temporal() ? 1 : 0;
  return {.reads = {{&samples_, before}, {&pyramids_, before}}, .awaited_within = kMotionAwaitedWithin};
}

void MotionStage::lay_out(Arenas& arenas, int kept) {
  pairs_.resize(kept);
  for (Pair& pair : pairs_) {
    for (int level = 0; level < setup_.pyramid_levels; ++level) {
      const int columns = divide_up(setup_.extents[0].width, kCellSide << level);
      const Extent cells{columns, divide_up(setup_.extents[0].height, kCellSide << level), columns};
      pair.levels[level] = {arenas.device.plane<Match>(cells), arenas.device.plane<Match>(cells)};
    }
    pair.statistics = arenas.device.take<PairStatistics>(1);
    pair.host_statistics = arenas.host.take<PairStatistics>(1);
  }
}

void MotionStage::start() {
  for (Pair& pair : pairs_) pair.analyzed = context_.backend.make_fence();
}

void MotionStage::process(std::int64_t frame) {
  const Queues& queues = context_.queues;
  Fence& fence = analyzed(frame);
  pairs_[frame].is_unread = is_unread_ && is_unread_(frame);
  if (!is_compared(frame) || pairs_[frame].is_unread) return fence.signal(queues.analysis);
  // Each level waits for the one above. On a busy GPU, the whole chain on one queue would take longer than a frame of
  // the quickest presets. So the analysis queue takes the coarse levels, unless the repairs keep it busy.
  const int fine_levels = has_repairs(setup_.options) ? setup_.pyramid_levels : kCutPyramidLevel;
  estimate_motion(frame, setup_.pyramid_levels - 1, fine_levels, queues.analysis);
  context_.backend.clear(queues.analysis, pairs_[frame].statistics, sizeof(PairStatistics));
  fence.signal(queues.analysis);
  fence.hold(queues.motion);
  estimate_motion(frame, fine_levels - 1, 0, queues.motion);
  count_statistics(frame);
  fence.signal(queues.motion);
}

PairSummary MotionStage::summary(std::int64_t frame) const {
  if (!is_compared(frame)) return {.is_measured = false};
  if (pairs_[frame].is_unread) return {};
  const Extent& cells = pairs_[frame].levels[kCutPyramidLevel].to_previous;
  return summarize(*pairs_[frame].host_statistics, cells.width * cells.height);
}

void MotionStage::estimate_motion(std::int64_t frame, int coarsest, int finest, Queue queue) const {
  for (int index = coarsest; index >= finest; --index) {
    const Level parent = index + 1 < setup_.pyramid_levels ? pairs_[frame].levels[index + 1] : Level{};
    const Level& level = pairs_[frame].levels[index];
    const ProxyPlane now = pyramids_[frame].levels[index];
    const ProxyPlane before = pyramids_[frame - 1].levels[index];
    context_.backend.run(queue, MotionJob{.directions = {{{now, before, parent.to_previous, level.to_previous},
                                                          {before, now, parent.from_previous, level.from_previous}}},
                                          .block_size = setup_.options.motion.block_size,
                                          .coarsest_radius = setup_.options.motion.search_radius,
                                          .is_quick = index == 0 && search_ == Search::quick});
  }
}

void MotionStage::count_statistics(std::int64_t frame) const {
  Backend& backend = context_.backend;
  const Queue queue = context_.queues.motion;
  const Pair& pair = pairs_[frame];
  SceneJob job{.plane_count = setup_.plane_count,
               .current_proxy = pyramids_[frame].levels[kCutPyramidLevel],
               .previous_proxy = pyramids_[frame - 1].levels[kCutPyramidLevel],
               .statistics = pair.statistics};
  std::copy(samples_[frame].begin(), samples_[frame].end(), job.current.begin());
  std::copy(samples_[frame - 1].begin(), samples_[frame - 1].end(), job.previous.begin());
  for (int level = 0; level <= kCutPyramidLevel; ++level) job.to_previous[level] = pair.levels[level].to_previous;
  backend.run(queue, job);
  backend.copy_bytes(queue, pair.host_statistics, pair.statistics, sizeof(PairStatistics));
}

}  // namespace avdenoise
