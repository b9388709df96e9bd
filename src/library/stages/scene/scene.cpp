#include "src/library/stages/scene/scene.hpp"

namespace avdenoise {

Needs SceneStage::needs() const {
  if (!setup_.is_temporal()) return {.reads = {{&motion_}}};
  // The recall covers whether a frame is a source. A stage that takes a repeat's result from its source adds the rest.
  return {.reads = {{&motion_, kLinkContext, lookahead()}},
          .recall = Timeline::kHoldPeriod - 1,
          .latency = setup_.is_live() ? 0 : kMotionLatency};
}

void SceneStage::reset() {
  read_end_ = context_.first;
  timeline_.reset(context_.first);
}

void SceneStage::process(std::int64_t frame) {
  if (setup_.is_temporal()) {
    for (; read_end_ < lesser(frame + lookahead() + 1, context_.end); ++read_end_) {
      motion_.analyzed(read_end_).wait();
      timeline_.add(motion_.summary(read_end_));
    }
  } else {
    // There is nothing to read back, so the queues wait in the host's place. The filter queue follows the noise's.
    const Queues& queues = context_.queues;
    for (const Queue queue : {queues.noise[0], queues.noise[1], queues.matching}) motion_.analyzed(frame).hold(queue);
    timeline_.add(motion_.summary(frame));
  }
  if (timeline_.decided_end() <= frame) timeline_.finish();
}

}  // namespace avdenoise
