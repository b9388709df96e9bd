#pragma once

// The chunks of a PNG that describe its picture, most of which FFmpeg neither reads nor writes.

#include <string>
#include <string_view>

namespace avdenoise::media {

/// A PNG's signature, and those chunks of `file` that still hold once the samples change: colour, resolution, text and
/// the like. Empty if there are none.
std::string png_header_of(std::string_view file);

/// Puts the chunks of such a header into the PNG `file`, in place of its own of the same types.
void adopt_png_header(std::string& file, std::string_view header);

}  // namespace avdenoise::media
