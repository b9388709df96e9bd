#include "src/media/grain/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "src/media/grain/filter.hpp"
#include "src/media/grain/parameters.hpp"

namespace avdenoise::grain {

std::string table_segment(const Description& description, int bit_depth, std::int64_t start, std::int64_t end) {
  const Parameters grain = fit_parameters(description, bit_depth);
  if (!grain.applies) return fmt::format("E {} {} 0 {} 0\n", start, end, kFirstSeed);

  // "0 1" says that chroma has strengths of its own, and that blocks overlap.
  std::string text = fmt::format("E {} {} 1 {} 1\n\tp {} {} {} {} 0 1 {} {}\n", start, end, kFirstSeed, kLag,
                                 kCoefficientShift, grain.grain_scale_shift, grain.scaling_shift,
                                 fmt::join(kStrengthByLuma, " "), fmt::join(kStrengthByLuma, " "));
  constexpr std::array kNames{"Y", "Cb", "Cr"};
  for (int plane = 0; plane < 3; ++plane) {
    text += fmt::format("\ts{} {}", kNames[plane], grain.points[plane].size());
    for (const Parameters::Point& point : grain.points[plane]) {
      text += fmt::format(" {} {}", point.brightness, point.scaling);
    }
    text += '\n';
  }
  for (int plane = 0; plane < 3; ++plane) {
    const auto taps = std::span(grain.coefficients[plane]).first(plane == 0 ? kTaps : kTaps + 1);
    text += fmt::format("\tc{} {}\n", kNames[plane], fmt::join(taps, " "));
  }
  return text;
}

}  // namespace avdenoise::grain
