#pragma once

#include "kernels/common/bases.hpp"
#include "src/picture.hpp"
#include "src/scene/timeline.hpp"

namespace avdenoise {

/// The stages run side by side, each some frames ahead of the next.
struct Queues {
  explicit Queues(Backend& backend)
      : analysis(backend.make_queue(true)),
        sampling(backend.make_queue(true)),
        noise(backend.make_queue(true)),
        matching(backend.make_queue(true)),
        filter(backend.make_queue(false)) {}

  Queue analysis;  ///< Ingest, pyramid, motion and pair statistics.
  Queue sampling;  ///< Of noise. Beside the wide kernels, it and the fit together would take longer than a frame.
  Queue noise;     ///< The fit and the model.
  Queue matching;
  Queue filter;  ///< Everything that writes corrections or output.
};

/// What the stages know of one field's frames. The host has waited for the analysis of each frame that the timeline
/// holds, so its picture can be read on any queue.
struct Stream {
  Backend& backend;
  Queues queues;
  Plan plan;
  Ring<Picture> pictures;
  Timeline timeline;
  Bases* bases = nullptr;

  /// The field that leads to the frame at `place` from its neighbour towards the window's center.
  [[nodiscard]] MotionField motion_into(const Window& window, int place, int level) const {
    const Picture::Level& fields = pictures[window.motion_frame(place)].levels[level];
    return place < window.center ? fields.to_previous : fields.from_previous;
  }
};

}  // namespace avdenoise
