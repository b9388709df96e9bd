#include "src/media/grain/av1_frame.hpp"

#include <algorithm>

namespace avdenoise::grain {
namespace {

constexpr int kAllSlots = (1 << kAv1Slots) - 1;
constexpr int kNoPrimaryReference = 7;

/// The least power of two by which `size` reaches `target`, as an exponent.
int doublings(int size, int target) {
  int count = 0;
  while (size << count < target) ++count;
  return count;
}

/// Reads one header. The methods follow the specification's order.
class HeaderReader {
 public:
  HeaderReader(ByteView payload, const Av1Sequence& sequence, Av1References& references)
      : bits_(payload), sequence_(sequence), references_(references) {}

  Av1Frame read() {
    if (bits_.flag()) return read_shown_slot();
    read_kind();
    read_geometry();
    if (!keeps_probabilities_) bits_.skip(1);
    skip_tiles();
    read_quantisers();
    skip_filters();
    skip_modes();
    frame_.header_bits = bits_.position();
    return frame_;
  }

 private:
  Av1Frame read_shown_slot() {
    frame_.shown_slot = bits_.number(3);
    frame_.state = references_[*frame_.shown_slot];
    frame_.is_shown = true;
    if (frame_.state.type == Av1FrameType::key) frame_.refreshed_slots = kAllSlots;
    return frame_;
  }

  void read_kind() {
    const Av1FrameType type = frame_.state.type = static_cast<Av1FrameType>(bits_.number(2));
    is_intra_ = type == Av1FrameType::key || type == Av1FrameType::intra_only;
    frame_.is_shown = bits_.flag();
    frame_.can_be_shown = frame_.is_shown || bits_.flag();
    const bool starts_afresh = type == Av1FrameType::switching || (type == Av1FrameType::key && frame_.is_shown);
    is_resilient_ = starts_afresh || bits_.flag();
    keeps_probabilities_ = bits_.flag();
    has_screen_tools_ = read_choice(sequence_.screen_content_tools);
    has_integer_motion_ = has_screen_tools_ && read_choice(sequence_.integer_motion);
    bits_.skip(sequence_.frame_id_bits);
    has_own_size_ = type == Av1FrameType::switching || bits_.flag();
    frame_.state.order_hint = bits_.number(sequence_.order_hint_bits);
    if (!is_intra_ && !is_resilient_) primary_reference_ = bits_.number(3);
    frame_.refreshed_slots = starts_afresh ? kAllSlots : bits_.number(kAv1Slots);
    if (is_resilient_ && (!is_intra_ || frame_.refreshed_slots != kAllSlots)) {
      for (Av1Reference& reference : references_) reference.order_hint = bits_.number(sequence_.order_hint_bits);
    }
  }

  bool read_choice(std::optional<bool> of_sequence) { return of_sequence ? *of_sequence : bits_.flag(); }

  void read_geometry() {
    if (is_intra_) {
      read_size();
      copies_blocks_ = has_screen_tools_ && coded_width_ == frame_.state.width && bits_.flag();
      return;
    }
    if (sequence_.order_hint_bits > 0 && bits_.flag()) refuse_av1_feature("short signalling of references");
    for (int& slot : frame_.reference_slots) {
      slot = bits_.number(3);
      bits_.skip(sequence_.frame_id_step_bits);
    }
    if (!has_own_size_ || is_resilient_ || !read_size_of_reference()) read_size();
    has_fine_motion_ = !has_integer_motion_ && bits_.flag();
    if (!bits_.flag()) bits_.skip(2);  // The interpolation filter.
    bits_.skip(sequence_.has_reference_motion && !is_resilient_ ? 2 : 1);
  }

  void read_size() {
    frame_.state.width = has_own_size_ ? bits_.number(sequence_.width_bits) + 1 : sequence_.max_width;
    frame_.state.height = has_own_size_ ? bits_.number(sequence_.height_bits) + 1 : sequence_.max_height;
    read_superresolution();
    bits_.skip_optional(32);  // The size to render.
  }

