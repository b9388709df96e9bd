#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "src/media/grain/av1_frame.hpp"
#include "src/media/grain/parameters.hpp"

namespace avdenoise::grain {

/// Writes grain into the headers of AV1 that has none. Grain is added after decoding and is never predicted from, so
/// this suits any encoder, and changes no coded picture.
class Inserter {
 public:
  /// Gives the grain of a frame, counted from 0 in the order shown.
  using GrainOfFrame = std::function<Parameters(std::int64_t frame)>;

  /// Rewrites the header that a container keeps of the stream, and never lengthens it. Throws if that has grain
  /// already.
  static Bytes rewrite_stream_header(ByteView header);

  /// Rewrites the units of one packet. Packets must come in order. Throws if they cannot be read.
  Bytes rewrite(ByteView packet, const GrainOfFrame& grain_of);

 private:
  Bytes rewrite_sequence_header(ByteView payload);
  Bytes rewrite_frame(ByteView payload, bool has_tiles, const GrainOfFrame& grain_of);
  void write_grain(BitWriter& bits, const Av1Frame& frame, const Parameters& grain, std::int64_t index) const;

  std::optional<Av1Sequence> sequence_;
  Av1References references_;
  std::array<Parameters, kAv1Slots> grain_in_slots_;
  std::int64_t shown_frames_ = 0;
  int last_shown_hint_ = 0;
};

}  // namespace avdenoise::grain
