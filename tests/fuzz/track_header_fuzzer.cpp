// The walk through an MP4's boxes or a Matroska file's elements to a video track's header.
// Links: src/media/input/node_tree.cpp src/media/input/track_header.cpp

#include <cstdlib>
#include <sstream>

#include "src/media/input/track_header.hpp"

using namespace avdenoise::media;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr TrackHeader::Size kFrame{64, 48};
  std::istringstream file(std::string(data, data + size));
  for (const int track : {0, 1}) {
    for (const TrackHeader& header :
         {read_matroska_header(file, track, kFrame), read_mov_header(file, track, kFrame)}) {
      const auto [width, height] = header.cropped_size.value_or(kFrame);
      if (width < 1 || height < 1 || width > kFrame.width || height > kFrame.height) std::abort();
    }
  }
  return 0;
}
