#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "src/media/files/image_pattern.hpp"
#include "src/media/files/request.hpp"
#include "src/media/image/header.hpp"

namespace avdenoise::media {

/// Neighbouring images of one size, shape, depth and set of channels. One whose header is damaged counts as such.
struct ImageRun {
  FrameRange positions;  ///< The last run's end is open.
  /// The formats are upright, and a window holds those of all the images.
  std::vector<image::Page::Layer> layers;
  double pixel_aspect = 1;
  std::int64_t example = 0;  ///< The position of one that is sound.

  /// Takes in the images of a later run, and widens the formats to hold them.
  void absorb(const ImageRun& later);
};

/// What the headers of an input's images say.
struct ImageSurvey {
  /// Reads every header, unless a survey of that input is still in use. Throws for an image that cannot be denoised,
  /// and if no header is sound.
  static std::shared_ptr<const ImageSurvey> of(const ImagePattern& pattern, const std::string& path);

  std::vector<std::int64_t> numbers;        ///< The pages of a stack count from 1.
  std::vector<std::uint64_t> page_offsets;  ///< For each number.
  std::vector<ImageRun> runs;
  double frame_rate = 0;  ///< What the first sound header states, if anything.
  std::string timecode;   ///< Of the first image.
  float white = 1;        ///< What `find_white` says of the first image, if that is a TIFF of floats.
  bool is_animated = false;
  bool is_cut_short = false;  ///< A stack has lost pages.
};

}  // namespace avdenoise::media
