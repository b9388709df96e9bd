#pragma once

// The text of libaom's film grain tables.

#include <cstdint>
#include <limits>
#include <string>

#include "src/media/grain/description.hpp"

namespace avdenoise::grain {

inline constexpr const char* kTableHeader = "filmgrn1\n";
/// Times are counted in these from the first frame.
inline constexpr int kTicksInASecond = 10'000'000;
inline constexpr std::int64_t kEndOfTable = std::numeric_limits<std::int64_t>::max();

/// The lines that make a decoder add this grain to video of `bit_depth`, from `start` until just before `end`.
std::string table_segment(const Description& description, int bit_depth, std::int64_t start, std::int64_t end);

}  // namespace avdenoise::grain
