#pragma once

#include <array>
#include <vector>

#include "avdenoise/frame.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Sees whether frames are woven from fields of different moments, by comparing each with the one before.
///
/// Telecine repeats one field in every five. For interlacing, each field is woven with the other frame's other field.
/// In progressive video both such weaves comb alike. In interlaced video one joins neighbouring moments, and combs no
/// more than a frame does, while the other joins moments that are three fields apart. Fast motion makes
/// all weaves comb alike, but then a row also differs more from the next than from the next of its own field.
class CombDetector {
 public:
  /// Two rounds of 3:2 pulldown, and the frame before them.
  static constexpr int kFramesToJudge = 11;

  explicit CombDetector(const VideoFormat& format) : format_(format) {}

  /// Takes consecutive frames, and judges each `kFramesToJudge` of them. Until then it answers `none`.
  Combing add(const FrameView& frame);

  /// Mean squares in 8-bit levels, for two consecutive frames. The arrays are for the top field and the bottom field.
  struct Pair {
    float combing = 0;                       ///< Of the frames themselves.
    float roughness = 0;                     ///< The same measure within a field, where rows lie twice as far apart.
    std::array<float, 2> crossed_combing{};  ///< With this field from the later frame, and the other from the earlier.
    std::array<float, 2> change{};
  };

 private:
  VideoFormat format_;
  std::vector<float> previous_;
  std::vector<Pair> pairs_;
};

}  // namespace avdenoise::media
