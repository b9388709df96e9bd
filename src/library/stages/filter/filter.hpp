#pragma once

#include "src/library/stages/filter/analysis.hpp"

namespace avdenoise {

/// A stage that finds what to add to each frame's samples. A repeat has its source's noise, so it takes its source's
/// corrections and costs no work.
class Filter : public Stage {
 public:
  /// `later_refiners` work on its result in turn. They need every plane filtered in full, so only the last filter
  /// applies a strength below 1.
  Filter(const StageContext& context, const Analysis& analysis, int later_refiners = 0);

  void lay_out(Arenas& arenas, int kept) final;
  void process(std::int64_t frame) final;

  /// They are complete in order on the filter queue. A bypassed plane has none.
  Corrections operator[](std::int64_t frame) const;

 protected:
  using CorrectionPlanes = std::array<Plane<float>, kColorPlanes>;

  /// Takes the buffers that the filter needs besides its results. It is called twice, as by `allocate_arena`.
  virtual void lay_out_scratch(Arena& /*arena*/) {}
  /// The same for those that keep nothing from one call of `correct` to the next.
  virtual void lay_out_transients(Arena& /*arena*/) {}
  /// Enqueues the work that fills `corrections` for a source frame.
  virtual void correct(std::int64_t frame, const CorrectionPlanes& corrections) = 0;
  /// It is called for a repeat, in place of `correct`.
  virtual void pass_repeat(std::int64_t /*frame*/) {}
  /// It is called in place of `correct` where no output needs the frame's own corrections.
  virtual void pass_unneeded(std::int64_t /*frame*/, const CorrectionPlanes& /*corrections*/) {}

  /// Whether an output needs its corrections for any source frame from `first` to `last`, itself or through a refiner.
  [[nodiscard]] bool is_needed(std::int64_t first, std::int64_t last) const;
  [[nodiscard]] float strength_of(std::int64_t source, int plane) const {
    return greater(analysis_.demand.filter_strength(source, plane), least_strength());
  }

  Analysis analysis_;
  Strengths strengths_{};

 private:
  [[nodiscard]] float least_strength() const { return later_refiners_ > 0 ? 1 : 0; }

  int later_refiners_;
  Ring<CorrectionPlanes> slots_;     ///< Source frames take these in turn.
  Ring<std::int64_t> slot_numbers_;  ///< For each frame, repeats included.
  std::int64_t source_count_ = 0;
};

}  // namespace avdenoise
