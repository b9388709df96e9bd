#pragma once

// A table, a report or a preview replaces an earlier one unasked, so a slip in its name must not cost an original.

#include <string>

namespace avdenoise::media {

/// Throws `FileError` if `path` is a video, a picture, or any other file that is not plain text.
void refuse_to_replace_media(const std::string& path);

/// Returns the PNG file `png` with the mark by which `is_preview` knows it.
std::string marked_as_preview(std::string png);
bool is_preview(const std::string& path);

}  // namespace avdenoise::media
