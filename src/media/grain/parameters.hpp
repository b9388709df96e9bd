#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "src/media/grain/description.hpp"

namespace avdenoise::grain {

/// Grain in AV1's own terms. The lag is `kLag`, and the coefficients' shift is `kCoefficientShift`.
struct Parameters {
  struct Point {
    int brightness = 0;
    int scaling = 0;

    bool operator==(const Point&) const = default;
  };

  bool applies = false;
  int grain_scale_shift = 0;
  int scaling_shift = 0;
  std::array<std::vector<Point>, 3> points;
  std::array<std::array<int, kTaps + 1>, 3> coefficients{};  ///< Luma has no use for the last.

  bool operator==(const Parameters&) const = default;
};

/// The weights of chroma and of luma, and the offset, with which luma alone chooses the strength of chroma's grain.
inline constexpr std::array kStrengthByLuma{128, 192, 256};
/// libaom steps a table's seed as `seed_of` does, but takes those that leave a chroma plane without grain too. From
/// this one, it meets the first of them latest: at frame 47,960.
inline constexpr int kFirstSeed = 22285;

/// The seed for a frame's grain. It differs from its neighbours', and starts none of the decoder's generators at 0.
int seed_of(std::int64_t frame);

/// What makes a decoder add this grain to video of `bit_depth`. What AV1 cannot express is brought within its limits.
Parameters fit_parameters(const Description& grain, int bit_depth);

}  // namespace avdenoise::grain
