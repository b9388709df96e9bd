#pragma once

#include "src/library/stages/filter/filter.hpp"

namespace avdenoise {

/// The field of a mask that a chain works on.
Channel mask_channel(const Setup& setup, const FrameView& mask);

/// Cuts a frame's corrections down to what its settings and its mask ask for. The work goes on the filter queue, and
/// each result lasts until the next call. Where the whole is asked for, nothing is done.
class Shares {
 public:
  /// `tone_levels` are the levels of working luma at which the shadows, midtones and highlights are whole.
  Shares(const StageContext& context, const Analysis& analysis, const Tones& tone_levels)
      : context_(context), analysis_(analysis), tone_levels_(tone_levels) {}

  void lay_out(Arenas& arenas);
  [[nodiscard]] Corrections by_settings(std::int64_t frame, const Corrections& whole) const;
  [[nodiscard]] Corrections by_mask(const FrameView& mask, const Corrections& whole) const;

 private:
  const StageContext& context_;
  Analysis analysis_;
  Tones tone_levels_;
  std::array<Plane<float>, kColorPlanes> results_;
};

/// Where the three tones are whole, from black at 0 to white at 1.
inline constexpr Tones kTonePlaces{0.2F, 0.5F, 0.8F};

}  // namespace avdenoise
