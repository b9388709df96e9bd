#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/image_pattern.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// The images that an input's name stands for.
struct ImageSequence {
  /// Nothing if `path` is a name for FFmpeg's demuxers, as a single PNG is, which may be animated. Throws if no image
  /// can be decoded. `rate` overrides the one that the images state.
  static std::optional<ImageSequence> find(const std::string& path, std::optional<FrameRate> rate);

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
};

/// Decodes several images at once, each on its own thread, and gives them in order.
class ImageReader {
 public:
  /// Starts at `sequence.numbers[position]`. `sequence` must outlive the reader.
  ImageReader(const ImageSequence& sequence, std::size_t position);

  /// Null at the end. A frame's time is its number less the first. Images that cannot be decoded are passed over.
  FramePtr next();

  /// A sentence for each missing or damaged image that was met.
  [[nodiscard]] const std::vector<std::string>& faults() const { return faults_; }

  struct Decoded {
    FramePtr frame;
    AVRational frame_rate{};
    std::string fault;
  };

 private:
  const ImageSequence& sequence_;
  std::size_t position_;
  std::deque<std::future<Decoded>> under_way_;
  std::vector<std::string> faults_;
};

}  // namespace avdenoise::media
