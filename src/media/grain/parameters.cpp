#include "src/media/grain/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "src/media/grain/filter.hpp"

namespace avdenoise::grain {
namespace {

/// The standard deviation of the decoder's white noise in 8-bit levels, before the grain scale shift.
constexpr double kSourceSigma = 32;
/// The decoder clips filtered noise at 128. From this, that takes 0.1%.
constexpr double kLargestFilteredSigma = 40;
static_assert(kLargestGain * kSourceSigma / 8 <= kLargestFilteredSigma, "the grain scale shift is at most 3");

constexpr double kRoundingVariance = 1.0 / 12;
/// A plane that is below this throughout gets no grain. It is no more than the rounding of 8-bit video.
constexpr double kFaintestSigma = 0.3;
constexpr int kLargestScaling = 255;

/// What to ask for in order to get `sigma`, since the decoder's rounding adds to it. The second term fits grain
/// that is so faint that it mostly rounds to 0.
double before_rounding(double sigma, int bit_depth) {
  if (!(sigma > 0)) return 0;
  const double variance = sigma * sigma;
  return std::sqrt(std::max(variance - std::ldexp(kRoundingVariance, 2 * (8 - bit_depth)), 0.75 * variance));
}

double strongest(const PlaneGrain& plane, int bit_depth) {
  double sigma = 0;
  for (const Strength& each : plane.strengths) sigma = std::max(sigma, each.sigma_8bit);
  return sigma < kFaintestSigma ? 0 : before_rounding(sigma, bit_depth);
}

/// The standard deviation of the decoder's filtered noise in 8-bit levels. It rounds before and within the filter.
double filtered_sigma(const Filter& filter, int grain_scale_shift, int bit_depth) {
  const double source = std::ldexp(kSourceSigma, -grain_scale_shift);
  return filter.gain * std::sqrt(source * source + 2 * std::ldexp(kRoundingVariance, 2 * (8 - bit_depth)));
}

/// A generator that starts at 0 stays there. Section 7.18.3 of the AV1 specification starts one for each plane's noise,
/// which would be flat, and one for each stripe of 32 rows, whose blocks would all be alike.
bool stalls_a_generator(int seed) {
  if (seed == 0 || seed == 0xB524 || seed == 0x49D8) return true;
  for (int stripe = 0; stripe < 256; ++stripe) {  // Later stripes repeat these.
    if (seed == (((stripe * 37 + 178) & 255) << 8 | ((stripe * 173 + 105) & 255))) return true;
  }
  return false;
}

}  // namespace

int seed_of(std::int64_t frame) {
  constexpr int kStep = 3381;  // Steps of an odd size visit every seed before one comes again.
  auto seed = static_cast<std::uint16_t>(kFirstSeed + frame * kStep);
  while (stalls_a_generator(seed)) ++seed;
  return seed;
}

Parameters fit_parameters(const Description& grain, int bit_depth) {
  std::array<double, 3> peaks{};
  for (int plane = 0; plane < 3; ++plane) peaks[plane] = strongest(grain.planes[plane], bit_depth);
  const bool has_chroma = peaks[1] > 0 || peaks[2] > 0;
  if (peaks[0] == 0 && !has_chroma) return {};

  std::array<Filter, 3> filters;
  if (peaks[0] > 0) filters[0] = fit_luma_filter(grain.planes[0].shape);
  for (const int plane : {1, 2}) {
    if (peaks[plane] > 0) filters[plane] = fit_chroma_filter(grain.planes[plane].shape, filters[0], grain.subsampling);
  }

  // The planes share both shifts.
  int grain_scale_shift = 0;
  for (const Filter& filter : filters) {
    while (std::ldexp(kSourceSigma * filter.gain, -grain_scale_shift) > kLargestFilteredSigma) ++grain_scale_shift;
  }
  int scaling_shift = 11;
  const auto scaling = [&](int plane, double sigma) {
    return std::ldexp(sigma / filtered_sigma(filters[plane], grain_scale_shift, bit_depth), scaling_shift);
  };
  for (int plane = 0; plane < 3; ++plane) {
    while (scaling_shift > 8 && scaling(plane, peaks[plane]) > kLargestScaling) --scaling_shift;
  }

  Parameters parameters{.applies = true, .grain_scale_shift = grain_scale_shift, .scaling_shift = scaling_shift};
  for (int plane = 0; plane < 3; ++plane) {
    std::vector<Strength> strengths = grain.planes[plane].strengths;
    // In 4:2:0, either chroma plane can have points only if both other planes have some.
    if (peaks[plane] == 0) strengths.assign(has_chroma ? 1 : 0, {});
    for (const Strength& each : strengths) {
      const double value =
          std::min<double>(scaling(plane, before_rounding(each.sigma_8bit, bit_depth)), kLargestScaling);
      parameters.points[plane].push_back({each.brightness, static_cast<int>(std::lround(value))});
    }
    parameters.coefficients[plane] = filters[plane].coefficients;
  }
  return parameters;
}

}  // namespace avdenoise::grain
