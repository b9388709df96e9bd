#pragma once

// The matrix of YUV that has no tag for it.

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

/// The matrix that a player uses. With no tag, it goes by the size.
inline AVColorSpace matrix_in_use(AVColorSpace tag, int width, int height) {
  if (tag == AVCOL_SPC_UNSPECIFIED) return width >= 1280 || height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
  return tag == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : tag;  // Two names for BT.601.
}

/// The matrix that the picture was made with. It stays unspecified under the sizes of television, where the picture may
/// as well be a shrunken HD one.
inline AVColorSpace matrix_meant(AVColorSpace tag, int width, int height) {
  return tag == AVCOL_SPC_UNSPECIFIED && (width >= 1280 || height >= 480) ? matrix_in_use(tag, width, height) : tag;
}

}  // namespace avdenoise::media
