#pragma once

// The autoregressive filters with which an AV1 decoder shapes white noise into grain.

#include <array>

#include "src/media/grain/description.hpp"

namespace avdenoise::grain {

/// Coefficients are bytes in steps of 1/64, the only scale that holds the -2 to 2 of coarse grain.
inline constexpr int kCoefficientShift = 6;
/// With more, the decoder's grain would clip even at its smallest input.
inline constexpr double kLargestGain = 10;

struct Filter {
  std::array<int, kTaps + 1> coefficients{};  ///< The last multiplies luma's grain, and is 0 for luma.
  double gain = 1;                            ///< Of the standard deviation, with these very coefficients.
};

/// Both give a stable filter for any shape: the closest that they find, and at worst one that leaves noise white.
Filter fit_luma_filter(const Shape& shape);
Filter fit_chroma_filter(const Shape& shape, const Filter& luma, Subsampling subsampling);

}  // namespace avdenoise::grain
