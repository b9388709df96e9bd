#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/image_pattern.hpp"
#include "src/media/files/request.hpp"
#include "src/media/input/image_survey.hpp"

namespace avdenoise::media {

/// The images that an input's name stands for: numbered files, the pages of a stack, or one picture.
struct ImageSequence {
  /// Nothing if `path` is a name for FFmpeg's demuxers, as that of an animated PNG is. Throws what
  /// `ImageSurvey::of` does. `rate` overrides the one that the images state.
  static std::optional<ImageSequence> find(const std::string& path, std::optional<FrameRate> rate);

  /// What a message calls the image at `position`.
  [[nodiscard]] std::string name_at(std::int64_t position) const;
  /// All the runs that have one of these positions, as one.
  [[nodiscard]] ImageRun run_over(FrameRange positions) const;
  /// How many of the images have a lower number.
  [[nodiscard]] std::int64_t position_of(std::int64_t number) const;
  /// A sentence on the numbers that are missing just before `numbers[position]`, if any are.
  [[nodiscard]] std::optional<std::string> gap_before(std::int64_t position) const;
  /// Tries to decode the image at `position`. Returns a sentence on it if it gives no frame.
  [[nodiscard]] std::optional<std::string> loss_at(std::int64_t position) const;
  /// The first position from this one on whose image gives a frame, or else the number of images.
  [[nodiscard]] std::int64_t readable_from(std::int64_t position) const;

  ImagePattern pattern;
  std::vector<std::int64_t> numbers;
  AVRational frame_rate{};
  std::shared_ptr<const ImageSurvey> survey;
};

/// Decodes several images at once, each on its own thread, and gives them in order. They come upright, and
/// with the samples of the widest that is in view.
class ImageReader {
 public:
  /// Starts as near to `sequence.numbers[position]` as the view allows. `sequence` must outlive the reader.
  ImageReader(const ImageSequence& sequence, const ImageView& view, std::int64_t position);

  /// Null at the end. A frame's time is its number less the first. Images that cannot be decoded are passed over.
  FramePtr next();

  /// A sentence for each missing or damaged image that was met.
  [[nodiscard]] const std::vector<std::string>& faults() const { return faults_; }

 private:
  struct Decoded {
    FramePtr frame;
    std::string fault;
  };

  [[nodiscard]] Decoded decode(std::int64_t position) const;

  const ImageSequence& sequence_;
  ImageView view_;
  image::Page::Layer layer_;
  std::int64_t end_;
  std::int64_t position_;
  bool awaits_first_;  ///< It began at the view's start, and has given no frame yet.
  std::vector<std::string> faults_;
  std::deque<std::future<Decoded>> under_way_;  ///< It comes last, since its threads use the other members.
};

}  // namespace avdenoise::media
