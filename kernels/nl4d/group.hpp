#pragma once

#include "kernels/frame/bases.hpp"
#include "kernels/motion/motion.hpp"

namespace avdenoise {

inline constexpr int kGroupSize = 8;
inline constexpr int kMaxTemporalRadius = 8;
inline constexpr int kMaxWindowFrames = 2 * kMaxTemporalRadius + 1;
inline constexpr int kMaxSpatialRadius = 16;
/// No member is further than this from its reference, which bounds how many can pile up on one position.
inline constexpr int kMaxDisplacement = 1024;

struct alignas(8) Member {
  std::uint16_t x;
  std::uint16_t y;
  std::uint8_t frame;        ///< In the job's window.
  std::uint8_t phases;       ///< Across in bits 0 to 2, down in bits 4 to 6, and the flags below.
  std::uint8_t brightness;   ///< The proxy's mean over the patch.
  std::uint8_t uncertainty;  ///< The greatest `match_uncertainty` on the way here.

  [[nodiscard]] AVD_SHARED int phase_x() const { return phases & 7; }
  [[nodiscard]] AVD_SHARED int phase_y() const { return phases >> 4 & 7; }

  /// The patch fills two places in the group.
  static constexpr int kDoubled = 0x08;
  /// The patch is brought to the light of the reference's frame.
  static constexpr int kRelit = 0x80;
  [[nodiscard]] AVD_SHARED bool is_doubled() const { return (phases & kDoubled) != 0; }
  [[nodiscard]] AVD_SHARED bool is_relit() const { return (phases & kRelit) != 0; }
};

/// Members along the motion in time order, the reference among them, then spatial matches from the reference's frame.
/// Where there are only 2 to 4 such members, the rest may instead be spatial matches in each of their frames. Of three,
/// the reference then comes last.
struct alignas(16) Group {
  std::array<Member, kGroupSize> members;
};

/// Reference patches every `step` pixels, moved up and left by the shift and pulled inside the plane.
struct ReferenceGrid {
  int step = kPatchSide;
  int shift_x = 0;
  int shift_y = 0;
  int columns = 0;
  int rows = 0;

  [[nodiscard]] AVD_SHARED int count() const { return columns * rows; }
};

/// Finds one group for each reference patch of a frame.
struct GroupJob {
  static constexpr int kLightUnit = 256;

  struct Frame {
    const std::uint8_t* proxy = nullptr;
    const Match* matches = nullptr;  ///< The field that leads here from the next frame towards the reference.
    /// The frame's `Exposure`, times `kLightUnit`.
    int gain = kLightUnit;
    int offset = 0;
  };

  Extent plane;  ///< The size of the filtered plane, and the stride of the proxies.
  Extent field;
  Subsampling field_scale;
  std::array<Frame, kMaxWindowFrames> frames;
  int frame_count = 0;
  int reference = 0;
  ReferenceGrid grid;
  int spatial_radius = 0;
  std::uint32_t noise_patch_cost = 0;  ///< The patch cost that the proxy's noise alone gives.
  std::uint32_t poor_patch_cost = 0;   ///< A patch cost that noise alone seldom exceeds.
  std::uint32_t noise_match_cost = 0;  ///< The cost that noise alone gives a motion match.
  std::uint32_t confidence_threshold_cost = 1;
  bool skips_copies = true;              ///< Whether a perfect match has the same noise too, and so is left out.
  bool follows_spatial_matches = false;  ///< Whether spatial matches may bring their own matches.
  Group* groups = nullptr;
};

/// All of one frame's groups: luma's, and chroma's if it has its own. Neither alone would fill a GPU.
struct GroupingJob {
  std::array<GroupJob, 2> sets;
  int set_count = 1;
};

}  // namespace avdenoise
