#include "src/library/stages/filter/demand.hpp"

#include "src/library/options/presets.hpp"

namespace avdenoise {

void Demand::remember(int length, Reach reach) {
  entries_.resize(length);
  reach_ = reach;
}

void Demand::reset(std::int64_t first, FrameSpan wanted) {
  wanted_ = wanted;
  read_end_ = end_ = first;
}

void Demand::add(const FrameExtras& extras) {
  const std::int64_t frame = end_++;
  if (frame < extras.idle_until) {
    entries_[frame] = {.is_idle = true, .is_unread = frame >= read_end_ && frame + reach_.before < extras.idle_until};
  } else {
    entries_[frame] = entry_for(extras.settings);
    read_end_ = frame + reach_.after + 1;
  }
}

Demand::Entry Demand::entry_for(const FrameSettings& settings) const {
  const float chroma = plane_count_ > 1 ? settings.chroma_strength.value_or(options_.chroma_strength) : 0;
  return {{settings.luma_strength.value_or(options_.luma_strength), chroma, chroma},
          {settings.shadows.value_or(options_.shadows), settings.midtones.value_or(options_.midtones),
           settings.highlights.value_or(options_.highlights)}};
}

bool Demand::needs_corrections(FrameSpan outputs) const {
  for (std::int64_t frame = greater(outputs.first, wanted_.first); frame < lesser(outputs.end, wanted_.end); ++frame) {
    if (frame >= end_ || (entries_[frame].strengths != Strengths{} && entries_[frame].tones != Tones{})) return true;
  }
  return false;
}

float Demand::filter_strength(std::int64_t source, int plane) const {
  const float usual = usual_strength(options_, plane);
  const float own = entries_[source].strengths[plane];
  return own == 0 ? usual : greater(own, lesser(usual, 1.F));
}

Tones Demand::shares(std::int64_t frame, std::int64_t source, int plane) const {
  const Entry& entry = entries_[frame];
  if (entry.strengths[plane] == 0) return {};
  const float share = lesser(entry.strengths[plane] / filter_strength(source, plane), 1.F);
  return {share * entry.tones[0], share * entry.tones[1], share * entry.tones[2]};
}

}  // namespace avdenoise