  bool read_size_of_reference() {
    for (const int slot : frame_.reference_slots) {
      if (!bits_.flag()) continue;
      frame_.state.width = references_[slot].width;
      frame_.state.height = references_[slot].height;
      read_superresolution();
      return true;
    }
    return false;
  }

  void read_superresolution() {
    const int eighths = sequence_.has_superresolution && bits_.flag() ? bits_.number(3) + 9 : 8;
    coded_width_ = (frame_.state.width * 8 + eighths / 2) / eighths;
  }

  void skip_tiles() {
    constexpr int kMostTilesASide = 64;
    const int log2 = sequence_.superblock_log2;
    const int columns = (coded_width_ + (1 << log2) - 1) >> log2;
    const int rows = (frame_.state.height + (1 << log2) - 1) >> log2;
    const int most_columns = 4096 >> log2;
    const int least_column_bits = doublings(most_columns, columns);
    const int least_bits = std::max(least_column_bits, doublings(4096 * 2304 >> 2 * log2, columns * rows));
    int index_bits = 0;
    if (bits_.flag()) {
      const auto read_even_split = [&](int count_log2, int superblocks) {
        while (count_log2 < doublings(1, std::min(superblocks, kMostTilesASide)) && bits_.flag()) ++count_log2;
        return count_log2;
      };
      index_bits = read_even_split(least_column_bits, columns);
      index_bits += read_even_split(std::max(least_bits - index_bits, 0), rows);
    } else {
      // Returns the largest size.
      const auto read_sizes = [&](int superblocks, int most) {
        int count = 0;
        int largest = 1;
        for (; superblocks > 0; ++count) {
          const int size = bits_.number_below(std::min(superblocks, most)) + 1;
          largest = std::max(largest, size);
          superblocks -= size;
        }
        index_bits += doublings(1, count);
        return largest;
      };
      const int widest = read_sizes(columns, most_columns);
      read_sizes(rows, std::max((columns * rows >> (least_bits > 0 ? least_bits + 1 : 0)) / widest, 1));
    }
    if (index_bits > 0) bits_.skip(index_bits + 2);
  }

  void read_quantisers() {
    const int base = bits_.number(8);
    bool has_offsets = false;
    const auto read_offsets = [&](int count) {
      while (count-- > 0) has_offsets = (bits_.flag() && bits_.number(7) != 0) || has_offsets;
    };
    read_offsets(1);
    if (!sequence_.is_gray) read_offsets(sequence_.has_separate_chroma_quantisers && bits_.flag() ? 4 : 2);
    bits_.skip_optional(sequence_.has_separate_chroma_quantisers ? 12 : 8);  // The matrices.
    if (bits_.flag()) read_segments();
    const bool varies_by_block = base > 0 && bits_.skip_optional(2);
    if (varies_by_block && !copies_blocks_) bits_.skip_optional(3);
    is_lossless_ = !has_offsets && base + std::ranges::max(frame_.state.quantiser_offsets) <= 0;
  }

  void read_segments() {
    constexpr std::array kOtherFeatureBits{7, 7, 7, 7, 3, 0, 0};
    if (primary_reference_ != kNoPrimaryReference) {
      bits_.skip_optional(1);  // How the map is updated.
      if (!bits_.flag()) {
        frame_.state.quantiser_offsets = references_[frame_.reference_slots[primary_reference_]].quantiser_offsets;
        return;
      }
    }
    for (int& offset : frame_.state.quantiser_offsets) {
      if (bits_.flag()) offset = bits_.signed_number(9);
      for (const int bits : kOtherFeatureBits) bits_.skip_optional(bits);
    }
  }

  void skip_filters() {
    if (copies_blocks_) return;
    if (!is_lossless_) skip_deblocking();
    if (!is_lossless_ && sequence_.has_cdef) {
      bits_.skip(2);
      bits_.skip((sequence_.is_gray ? 6 : 12) << bits_.number(2));
    }
    if (sequence_.has_restoration && (!is_lossless_ || coded_width_ != frame_.state.width)) skip_restoration();
  }

