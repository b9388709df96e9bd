#pragma once

// Changes of matrix, range and siting within YUV. swscale would go through RGB, which clips and resamples the chroma
// twice.

#include "src/media/video/video_properties.hpp"

namespace avdenoise::media {

/// Whether the two matrices differ, and both are of the kind that `recolor` knows. An unstated one is not.
bool are_other_matrices(AVColorSpace first, AVColorSpace second);
/// Whether `recolor` would change any sample of YUV. An unstated range is limited.
bool needs_recoloring(const Color& from, const Color& to);

/// Rewrites a planar YUV picture in place, so that it shows under the tags `to` what it showed under `from`.
/// Of changes in siting it makes one: from centred to left, where chroma has half the width.
void recolor(const FrameView& picture, const VideoFormat& format, const Color& from, const Color& to);

}  // namespace avdenoise::media
