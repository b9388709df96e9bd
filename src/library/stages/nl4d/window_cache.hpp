#pragma once

#include "src/library/chain/stage.hpp"

namespace avdenoise {

/// Copies on the device of one plane of a window's frames, for samples that are kept in the host's memory.
class WindowCache {
 public:
  /// It is called twice, as by `allocate_arena`.
  void lay_out(Arena& arena, const Extent& extent, int frame_count) {
    slots_.resize(frame_count);
    for (Slot& slot : slots_) slot.samples = arena.plane<Sample>(extent).data;
  }

  void reset() {
    for (Slot& slot : slots_) slot.number = -1;
  }

  /// The copy of the source frame with this number, for work on the shrinking queue. It takes the place of the frame
  /// that lies a whole window away, whose readers must all have been enqueued.
  const Sample* fetch(const StageContext& context, std::int64_t number, const Plane<Sample>& plane) {
    Slot& slot = slots_[number];
    if (slot.number != number) {
      slot.number = number;
      context.backend.copy_bytes(context.queues.shrinking, slot.samples, plane.data,
                                 Arena::element_count(plane) * sizeof(Sample));
    }
    return slot.samples;
  }

 private:
  struct Slot {
    Sample* samples = nullptr;
    std::int64_t number = -1;
  };

  Ring<Slot> slots_;
};

}  // namespace avdenoise
