#pragma once

#include <string>
#include <vector>

#include "src/media/files/image_pattern.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Checks a request whose output is the numbered images of `output`, as `check_files` does one whose output is a file.
void check_sequence(const Request& request, const ImagePattern& output);

/// What `--skip-existing` leaves to do of an output sequence that an earlier run began.
struct Resumption {
  FrameRange frames;  ///< From the first image that is missing and can be made.
  bool is_finished = false;
  std::vector<std::string> faults;  ///< A sentence for each gap and each unreadable image before `frames`.
};

/// For any other request, all of its frames are left.
Resumption find_resumption(const Request& request);

}  // namespace avdenoise::media
