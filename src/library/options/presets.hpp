#pragma once

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"

namespace avdenoise {

/// All that a preset chooses. An option that is given overrides the value of the same name.
struct PresetValues {
  struct Nl4d {
    int temporal_radius;
    /// The most pixels between reference patches. They lie closer where few frames overlap.
    int longest_step;
    /// Into how many parts the filter's work is cut for the cache. Each costs a frame's accumulators and groups.
    int schedule_parts;
    bool has_learned_shrinkage;  ///< Otherwise coefficients are thresholded.
    int refiners;                ///< The small network, and then the large one, which corrects the small one's frames.
  };
  struct NlMeans {
    int temporal_radius;
    int patch_radius;
    int search_radius;
  };

  Preset preset;
  Nl4d nl4d;
  NlMeans nlmeans;
};

/// The row of a valid preset.
const PresetValues& preset_values(Preset preset);

/// The frames that are used on each side: as given, or else as the algorithm and the preset choose.
int temporal_radius_for(const Options& options);

inline bool has_repairs(const Options& options) {
  return options.dirt > 0 || options.scratches > 0 || options.deflicker > 0 || options.hot_pixels;
}

/// The strength that a working plane's filter is set up for. 0 bypasses the plane.
inline float usual_strength(const Options& options, int plane) {
  const float strength = plane == 0 ? options.luma_strength : options.chroma_strength;
  return strength == 0 && options.frame_settings ? 1 : strength;
}

/// Whether light beyond black and white can come in, be denoised, and go out again.
inline bool keeps_wide_range(const VideoFormat& format, const Options& options) {
  const bool denoises =
      usual_strength(options, 0) > 0 || (format.color_model != ColorModel::gray && usual_strength(options, 1) > 0);
  return denoises && format.bit_depth == kFloatDepth && options.output_bit_depth.value_or(kFloatDepth) == kFloatDepth;
}

inline int refiner_count(const Options& options) {
  return options.algorithm == Algorithm::nl4d ? preset_values(options.preset).nl4d.refiners : 0;
}

inline bool has_refiner(const Options& options) { return refiner_count(options) > 0; }

}  // namespace avdenoise