  void skip_deblocking() {
    constexpr int kAdjustments = 10;  // For eight references and two modes.
    if (bits_.number(12) != 0 && !sequence_.is_gray) bits_.skip(12);
    bits_.skip(3);
    if (!bits_.flag() || !bits_.flag()) return;
    for (int count = 0; count < kAdjustments; ++count) bits_.skip_optional(7);
  }

  void skip_restoration() {
    const bool in_luma = bits_.number(2) != 0;
    const bool in_chroma = !sequence_.is_gray && bits_.number(4) != 0;
    if (!in_luma && !in_chroma) return;
    bits_.skip_optional(sequence_.superblock_log2 == 7 ? 0 : 1);
    if (in_chroma && sequence_.is_420) bits_.skip(1);
  }

  void skip_modes() {
    if (!is_lossless_) bits_.skip(1);  // The transform mode.
    if (!is_intra_ && bits_.flag() && allows_skip_mode()) bits_.skip(1);
    if (!is_intra_ && !is_resilient_ && sequence_.has_warped_motion) bits_.skip(1);
    bits_.skip(1);  // The reduced set of transforms.
    for (std::size_t count = 0; !is_intra_ && count < frame_.reference_slots.size(); ++count) skip_global_motion();
  }

  /// It needs a reference in the past, and another at any other time but the frame's own.
  [[nodiscard]] bool allows_skip_mode() const {
    int earliest = 0;
    std::optional<int> latest;
    for (const int slot : frame_.reference_slots) {
      const int distance = frames_between(sequence_, references_[slot].order_hint, frame_.state.order_hint);
      earliest = std::min(earliest, distance);
      if (distance != 0) latest = std::max(latest.value_or(distance), distance);
    }
    return earliest < 0 && latest != earliest;
  }

  void skip_global_motion() {
    constexpr int kMatrixBits = 12;
    if (!bits_.flag()) return;
    const bool is_rotation = bits_.flag();
    if (!is_rotation && bits_.flag()) {
      for (int count = 0; count < 2; ++count) skip_motion_parameter(has_fine_motion_ ? 9 : 8);
      return;
    }
    for (int count = 0; count < (is_rotation ? 4 : 6); ++count) skip_motion_parameter(kMatrixBits);
  }

  /// A subexponential code for the numbers within 2 ^ `magnitude_bits` of zero.
  void skip_motion_parameter(int magnitude_bits) {
    int values = (2 << magnitude_bits) + 1;
    for (int step = 0;; ++step) {
      const int bits = std::max(step + 2, 3);
      if (values <= 3 << bits) return static_cast<void>(bits_.number_below(values));
      if (!bits_.flag()) return bits_.skip(bits);
      values -= 1 << bits;
    }
  }

  BitReader bits_;
  const Av1Sequence& sequence_;
  Av1References& references_;
  Av1Frame frame_;
  int primary_reference_ = kNoPrimaryReference;
  int coded_width_ = 0;
  bool is_intra_ = false;
  bool is_resilient_ = false;
  bool keeps_probabilities_ = false;
  bool has_screen_tools_ = false;
  bool has_integer_motion_ = false;
  bool has_fine_motion_ = false;
  bool has_own_size_ = false;
  bool copies_blocks_ = false;
  bool is_lossless_ = false;
};

}  // namespace

int frames_between(const Av1Sequence& sequence, int hint, int other) {
  if (sequence.order_hint_bits == 0) return 0;
  const int half = 1 << (sequence.order_hint_bits - 1);
  return ((hint - other) & (half - 1)) - ((hint - other) & half);
}

Av1Frame read_frame_header(ByteView payload, const Av1Sequence& sequence, Av1References& references) {
  const Av1Frame frame = HeaderReader(payload, sequence, references).read();
  for (int slot = 0; slot < kAv1Slots; ++slot) {
    if ((frame.refreshed_slots >> slot & 1) != 0) references[slot] = frame.state;
  }
  return frame;
}

}  // namespace avdenoise::grain
