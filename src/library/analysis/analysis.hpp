#pragma once

#include "kernels/common/bases.hpp"
#include "src/library/analysis/scene/timeline.hpp"
#include "src/library/frames/working_frame.hpp"

namespace avdenoise {

/// The stages run side by side, each some frames ahead of the next.
struct Queues {
  explicit Queues(Backend& backend)
      : analysis(backend.make_queue(true)),
        motion(backend.make_queue(true)),
        noise{backend.make_queue(true), backend.make_queue(true)},
        matching(backend.make_queue(true)),
        filter(backend.make_queue(false)) {}

  Queue analysis;  ///< Ingest and pyramid.
  Queue motion;    ///< And pair statistics.
  /// Frames take these in turn. Beside the wide kernels, measuring one frame's noise takes longer than filtering it.
  std::array<Queue, 2> noise;
  Queue matching;
  Queue filter;  ///< Everything that writes corrections or output.
};

/// What the stages know of one field's frames. The host has waited for the analysis of each frame that the timeline
/// holds, so its picture can be read on any queue.
struct Stream {
  Backend& backend;
  Queues queues;
  Setup setup;
  Ring<WorkingFrame> pictures;
  Timeline timeline;
  Bases* bases = nullptr;

  /// The field that leads to the frame at `place` from its neighbour towards the window's center.
  [[nodiscard]] MotionField motion_into(const Window& window, int place, int level) const {
    const WorkingFrame::Level& fields = pictures[window.motion_frame(place)].levels[level];
    return place < window.center ? fields.to_previous : fields.from_previous;
  }
};

}  // namespace avdenoise
