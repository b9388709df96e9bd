// AV1's sequence and frame headers, as --keep-grain rewrites them.
// Links: src/media/grain/av1_frame.cpp src/media/grain/av1_sequence.cpp src/media/grain/inserter.cpp
// Links: src/media/grain/filter.cpp src/media/grain/parameters.cpp

#include <cstdlib>
#include <stdexcept>

#include "src/media/grain/inserter.hpp"

using namespace avdenoise::grain;

/// Neighbouring frames get the same grain, other grain and none, since each is written in its own way.
static Parameters grain_of(std::int64_t frame) {
  Parameters grain{.applies = frame % 5 != 4, .scaling_shift = 8};
  for (auto& points : grain.points) points = {{16, 20}, {235, static_cast<int>(frame / 2 % 256)}};
  return grain;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    Inserter().rewrite({data, size}, grain_of);
  } catch (const std::runtime_error&) {  // A refusal is the right answer to damage.
  }
  try {
    // A header in a packet's side data is rewritten in its own place.
    if (Inserter::rewrite_stream_header({data, size}).size() > size) std::abort();
  } catch (const std::runtime_error&) {
  }
  return 0;
}
