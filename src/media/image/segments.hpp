#pragma once

// The chunks of a PNG and the segments of a JPEG that describe its picture. The libraries find them, and they are
// interpreted here.

#include <vector>

#include "src/media/image/header.hpp"

namespace avdenoise::media::image {

void adopt_png_chunk(Header& header, Segment chunk);
/// Without the ICC profile, which libpng writes.
std::vector<Segment> png_chunks_of(const Header& header);

void adopt_jpeg_segment(Header& header, Segment segment);
/// Without the ICC profile and JFIF's segment, which libjpeg writes.
std::vector<Segment> jpeg_segments_of(const Header& header);

}  // namespace avdenoise::media::image
