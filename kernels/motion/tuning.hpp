#pragma once

#include <cstdint>

// The tuned numbers of the motion search. Costs are sums of absolute differences.
namespace avdenoise::motion_tuning {

/// In 256ths of a cost: about what the best of a few vectors gains on white noise. It gave the best PSNR.
inline constexpr std::uint32_t kWhiteChance = 12;
/// Where a picture varies by under a level, its proxy shows little but rounding. A wrong vector can then gain half the
/// cost, up to a level at one pixel in this many.
inline constexpr std::uint32_t kRoundingChanceParts = 8;
/// In sixteenths of a block's roughness: the costs at which noise counts as white, and as wholly coarse.
inline constexpr std::uint32_t kWhiteCost = 16;
inline constexpr std::uint32_t kCoarseCost = 24;
/// In quarters: a relit match must cost less than this share of the plain one, since a shift along a slope looks like a
/// change of light too.
inline constexpr std::uint32_t kRelitCostQuarters = 3;
/// Zero motion is tried in another light where coarse noise could explain one part in this many of the plain cost.
inline constexpr std::uint32_t kMisledParts = 4;
/// A block is relit only if the difference in brightness is at least one part in this many of the plain cost.
inline constexpr std::uint32_t kBrightnessParts = 2;

}  // namespace avdenoise::motion_tuning
