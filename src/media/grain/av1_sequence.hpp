#pragma once

#include <cstddef>
#include <optional>

#include "src/media/grain/bits.hpp"

namespace avdenoise::grain {

/// What the layout of AV1's frame headers depends on. Section 5.5 of the AV1 specification defines the fields.
struct Av1Sequence {
  int width_bits = 0;
  int height_bits = 0;
  int max_width = 0;
  int max_height = 0;
  int frame_id_bits = 0;  ///< 0 if frames have no ids, and so for the next two.
  int frame_id_step_bits = 0;
  int order_hint_bits = 0;
  int superblock_log2 = 0;
  std::optional<bool> screen_content_tools;  ///< Empty if each frame chooses, and so for the next.
  std::optional<bool> integer_motion;
  bool has_warped_motion = false;
  bool has_reference_motion = false;
  bool has_superresolution = false;
  bool has_cdef = false;
  bool has_restoration = false;
  bool is_gray = false;
  bool is_420 = false;
  bool has_separate_chroma_quantisers = false;
  bool has_grain = false;
  std::size_t grain_flag_position = 0;  ///< In bits.
};

/// Reads a sequence header. Throws for a still picture, for layers, and for a decoder model, none of which FFmpeg's
/// encoders write unasked.
Av1Sequence read_sequence_header(ByteView payload);

[[noreturn]] void refuse_av1_feature(const char* feature);

}  // namespace avdenoise::grain
