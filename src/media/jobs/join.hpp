#pragma once

// Joining what runs over ranges of frames wrote. No FFmpeg type appears here.

#include <cstdint>
#include <string>
#include <vector>

#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// The output of a run from `first_frame` up to the next part's, in the same container as the joined file.
struct PartFile {
  std::string path;
  std::int64_t first_frame = 0;
};

/// Reads the whole file, since containers only estimate this. It is decoded if `decodes`, or if its packets cannot be
/// counted.
std::int64_t count_frames(const std::string& path, bool decodes, Listener& listener);

/// For each of `frames`, the first frame from there on that is not an unreadable image, or else the number of images.
std::vector<std::int64_t> readable_frames(const std::string& path, std::vector<std::int64_t> frames);

/// Writes what `transcode` would for `request`'s files and track policy, but copies the video from `parts`. Its times
/// are the input's, which a part holds only moved and rounded. `met_damage` says that a part's run did: a frame may
/// then be lost, and only decoding the input tells. Throws `FileError`, and then leaves no output.
Outcome join(const Request& request, std::vector<PartFile> parts, bool met_damage, Listener& listener);

}  // namespace avdenoise::media
