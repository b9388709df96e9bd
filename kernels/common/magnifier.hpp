#pragma once

#include "kernels/common/plane.hpp"

namespace avdenoise {

/// The networks learned from 8-bit video, in which noise of about a level is mostly texture, so they keep it. In deeper
/// video such noise is real, as in the shadows of linear light. There they are shown a larger variance than was
/// measured.
struct Magnifier {
  /// Variances below this are drawn towards it.
  static constexpr float kPivot = 12;

  float power = 1;  ///< At 1, nothing is magnified.

  static Magnifier for_depth(int bit_depth) { return {bit_depth > 8 ? 0.25F : 1}; }

  [[nodiscard]] AVD_SHARED float shown(float variance) const { return raised(variance, power); }
  [[nodiscard]] AVD_SHARED float real(float shown_variance) const { return raised(shown_variance, 1 / power); }

 private:
  static AVD_SHARED float raised(float variance, float exponent) {
    return exponent == 1 || variance >= kPivot ? variance : kPivot * std::exp(exponent * std::log(variance / kPivot));
  }
};

}  // namespace avdenoise
