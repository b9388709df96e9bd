#pragma once

#include "src/library/stages/repair/lamp_bands.hpp"
#include "src/library/stages/scene/scene.hpp"

namespace avdenoise {

/// The size of the finest damage, in pixels. Scans of more pixels show the same dust and scratches larger.
inline int damage_unit(const Setup& setup) { return clamped((setup.extents[0].width + 512) / 1024, 1, 6); }

inline bool has_limited_range(const VideoFormat& format) {
  return !format.full_range && format.color_model != ColorModel::rgb && format.bit_depth != kFloatDepth;
}
inline float black_level(const Setup& setup) { return has_limited_range(setup.format) ? 16 : 0; }
inline float white_level(const Setup& setup) { return has_limited_range(setup.format) ? 235 : 255; }

/// One element for each square of `side` luma pixels.
inline Extent grid_of(const Setup& setup, int side) {
  const int columns = divide_up(setup.extents[0].width, side);
  return {columns, divide_up(setup.extents[0].height, side), columns};
}

inline int strip_rows(const Setup& setup) { return divide_up(setup.extents[0].height, kMostStrips); }
inline int strip_count(const Setup& setup) { return divide_up(setup.extents[0].height, strip_rows(setup)); }

/// Refines the motion between each frame and the one before it, and probes how the light changed, on the motion queue.
class Alignment final : public Stage {
 public:
  /// To the frame before, and from it.
  using Shifts = std::array<Plane<Shift>, 2>;

  Alignment(const StageContext& context, const PyramidStage& pyramids, const MotionStage& motion)
      : Stage(context), pyramids_(pyramids), motion_(motion) {}

  [[nodiscard]] Needs needs() const override { return {.reads = {{&pyramids_, 1}, {&motion_}}}; }
  void lay_out(Arenas& arenas, int kept) override;
  void start() override;
  void process(std::int64_t frame) override;

  const Shifts& operator[](std::int64_t frame) const { return pairs_[frame].shifts; }
  /// From the window's center to the frame at `place`.
  [[nodiscard]] ShiftPath path(const Window& window, int place) const;
  /// Blocks until the frame is done. Work on any queue may read its shifts after that.
  [[nodiscard]] Plane<const LightProbe> await_probes(std::int64_t frame) const;
  /// Call this after `await_probes`. There are no strips unless flicker is removed.
  [[nodiscard]] std::span<const StripChange> strips(std::int64_t frame) const { return pairs_[frame].host_strips; }

 private:
  struct Pair {
    Shifts shifts;
    Plane<LightProbe> host_probes;
    std::span<StripChange> host_strips;
    std::unique_ptr<Fence> aligned;
  };

  const PyramidStage& pyramids_;
  const MotionStage& motion_;
  Ring<Pair> pairs_;
  LightProbeJob pooling_;
  Plane<LightProbe> cell_probes_;
  Plane<RowProbe> row_probes_;
  StripChange* strips_ = nullptr;
};

/// Fits, on the host, how the light changed from each frame to the next. Once it has processed a frame, work on any
/// queue may read that frame's alignment.
class Lighting final : public Stage {
 public:
  Lighting(const StageContext& context, const Alignment& alignment, const SceneStage& scenes)
      : Stage(context), alignment_(alignment), scenes_(scenes) {}

  [[nodiscard]] Needs needs() const override { return {.reads = {{&alignment_}, {&scenes_}}}; }
  void lay_out(Arenas& /*arenas*/, int kept) override {
    steps_.resize(kept);
    band_steps_.resize(kept);
  }
  void process(std::int64_t frame) override;

  /// What brings the frame before to this one's light.
  const Light& operator[](std::int64_t frame) const { return steps_[frame]; }
  [[nodiscard]] const BandStep& band_step(std::int64_t frame) const { return band_steps_[frame]; }
  /// What brings the frame at `place` to the light of the window's center.
  [[nodiscard]] Light towards_center(const Window& window, int place) const;

 private:
  const Alignment& alignment_;
  const SceneStage& scenes_;
  Ring<Light> steps_;
  Ring<BandStep> band_steps_;
};

/// The stages that tell the repairs about each frame. The repairs' results are complete in order on the analysis queue.
struct RepairAnalysis {
  const PyramidStage& pyramids;
  const SceneStage& scenes;
  const Alignment& alignment;
  const Lighting& lighting;

  [[nodiscard]] const Timeline& timeline() const { return scenes.timeline(); }
  [[nodiscard]] bool is_source(std::int64_t frame) const { return timeline().source(frame) == frame; }

  /// The needs of a repair that reads all of this, and the results of `others`, within a reach.
  [[nodiscard]] Needs needs(Reach reach, std::initializer_list<const Stage*> others) const {
    std::vector<const Stage*> sources{&pyramids, &scenes, &alignment, &lighting};
    sources.insert(sources.end(), others);
    Needs result{.reads = {}, .writes_in_order = true};
    for (const Stage* source : sources) result.reads.push_back({source, reach.before, reach.after});
    return result;
  }
};

}  // namespace avdenoise
