#include "src/media/grain/av1_sequence.hpp"

#include <string>

namespace avdenoise::grain {
namespace {

void skip_timing(BitReader& bits) {
  bits.skip(64);
  if (bits.flag()) {  // The ticks of a picture, in as many bits as there are zeros before them.
    int zeros = 0;
    while (!bits.flag()) ++zeros;
    bits.skip(zeros);
  }
  if (bits.flag()) refuse_av1_feature("a decoder model");
}

void skip_operating_points(BitReader& bits) {
  constexpr int kLastLevelWithoutTiers = 7;
  const bool has_display_delays = bits.flag();
  for (int points = bits.number(5) + 1; points > 0; --points) {
    const int spatial_layers = bits.number(4);
    if (spatial_layers > 1) refuse_av1_feature("spatial layers");
    bits.skip(8);
    if (bits.number(5) > kLastLevelWithoutTiers) bits.skip(1);
    if (has_display_delays) bits.skip_optional(4);
  }
}

std::optional<bool> read_tool_choice(BitReader& bits) {
  if (bits.flag()) return std::nullopt;
  return bits.flag();
}

void read_tools(BitReader& bits, Av1Sequence& sequence) {
  sequence.superblock_log2 = bits.flag() ? 7 : 6;
  bits.skip(4);  // Two intra tools and two compound modes.
  sequence.has_warped_motion = bits.flag();
  bits.skip(1);  // The dual filter.
  const bool has_order_hints = bits.skip_optional(1);
  sequence.has_reference_motion = has_order_hints && bits.flag();
  sequence.screen_content_tools = read_tool_choice(bits);
  if (sequence.screen_content_tools.value_or(true)) sequence.integer_motion = read_tool_choice(bits);
  if (has_order_hints) sequence.order_hint_bits = bits.number(3) + 1;
  sequence.has_superresolution = bits.flag();
  sequence.has_cdef = bits.flag();
  sequence.has_restoration = bits.flag();
}

void read_color(BitReader& bits, int profile, Av1Sequence& sequence) {
  constexpr int kSrgb = 0x01'0D'00;  // BT.709's primaries, sRGB's transfer, and no matrix.
  const bool is_deep = bits.flag();
  const bool has_12_bits = profile == 2 && is_deep && bits.flag();
  sequence.is_gray = profile != 1 && bits.flag();
  const bool is_srgb = bits.flag() && bits.number(24) == kSrgb;
  if (sequence.is_gray || !is_srgb) bits.skip(1);  // The range.
  if (sequence.is_gray) return;
  sequence.is_420 = !is_srgb && (profile == 0 || (has_12_bits && bits.flag() && bits.flag()));
  if (sequence.is_420) bits.skip(2);  // The chroma's siting.
  sequence.has_separate_chroma_quantisers = bits.flag();
}

}  // namespace

void refuse_av1_feature(const char* feature) {
  throw std::runtime_error(std::string("--keep-grain cannot add grain to AV1 that has ") + feature +
                           "; --codec libaom-av1 with its default options will do");
}

Av1Sequence read_sequence_header(ByteView payload) {
  BitReader bits(payload);
  Av1Sequence sequence;
  const int profile = bits.number(3);
  bits.skip(1);
  if (bits.flag()) refuse_av1_feature("the header of a still picture");
  if (bits.flag()) skip_timing(bits);
  skip_operating_points(bits);
  sequence.width_bits = bits.number(4) + 1;
  sequence.height_bits = bits.number(4) + 1;
  sequence.max_width = bits.number(sequence.width_bits) + 1;
  sequence.max_height = bits.number(sequence.height_bits) + 1;
  if (bits.flag()) {
    sequence.frame_id_step_bits = bits.number(4) + 2;
    sequence.frame_id_bits = sequence.frame_id_step_bits + bits.number(3) + 1;
  }
  read_tools(bits, sequence);
  read_color(bits, profile, sequence);
  sequence.grain_flag_position = bits.position();
  sequence.has_grain = bits.flag();
  return sequence;
}

}  // namespace avdenoise::grain
