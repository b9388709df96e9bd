#pragma once

#include "src/media/input/demuxer.hpp"

namespace avdenoise::media {

/// Whether the video is of the lossy kind that cameras and editors code frame by frame, such as XAVC-I or CineForm.
/// Where the codec could do otherwise, the first packets tell, in a reading of their own.
bool is_all_intra(const Demuxer& opened);

}  // namespace avdenoise::media
