#pragma once

// What FFmpeg's image codecs do not carry from one file to the next.

#include <cstddef>
#include <string>
#include <string_view>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/image_pattern.hpp"

namespace avdenoise::media {

AVCodecID codec_of(ImageKind kind);

/// How many images are decoded at once, and how many are encoded.
std::size_t images_at_once();

/// Keeps the header of a DPX, EXR or PNG file with its frame, through any copy of the frame's properties.
void attach_header(AVFrame& frame, ImageKind kind, std::string_view file);
/// Empty if there is none.
std::string_view header_of(const AVFrame& frame);

bool is_big_endian_dpx(std::string_view header);
/// Whether this is an EXR whose channels are all 16-bit floats.
bool is_half_exr(std::string_view header);

/// Whether this is a DPX that falls short of its stated size by no more than its rows' padding. FFmpeg would take its
/// rows for unpadded ones, and shear the picture without a word.
bool is_cut_within_padding(std::string_view file);

/// FFmpeg writes no gray DPX of 10 or 12 bits. This makes one of a 16-bit `file` whose samples are of that `depth`,
/// laid out to suit the `header` that it will adopt.
void pack_gray_dpx(std::string& file, int depth, std::string_view header);

/// Gives the DPX `file` all the fields of `header` but those that say how the samples are laid out. Returns false, and
/// changes nothing, unless `header` is a DPX's of the same depth and, above 8 bits, byte order.
bool adopt_dpx_header(std::string& file, std::string_view header);

}  // namespace avdenoise::media
