#pragma once

#include <vector>

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "kernels/motion/motion.hpp"

namespace avdenoise {

/// One for each working plane. 0 bypasses it.
using Strengths = std::array<float, kColorPlanes>;

/// How many frames before and after its own a search may go.
struct Reach {
  int before = 0;
  int after = 0;
};

/// How far a denoiser goes to save a GPU's memory. Each step includes those before it, and costs more time for what it
/// saves. From `inputs` on, each moves a ring to the host's pinned memory, which kernels read and write in place.
enum class Saving {
  none,
  schedule,  ///< NL4D filters one reference at a time.
  inputs,
  originals,    ///< The working planes before the repairs.
  samples,      ///< Those that are denoised, and the guides. NL4D copies its window to the device.
  corrections,  ///< NL4D's, while they wait for the refiner.
  retouched,    ///< The planes between one repair and the next.
  outputs,
  // The rest are a last resort, because kernels then fetch each sample from the host many times.
  window,   ///< NL4D has no copy of its window.
  proxies,  ///< The pyramids' fine levels.
  all = proxies,
};

/// All that follows from the options and the format, for one field of the video.
struct Setup {
  Setup(const VideoFormat& video_format, const Options& given, int field_index, Saving wanted = Saving::none);

  VideoFormat format;
  Options options;
  int field;
  Saving saving;

  int plane_count;
  std::array<Extent, kColorPlanes> extents{};  ///< Of the working planes.
  Subsampling chroma_scale;
  Strengths strengths{};
  std::array<float, kColorPlanes> fixed_sigmas{};  ///< In the working planes; 0 where the level is measured.

  int temporal_radius;
  int pyramid_levels;  ///< With temporal radius 0 there is no motion, but proxies are still needed.
  std::uint32_t confidence_threshold_cost;

  // Searches skip repeated frames, so each has a cap in input frames. All are 0 where frames are treated alone.
  Reach read_reach;                    ///< From a reference frame to a frame that lends it patches.
  Reach write_reach;                   ///< From a reference frame to a frame whose output it changes.
  std::vector<Reach> refiner_reaches;  ///< For each refiner, from a frame to the neighbours that it sees.
  /// From a frame to the two that its dirt is judged against, however frames are denoised.
  Reach dirt_reach{4, 4};

  /// Whether the delay is capped. The filters then share what is allowed, and the analysis never looks ahead.
  [[nodiscard]] bool is_live() const { return options.max_delay.has_value(); }
  /// The reach of a part of the analysis that wants `frames` on each side.
  [[nodiscard]] Reach analysis_reach(int frames) const {
    return is_temporal() ? Reach{frames, is_live() ? 0 : frames} : Reach{};
  }
  /// How much smaller a plane is than luma.
  [[nodiscard]] Subsampling scale_of(int plane) const { return plane == 0 ? Subsampling{} : chroma_scale; }
  /// Whether any chroma has exactly one pixel for each of the refiner's sites. A tiny frame's planes are padded beyond
  /// them.
  [[nodiscard]] bool has_chroma_of_sites() const {
    return plane_count == 1 ||
           (chroma_scale.shift_x == 1 && chroma_scale.shift_y == 1 &&
            extents[1].width == divide_up(extents[0].width, 2) && extents[1].height == divide_up(extents[0].height, 2));
  }
  [[nodiscard]] bool is_temporal() const { return temporal_radius > 0; }
  /// The slots of a ring that spans `frames` frames of a long video.
  [[nodiscard]] int ring_size(int frames) const { return lesser(frames, options.max_frames.value_or(frames)); }
  /// NL4D matches on luma alone.
  [[nodiscard]] int matched_plane_count() const { return options.algorithm == Algorithm::nl4d ? 1 : plane_count; }
};

}  // namespace avdenoise
