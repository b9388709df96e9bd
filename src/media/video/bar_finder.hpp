#pragma once

#include "src/library/frames/picture.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// Finds the black bars that all of some frames have. A line that is in doubt counts as picture.
class BarFinder {
 public:
  explicit BarFinder(const VideoFormat& format);

  /// Looks only at the lines that have been black so far.
  void add(const FrameView& frame);

  /// Whether no further frame can change `picture`.
  [[nodiscard]] bool is_settled() const;
  /// What lies between the bars, in stored coordinates that a crop can take. The whole frame if all was black.
  [[nodiscard]] Area picture() const;

 private:
  enum class Line { row, column };

  /// The lines that have shown picture lie from `first` to just before `end`.
  struct Extent {
    int first = 0;
    int end = 0;
  };

  void extend(Extent& extent, const FrameView& frame, Line line, int count) const;
  [[nodiscard]] bool shows_picture(const FrameView& frame, Line line, int index) const;

  VideoFormat format_;
  Extent columns_;
  Extent rows_;
};

}  // namespace avdenoise::media
