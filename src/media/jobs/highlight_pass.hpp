#pragma once

#include <cstdint>

#include "avdenoise/denoiser.hpp"
#include "src/library/frames/picture.hpp"

namespace avdenoise::media {

/// A `Denoiser` works on floats from 0 to 1, and leaves the noise of brighter light in place. So a second one is given
/// the picture's logarithm, and its result replaces the first one's in the highlights. Both keep the same pace.
class HighlightPass {
 public:
  /// Whether light above 1 can come in, is to be denoised, and can go out again.
  static bool is_needed(const VideoFormat& format, const Options& options);

  /// Takes what the first denoiser was given.
  HighlightPass(const VideoFormat& format, const Options& options);

  void reset(std::int64_t first_index) { denoiser_.reset(first_index); }
  /// `reference` is empty unless the options ask for one.
  void push(const Picture& picture, const Picture& reference);
  void flush() { denoiser_.flush(); }
  /// Replaces the highlights of the first denoiser's next frame.
  void pull_into(const FrameView& denoised);

 private:
  Picture compressed(const Picture& picture);

  VideoFormat format_;
  Denoiser denoiser_;
  PicturePool inputs_;
  Picture output_;
};

}  // namespace avdenoise::media
