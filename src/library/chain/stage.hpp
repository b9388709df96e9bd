#pragma once

#include <optional>
#include <vector>

#include "kernels/frame/bases.hpp"
#include "src/library/chain/arena.hpp"
#include "src/library/chain/setup.hpp"
#include "src/library/frame/color.hpp"

namespace avdenoise {

struct NoiseNetwork;

/// On a GPU these run side by side, each some frames ahead of the next.
struct Queues {
  /// A filter queue with most of the work goes first, and the others fill its gaps. With less, it would hold up the
  /// motion, for which the host waits, so the others go first.
  Queues(Backend& backend, bool filter_goes_first)
      : analysis(backend.make_queue(!filter_goes_first)),
        motion(backend.make_queue(!filter_goes_first)),
        noise{backend.make_queue(!filter_goes_first), backend.make_queue(!filter_goes_first)},
        matching(backend.make_queue(!filter_goes_first)),
        filter(backend.make_queue(filter_goes_first)),
        upload(backend.make_queue(!filter_goes_first)),
        download(backend.make_queue(!filter_goes_first)),
        shrinking(filter_goes_first ? backend.make_queue(false) : filter) {}

  Queue analysis;  ///< Ingest, the prefilter, the pyramid and its coarse motion.
  Queue motion;    ///< The fine motion, and the statistics of each pair of frames.
  /// Frames take these in turn, because measuring one frame's noise takes longer than filtering it.
  std::array<Queue, 2> noise;
  Queue matching;  ///< NL4D's search for groups, and the dirt repair's choice of vectors.
  Queue filter;    ///< Everything that writes corrections or output.
  Queue upload;    ///< The engine's copies from host frames.
  Queue download;  ///< And to them.
  /// NL4D's shrinkage of groups. It fills the gaps of a filter queue that goes first, and otherwise is that queue.
  Queue shrinking;
};

/// What all the stages of one chain share.
struct StageContext {
  Backend& backend;
  Queues queues;
  Setup setup;
  const Bases* bases = nullptr;             ///< In device memory,
  const NoiseNetwork* estimator = nullptr;  ///< as is this.
  std::int64_t first = 0;                   ///< The index of the first frame since the last reset.
  std::int64_t end = 0;                     ///< One past the index of the newest frame.
};

/// Where a stage takes its buffers from.
struct Arenas {
  Arena device;
  Arena host;  ///< For results that the host reads back, and for what the device has no room for.
  /// Device memory that all filters share, for what the filter queue has done with before the next filter starts.
  Arena transient{nullptr};

  /// For a ring that `step` moves to the host.
  Arena& at(const Setup& setup, Saving step) { return setup.saving >= step ? host : device; }
};

class Stage;

/// To process frame n, a stage reads the results of `source` for frames n - `before` to n + `after`.
struct Read {
  const Stage* source = nullptr;  ///< Null for the input frames themselves, whose ring the engine sizes.
  int before = 0;
  int after = 0;
};

/// All that the chain must know to schedule a stage and to size the rings.
struct Needs {
  std::vector<Read> reads;
  /// The result for a frame also builds on the stage's own work for this many frames before it.
  int recall = 0;
  /// The stage runs this many frames later than its reads require, so that the host need not wait for them.
  int latency = 0;
  /// Whether it works on the queue of the chain's last stage, where it cannot overtake the frames that are in flight.
  bool writes_in_order = false;
  /// Otherwise, the steps within which that queue or the host waits for its work. Without a number, the work is known
  /// to be done only when the last stage has finished the same frame, and what it reads is kept for longer.
  std::optional<int> awaited_within{};
};

/// One step on the way from input to output. It keeps its latest results in a ring, for later stages to read.
class Stage {
 public:
  explicit Stage(const StageContext& context) : context_(context), setup_(context.setup) {}
  virtual ~Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  [[nodiscard]] virtual Needs needs() const = 0;
  /// Takes the stage's buffers, with room for the results of `kept` frames. It is called twice, as by `allocate_arena`.
  virtual void lay_out(Arenas& arenas, int kept) = 0;
  /// Makes fences and uploads constants. It is called once, after `lay_out`, and then the device is drained.
  virtual void start() {}
  /// Forgets all frames. It is called only while the device is idle.
  virtual void reset() {}
  /// Enqueues the work for one frame. Frames come in order, each once all that `needs` names has been enqueued or
  /// lies beyond the video's ends.
  virtual void process(std::int64_t frame) = 0;

 protected:
  const StageContext& context_;
  const Setup& setup_;
};

/// A stage whose result is a frame's working planes.
class SampleStage : public Stage {
 public:
  /// It fills the first `plane_count` planes. `saving` is the step that moves them to the host.
  SampleStage(const StageContext& context, int plane_count, Saving saving = Saving::samples)
      : Stage(context), plane_count_(plane_count), saving_(saving) {}

  void lay_out(Arenas& arenas, int kept) override {
    frames_.resize(kept);
    for (SamplePlanes& planes : frames_) {
      for (int plane = 0; plane < plane_count_; ++plane)
        planes[plane] = arenas.at(setup_, saving_).plane<Sample>(setup_.extents[plane]);
    }
  }

  const SamplePlanes& operator[](std::int64_t frame) const { return frames_[frame]; }

 protected:
  int plane_count_;

 private:
  Saving saving_;
  Ring<SamplePlanes> frames_;
};

}  // namespace avdenoise
