#pragma once

#include <array>
#include <optional>
#include <string>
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
/// The weave that joins neighbouring moments tells which field comes first.
class CombDetector {
 public:
  /// Two rounds of 3:2 pulldown, and the frame before them.
  static constexpr int kFramesToJudge = 11;

  explicit CombDetector(const VideoFormat& format) : format_(format) {}

  struct Verdict {
    Combing combing = Combing::none;
    std::optional<FieldOrder> field_order;  ///< Where the motion of interlaced video shows it.
  };

  /// Takes consecutive frames, and judges each `kFramesToJudge` of them. Until then it finds nothing.
  Verdict add(const FrameView& frame);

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

/// A warning for video that is flagged progressive, if it combs.
std::optional<std::string> combing_warning(Combing combing, std::optional<FieldOrder> shown);
/// A warning if the picture shows one field order, and the video is taken to have the other.
std::optional<std::string> field_order_warning(FieldOrder taken, std::optional<FieldOrder> shown, bool is_given);
/// The same for frames that go into a deinterlacer, which takes progressive ones to have their top field first.
std::optional<std::string> deinterlacing_warning(FieldOrder taken, std::optional<FieldOrder> shown, bool is_given);

}  // namespace avdenoise::media
