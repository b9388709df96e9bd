#pragma once

// When an option has an effect. Each condition mirrors what the filters read, and must change with them.

#include "avdenoise/named_options.hpp"
#include "src/library/options/presets.hpp"

namespace avdenoise {

struct Situation {
  const Options& options;
  const GivenOptions& given;
  const VideoFormat& input;

  [[nodiscard]] bool is(Algorithm algorithm) const { return options.algorithm == algorithm; }
  [[nodiscard]] bool has_chroma() const { return input.color_model != ColorModel::gray; }
  [[nodiscard]] bool filters_luma() const { return usual_strength(options, 0) > 0; }
  [[nodiscard]] bool filters_chroma() const { return usual_strength(options, 1) > 0 && has_chroma(); }
};

struct Condition {
  bool (*holds)(const Situation&);
  const char* otherwise;  ///< Ends the sentence "The option has no effect".
  /// Whether the option is then an error. Such a condition cannot read the input's format. A combination that any
  /// release has accepted must only warn.
  bool refuses = false;
};

namespace when {

// The option belongs to something that was not chosen.

inline constexpr Condition kNl4d{[](const Situation& now) { return now.is(Algorithm::nl4d); },
                                 "unless the algorithm is nl4d", true};
inline constexpr Condition kNlMeans{[](const Situation& now) { return now.is(Algorithm::nlmeans); },
                                    "unless the algorithm is nlmeans", true};
inline constexpr Condition kMatching{[](const Situation& now) { return !now.is(Algorithm::bilateral); },
                                     "with the bilateral algorithm", true};
inline constexpr Condition kBilateral{
    [](const Situation& now) { return now.is(Algorithm::bilateral) || now.options.guide == Guide::bilateral; },
    "unless the algorithm or the prefilter is bilateral", true};
inline constexpr Condition kNoReference{[](const Situation& now) { return now.options.guide != Guide::reference; },
                                        "with a reference: give one of them, not both", true};
inline constexpr Condition kRadiusNotZero{[](const Situation& now) { return now.options.temporal_radius != 0; },
                                          "with a temporal radius of 0", true};
inline constexpr Condition kResizing{[](const Situation& now) { return now.options.resize.has_value(); },
                                     "without a resize", true};

// Other settings, or the video, leave the option nothing to do.

inline constexpr Condition kTemporal{[](const Situation& now) { return temporal_radius_for(now.options) > 0; },
                                     "with this preset of nlmeans, which treats each frame alone"};
inline constexpr Condition kPresetChooses{[](const Situation& now) {
                                            const Options& options = now.options;
                                            return !now.is(Algorithm::nlmeans) || !options.temporal_radius ||
                                                   !options.nlmeans.patch_radius || !options.nlmeans.search_radius;
                                          },
                                          "when nlmeans is given its temporal, patch and search radii"};
inline constexpr Condition kFiltering{[](const Situation& now) { return now.filters_luma() || now.filters_chroma(); },
                                      "on the picture when the strength is 0"};
inline constexpr Condition kChanging{
    [](const Situation& now) { return kFiltering.holds(now) || has_repairs(now.options); },
    "when nothing is denoised or repaired"};
inline constexpr Condition kWideRangeIsPossible{
    [](const Situation& now) {
      return keeps_wide_range(now.input, now.options) ||
             (has_repairs(now.options) && now.input.bit_depth == kFloatDepth);
    },
    "unless floats are repaired, or are denoised and stay floats"};
inline constexpr Condition kColor{[](const Situation& now) { return now.has_chroma(); }, "on gray video"};
/// The refiner reads the noise of every plane, whichever it changes.
inline constexpr Condition kReadingChroma{
    [](const Situation& now) { return now.filters_chroma() || (now.filters_luma() && has_refiner(now.options)); },
    "on the picture when the chroma strength is 0"};
inline constexpr Condition kStrengthIsFollowed{[](const Situation& now) {
                                                 return !now.given.has("luma_strength") ||
                                                        (now.has_chroma() && !now.given.has("chroma_strength"));
                                               },
                                               "when every plane is given a strength of its own"};
inline constexpr Condition kSigmaIsFollowed{
    [](const Situation& now) {
      // Chroma moves along luma's motion, and the prefilter shapes that by luma's sigma.
      const bool prefilter_reads_it = now.options.guide == Guide::bilateral && !now.options.bilateral.range_sigma_8bit;
      return now.filters_luma() || has_refiner(now.options) || prefilter_reads_it || !now.given.has("chroma_sigma");
    },
    "on the picture when the luma strength is 0 and chroma is given a sigma of its own"};
inline constexpr Condition kFollowingNoise{
    [](const Situation& now) { return !now.is(Algorithm::bilateral) || !now.options.bilateral.range_sigma_8bit; },
    "on the picture when the bilateral algorithm is given its range sigma"};
inline constexpr Condition kSizeChanges{[](const Situation& now) {
                                          const std::optional<Resize>& size = now.options.resize;
                                          return size &&
                                                 (size->width != now.input.width || size->height != now.input.height);
                                        },
                                        "when the video already has that size"};
inline constexpr Condition kIntegerOutput{
    [](const Situation& now) { return now.options.output_bit_depth.value_or(now.input.bit_depth) != kFloatDepth; },
    "when the output is floats"};
inline constexpr Condition kRounding{
    [](const Situation& now) {
      return kFiltering.holds(now) || has_repairs(now.options) || kSizeChanges.holds(now) ||
             now.options.output_bit_depth.value_or(now.input.bit_depth) != now.input.bit_depth;
    },
    "when no sample changes"};
inline constexpr Condition kDelayIsAllowed{[](const Situation& now) { return now.options.max_delay != 0; },
                                           "when no delay is allowed"};
inline constexpr Condition kRetouching{
    [](const Situation& now) { return now.options.dirt > 0 || now.options.scratches > 0 || now.options.hot_pixels; },
    "unless dirt, scratches or hot pixels are removed"};
/// With the device left to the library, threads are a fair thing to give in case there is no GPU.
inline constexpr Condition kCpuIsPossible{
    [](const Situation& now) { return now.given.options().device.kind != DeviceKind::cuda; }, "on a GPU"};
inline constexpr Condition kGpuIsPossible{
    [](const Situation& now) { return now.given.options().device.kind != DeviceKind::cpu; }, "on the CPU"};

}  // namespace when
}  // namespace avdenoise
