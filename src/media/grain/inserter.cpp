#include "src/media/grain/inserter.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "src/media/grain/filter.hpp"

namespace avdenoise::grain {
namespace {

enum UnitType { kSequenceHeader = 1, kFrameHeader = 3, kFrame = 6, kRedundantFrameHeader = 7 };

constexpr int kHasExtension = 0x04;
constexpr int kHasSize = 0x02;
/// The record of MP4 and Matroska starts with this bit, which no unit has, and has four bytes before its units.
constexpr int kRecordMarker = 0x80;
constexpr std::size_t kRecordBytes = 4;

void require(bool holds) {
  if (!holds) throw std::runtime_error("--keep-grain cannot read the encoder's AV1; --codec libaom-av1 will do");
}

ByteView take(ByteView& bytes, std::size_t count) {
  require(count <= bytes.size());
  const ByteView taken = bytes.first(count);
  bytes = bytes.subspan(count);
  return taken;
}

/// A size has seven bits in each byte, the lowest first. The eighth says that more follow.
std::size_t take_size(ByteView& bytes) {
  std::size_t size = 0;
  for (int shift = 0;; shift += 7) {
    require(shift < 56);
    const std::uint8_t byte = take(bytes, 1)[0];
    size |= std::size_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return size;
  }
}

void append_size(Bytes& bytes, std::size_t size) {
  for (; size >= 0x80; size >>= 7) bytes.push_back((size & 0x7F) | 0x80);
  bytes.push_back(size);
}

void append(Bytes& bytes, ByteView more) { std::copy(more.begin(), more.end(), std::back_inserter(bytes)); }

void write_points(BitWriter& bits, const std::vector<Parameters::Point>& points) {
  bits.put(static_cast<int>(points.size()), 4);
  for (const Parameters::Point& point : points) {
    bits.put(point.brightness, 8);
    bits.put(point.scaling, 8);
  }
}

/// The fields from `num_y_points` on, in section 5.9.30 of the AV1 specification.
void write_description(BitWriter& bits, const Parameters& grain, const Av1Sequence& sequence) {
  const bool has_luma = !grain.points[0].empty();
  const int planes = sequence.is_gray || (sequence.is_420 && !has_luma) ? 1 : 3;
  write_points(bits, grain.points[0]);
  if (!sequence.is_gray) bits.put(0, 1);  // Chroma has strengths of its own.
  for (int plane = 1; plane < planes; ++plane) write_points(bits, grain.points[plane]);
  bits.put(grain.scaling_shift - 8, 2);
  bits.put(kLag, 2);
  for (int plane = 0; plane < planes; ++plane) {
    const int taps = grain.points[plane].empty() ? 0 : plane > 0 && has_luma ? kTaps + 1 : kTaps;
    for (int tap = 0; tap < taps; ++tap) bits.put(grain.coefficients[plane][tap] + 128, 8);
  }
  bits.put(kCoefficientShift - 6, 2);
  bits.put(grain.grain_scale_shift, 2);
  for (int plane = 1; plane < planes; ++plane) {
    if (grain.points[plane].empty()) continue;
    bits.put(kStrengthByLuma[0], 8);
    bits.put(kStrengthByLuma[1], 8);
    bits.put(kStrengthByLuma[2], 9);
  }
  bits.put(1, 1);  // Blocks overlap.
  bits.put(0, 1);  // The result is not clipped to the limited range.
}

}  // namespace

Bytes Inserter::rewrite_stream_header(ByteView header) {
  const std::size_t size = header.size();
  Bytes result;
  if (!header.empty() && (header[0] & kRecordMarker) != 0) append(result, take(header, kRecordBytes));
  append(result, Inserter().rewrite(header, [](std::int64_t) { return Parameters{}; }));
  require(result.size() <= size);  // Only a frame grows, and a header has none.
  return result;
}

Bytes Inserter::rewrite(ByteView packet, const GrainOfFrame& grain_of) {
  Bytes result;
  while (!packet.empty()) {
    const ByteView head = take(packet, (packet[0] & kHasExtension) != 0 ? 2 : 1);
    require((head[0] & kHasSize) != 0);
    const std::size_t size = take_size(packet);
    ByteView payload = take(packet, size);
    const int type = head[0] >> 3;
    if (type == kRedundantFrameHeader) continue;  // A copy, which no decoder needs.
    Bytes rewritten;
    if (type == kSequenceHeader) payload = rewritten = rewrite_sequence_header(payload);
    if (type == kFrame || type == kFrameHeader) payload = rewritten = rewrite_frame(payload, type == kFrame, grain_of);
    append(result, head);
    append_size(result, payload.size());
    append(result, payload);
  }
  return result;
}

Bytes Inserter::rewrite_sequence_header(ByteView payload) {
  sequence_ = read_sequence_header(payload);
  if (sequence_->has_grain) refuse_av1_feature("the encoder's own grain");
  Bytes result(payload.begin(), payload.end());
  result[sequence_->grain_flag_position / 8] |= 0x80 >> sequence_->grain_flag_position % 8;
  return result;
}

Bytes Inserter::rewrite_frame(ByteView payload, bool has_tiles, const GrainOfFrame& grain_of) {
  require(sequence_.has_value());
  const Av1Frame frame = read_frame_header(payload, *sequence_, references_);
  // A frame that is coded ahead of its turn needs its grain now.
  const int lead = frame.is_shown ? 0 : frames_between(*sequence_, frame.state.order_hint, last_shown_hint_) - 1;
  const std::int64_t index = shown_frames_ + std::max(lead, 0);
  if (frame.is_shown) {
    ++shown_frames_;
    last_shown_hint_ = frame.state.order_hint;
  }

  Parameters grain;
  Bytes result;
  if (frame.shown_slot) {
    grain = grain_in_slots_[*frame.shown_slot];
    append(result, payload);
  } else {
    // Known bits fill the header's last byte, which shows whether it was read rightly.
    BitWriter original(payload, frame.header_bits);
    if (!has_tiles) original.put(1, 1);
    require(std::ranges::equal(take(payload, original.bytes().size()), original.bytes()));

    BitWriter bits(original.bytes(), frame.header_bits);
    if (frame.can_be_shown) write_grain(bits, frame, grain = grain_of(index), index);
    if (!has_tiles) bits.put(1, 1);
    result = bits.bytes();
    if (has_tiles) append(result, payload);
  }
  for (int slot = 0; slot < kAv1Slots; ++slot) {
    if ((frame.refreshed_slots >> slot & 1) != 0) grain_in_slots_[slot] = grain;
  }
  return result;
}

void Inserter::write_grain(BitWriter& bits, const Av1Frame& frame, const Parameters& grain, std::int64_t index) const {
  bits.put(grain.applies ? 1 : 0, 1);
  if (!grain.applies) return;
  bits.put(seed_of(index), 16);
  if (frame.state.type == Av1FrameType::inter) {
    // Pointing to a reference that has the same grain saves some 150 bytes.
    const auto same =
        std::ranges::find(frame.reference_slots, true, [&](int slot) { return grain_in_slots_[slot] == grain; });
    bits.put(same == frame.reference_slots.end() ? 1 : 0, 1);
    if (same != frame.reference_slots.end()) return bits.put(*same, 3);
  }
  write_description(bits, grain, *sequence_);
}

}  // namespace avdenoise::grain
