#pragma once

#include "kernels/common/filter.hpp"

namespace avdenoise {

/// What the network is told of a group besides its coefficients.
inline constexpr int kContextValues = 32;

/// Context value `index`. `band_variance` is that of band `index` modulo 8, at the spectrum's mean, and `member` is the
/// member with that number. Everything is scaled to about +-1.
AVD_SHARED float context_value(int index, float band_variance, const Member& member, int reference,
                               const NoiseEstimate& noise, bool is_chroma) {
  constexpr float kTiny = 1e-4F;
  const int place = index % kGroupSize;
  if (index < kGroupSize) return 0.25F * std::log(band_variance / 64 + kTiny);
  if (index < 2 * kGroupSize) return member.frame == reference ? 1 : 0;
  if (index < 3 * kGroupSize) return member.doubt * (1.F / kFullDoubt);
  if (place == kGroupSize - 1) return is_chroma ? 1 : 0;
  // The spectrum at frequencies 0, 1, 8, 9, 18, 36 and 63, a byte each.
  return 0.4F * std::log(noise.spectrum[0x3F241209080100 >> 8 * place & 63] + 100 * kTiny);
}

}  // namespace avdenoise
