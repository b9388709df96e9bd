#include "src/library/stages/filter/filter.hpp"

namespace avdenoise {

Filter::Filter(const StageContext& context, const Analysis& analysis, int later_refiners)
    : Stage(context), analysis_(analysis), later_refiners_(later_refiners) {
  for (int plane = 0; plane < setup_.plane_count; ++plane)
    strengths_[plane] = greater(setup_.strengths[plane], least_strength());
}

void Filter::lay_out(Arenas& arenas, int kept) {
  // A refiner that resizes no chroma reads them only as they are paired, which follows at once.
  const bool is_only_paired = later_refiners_ > 0 && setup_.has_chroma_of_sites();
  slots_.resize(is_only_paired ? 1 : kept);
  slot_numbers_.resize(kept);
  arenas.transient.rewind();
  // Corrections that are used at once need one slot, which is not worth moving.
  Arena& arena = is_only_paired ? arenas.transient : kept > 1 ? arenas.at(setup_, Saving::corrections) : arenas.device;
  for (CorrectionPlanes& planes : slots_) {
    for (int plane = 0; plane < setup_.plane_count; ++plane) {
      if (strengths_[plane] > 0) planes[plane] = arena.plane<float>(setup_.extents[plane]);
    }
  }
  lay_out_scratch(arenas.device);
  lay_out_transients(arenas.transient);
}

void Filter::process(std::int64_t frame) {
  if (analysis_.timeline().source(frame) != frame) {
    pass_repeat(frame);
  } else {
    const CorrectionPlanes& slot = slots_[source_count_++];
    is_needed(frame, frame) ? correct(frame, slot) : pass_unneeded(frame, slot);
  }
  slot_numbers_[frame] = source_count_ - 1;
}

bool Filter::is_needed(std::int64_t first, std::int64_t last) const {
  for (const Reach& reach : std::span(setup_.refiner_reaches).last(later_refiners_)) {
    first -= reach.after;
    last += reach.before;
  }
  const Timeline& timeline = analysis_.timeline();
  const auto may_repeat = [&](std::int64_t frame) {
    return frame >= timeline.decided_end() || timeline.source(frame) != frame;
  };
  const int most_repeats = setup_.is_temporal() ? Timeline::kRepeatReach : 0;
  std::int64_t end = last + 1;
  while (end <= last + most_repeats && may_repeat(end)) ++end;
  return analysis_.demand.needs_corrections({first, end});
}

Corrections Filter::operator[](std::int64_t frame) const {
  const CorrectionPlanes& planes = slots_[slot_numbers_[frame]];
  return {planes[0], planes[1], planes[2]};
}

}  // namespace avdenoise
