#pragma once

// AV1's frame header has no length, and the grain comes last in it. So every field must be read to find the place.
// Section 5.9 of the AV1 specification defines them.

#include <array>
#include <cstddef>
#include <optional>

#include "src/media/grain/av1_sequence.hpp"

namespace avdenoise::grain {

inline constexpr int kAv1Slots = 8;

enum class Av1FrameType { key, inter, intra_only, switching };

/// What later headers depend on, of a frame that the decoder keeps in a slot.
struct Av1Reference {
  Av1FrameType type = Av1FrameType::key;
  int order_hint = 0;
  int width = 0;
  int height = 0;
  std::array<int, 8> quantiser_offsets{};  ///< Of the segments.
};
using Av1References = std::array<Av1Reference, kAv1Slots>;

struct Av1Frame {
  Av1Reference state;
  std::optional<int> shown_slot;  ///< Set if the header only shows a frame that was decoded earlier.
  bool is_shown = false;          ///< At once.
  bool can_be_shown = false;      ///< At once or later.
  int refreshed_slots = 0;        ///< A bit for each slot that takes this frame.
  std::array<int, 7> reference_slots{};
  std::size_t header_bits = 0;
};

/// Reads the header of a frame in a sequence without grain, and stores the frame in the slots that it refreshes.
Av1Frame read_frame_header(ByteView payload, const Av1Sequence& sequence, Av1References& references);

/// How many frames `hint` lies after `other`. Order hints wrap round.
int frames_between(const Av1Sequence& sequence, int hint, int other);

}  // namespace avdenoise::grain
