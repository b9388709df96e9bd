#pragma once

#include <deque>
#include <future>
#include <optional>

#include "src/media/files/image_pattern.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/input/source.hpp"
#include "src/media/output/destination.hpp"
#include "src/media/output/image_encoder.hpp"
#include "src/media/output/picture_fitter.hpp"

namespace avdenoise::media {

/// Writes each frame as an image, several at once. An image of a sequence gets its name as soon as it is whole, and
/// stays if the run fails later. A single picture waits for `commit`.
class ImageOutput : public Destination {
 public:
  /// `video` describes the denoised pictures.
  ImageOutput(const Request& request, ImagePattern pattern, const Source& source, const VideoProperties& video,
              Notifier& notifier);

  [[nodiscard]] Plan plan() const override;
  void write(Item item) override;
  [[nodiscard]] int finish(const TimeSpan& span) override;
  void commit() override;

 private:
  /// Any thread may call this.
  [[nodiscard]] std::string encode(const Picture& picture, const AVFrame& original) const;
  void wait_for_oldest();

  const Request& request_;
  ImagePattern pattern_;
  Notifier& notifier_;
  PictureFitter fitter_;
  AVPixelFormat pixel_format_;
  EncoderOptions options_;
  bool keeps_png_chunks_;
  std::optional<PendingFile> single_picture_;
  std::deque<std::future<void>> under_way_;  ///< It comes last, since its threads use the other members.
};

}  // namespace avdenoise::media
