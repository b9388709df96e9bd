#include "src/media/video/bar_finder.hpp"

#include <algorithm>
#include <cmath>

#include "src/media/video/crop.hpp"
#include "src/media/video/levels.hpp"

namespace avdenoise::media {
namespace {

constexpr float kLimitedRangeBlack = 16;
constexpr float kNeutralChroma = 128;
constexpr float kOpaque = 255;

// A line shows picture if it is this many 8-bit levels from a bar's: on the whole, as a dim scene is; in a short run,
// as lettering is; or in one sample, as a star is. Noise of sigma 4 in a bar reaches none of them.
constexpr float kDimMean = 3;
constexpr float kDimRun = 10;
constexpr float kDimSample = 40;
constexpr int kRunLength = 8;
/// A tape's bars are tinted, and its chroma is the noisiest plane.
constexpr float kChromaSlack = 3;

/// NTSC's set-up of 7.5 IRE, where a capture has left it in, is 16 levels.
constexpr float kMostRaised = 20;
/// Opposite bars differ by less. A bar that is raised by less is black.
constexpr float kSameLevel = 1.5F;
/// An edge is looked for this far inside the picture, since it may be soft.
constexpr int kEdgeLines = 2;

/// Captions and the widescreen signal lie in the first two lines of each field.
constexpr int kSignalRows = 4;
/// Both have at least six pulses of run-in.
constexpr int kFewestDashes = 5;
/// Scaling and compression smear a signal this far.
constexpr int kSmearRows = 2;

/// The sRGB curve.
float on_screen(float light) {
  return light < 0.0031308F ? 12.92F * light : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F;
}

}  // namespace

/// One frame's rows or columns, in the 8-bit levels of a screen.
class BarFinder::Lines {
 public:
  /// Each line is read from sample `start` on.
  Lines(const FrameView& frame, const VideoFormat& format, bool is_linear, bool are_rows, int start)
      : frame_(frame),
        format_(format),
        is_linear_(is_linear),
        are_rows_(are_rows),
        start_(start),
        end_(are_rows ? format.width : format.height),
        color_planes_(format.color_model == ColorModel::gray ? 1 : 3) {
    // Opaque black is a bar, unless the picture stands on a transparent ground.
    for (int corner = 0; format.has_alpha && corner < 4; ++corner) {
      const int x = corner % 2 * (format.width - 1);
      const int y = corner / 2 * (format.height - 1);
      if (level_at(frame, format.bit_depth, color_planes_, x, y) < kOpaque / 2) bar_alpha_ = 0;
    }
  }

  /// The level over black of raised bars that these two lines could be part of. 0 if they could not.
  [[nodiscard]] float raised_level(int first, int last) const {
    const float top = mean(first);
    const float bottom = mean(last);
    const float level = (top + bottom) / 2;
    return !is_linear_ && std::abs(top - bottom) < kSameLevel && level >= kSameLevel && level <= kMostRaised ? level
                                                                                                             : 0;
  }

  /// `raised` is the bars' level over black.
  [[nodiscard]] bool shows_picture(int line, float raised) const {
    for (int plane = 0; plane < plane_count(format_); ++plane) {
      if (strays(plane, line, raised)) return true;
    }
    return false;
  }

  /// Whether the line differs from a raised bar along most of its length.
  [[nodiscard]] bool is_edge(int line, float raised) const {
    int differing = 0;
    for (int at = start_; at + kRunLength <= end_; at += kRunLength) {
      if (std::abs(mean(line, at, at + kRunLength) - raised) > 2 * kDimMean) differing += kRunLength;
    }
    return 2 * differing > end_ - start_;
  }

  /// How many of the first lines a broadcast's data signal takes up.
  [[nodiscard]] int signal_lines() const {
    // Only so much of a small picture can be a signal.
    for (int line = std::min(kSignalRows, format_.height / 16) - 1; line >= 0; --line) {
      int dashes = 0;
      for (int at = start_, length = 0; at < end_; ++at) {
        length = excess(0, line, at) > kDimSample + kMostRaised ? length + 1 : 0;
        if (length == 2) ++dashes;  // A star has one sample.
      }
      if (dashes >= kFewestDashes) return line + 1 + kSmearRows;
    }
    return 0;
  }

 private:
  [[nodiscard]] bool is_chroma(int plane) const {
    return format_.color_model == ColorModel::yuv && (plane == 1 || plane == 2);
  }

  /// Over what a black bar has in this plane.
  [[nodiscard]] float excess(int plane, int line, int at) const {
    const int x = (are_rows_ ? at : line) >> (is_chroma(plane) ? format_.chroma_shift_x : 0);
    const int y = (are_rows_ ? line : at) >> (is_chroma(plane) ? format_.chroma_shift_y : 0);
    const float level = level_at(frame_, format_.bit_depth, plane, x, y);
    if (plane == color_planes_) return level - bar_alpha_;
    if (is_chroma(plane)) return level - kNeutralChroma;
    const float over_black = level - (format_.full_range ? 0 : kLimitedRangeBlack);
    return is_linear_ ? 255 * on_screen(over_black / 255) : over_black;
  }

  [[nodiscard]] float mean(int line, int from, int to) const {
    float sum = 0;
    for (int at = from; at < to; ++at) sum += excess(0, line, at);
    return sum / static_cast<float>(to - from);
  }

  [[nodiscard]] float mean(int line) const { return mean(line, start_, end_); }

  [[nodiscard]] bool strays(int plane, int line, float raised) const {
    const bool is_light = plane < color_planes_ && !is_chroma(plane);
    // Nothing is darker than black. Elsewhere both sides count, and on raised bars they must not cancel.
    const auto size = [&](float step) { return is_light && raised == 0 ? step : std::abs(step); };
    const float slack = is_chroma(plane) ? kChromaSlack : 1;
    const bool counts_texture = is_light && raised > 0;
    float sum = 0;
    for (int from = start_; from < end_; from += kRunLength) {
      float run = 0;
      for (int at = from; at < std::min(from + kRunLength, end_); ++at) {
        const float step = excess(plane, line, at) - (is_light ? raised : 0);
        if (size(step) > slack * kDimSample) return true;
        run += step;
      }
      if (size(run) > slack * kDimRun * kRunLength) return true;
      sum += counts_texture ? size(run) : run;
    }
    return size(sum) > slack * kDimMean * static_cast<float>(end_ - start_);
  }

  const FrameView& frame_;
  const VideoFormat& format_;
  bool is_linear_;
  bool are_rows_;
  int start_;
  int end_;
  int color_planes_;
  float bar_alpha_ = kOpaque;
};

void BarFinder::Axis::add(const Lines& lines, int first_line) {
  signal_lines = std::max(signal_lines, first_line);
  const auto extend = [&](Extent& extent, float raised) {
    for (int line = first_line; line < extent.first; ++line) {
      if (lines.shows_picture(line, raised)) extent.first = line;
    }
    for (int line = count - 1; line >= std::max(extent.end, extent.first); --line) {
      if (lines.shows_picture(line, raised)) extent.end = line + 1;
    }
  };
  const float raised = lines.raised_level(first_line, count - 1);
  const bool were_alike = within_raised == within_black;
  extend(within_black, 0);
  if (raised == 0 && were_alike) {
    within_raised = within_black;
    return;
  }
  extend(within_raised, raised);
  if (raised == 0 || within_raised.end - within_raised.first <= kEdgeLines) return;
  has_edge[0] = has_edge[0] || lines.is_edge(within_raised.first + kEdgeLines, raised);
  has_edge[1] = has_edge[1] || lines.is_edge(within_raised.end - 1 - kEdgeLines, raised);
}

BarFinder::Extent BarFinder::Axis::picture() const {
  Extent extent = within_black;
  if (has_edge[0] && has_edge[1] && may_have_raised_bars()) {
    extent = within_raised;
  }
  // With no bar after them, dashes are picture.
  if (signal_lines > 0 && extent.first <= signal_lines + kSmearRows) extent.first = 0;
  return extent;
}

BarFinder::BarFinder(const VideoProperties& video)
    : format_(video.format),
      is_linear_(video.color.transfer == AVCOL_TRC_LINEAR ||
                 (video.color.transfer == AVCOL_TRC_UNSPECIFIED && format_.bit_depth == kFloatDepth)),
      columns_(format_.width),
      rows_(format_.height) {}

void BarFinder::add(const FrameView& frame) {
  const Lines rows(frame, format_, is_linear_, true, 0);
  const int signal_rows = rows.signal_lines();
  rows_.add(rows, signal_rows);
  columns_.add(Lines(frame, format_, is_linear_, false, signal_rows), 0);
}

bool BarFinder::is_settled() const {
  const auto has_shown_picture = [](const Axis& axis) { return axis.within_black.end > 0; };
  return has_shown_picture(columns_) && has_shown_picture(rows_) && !columns_.may_have_raised_bars() &&
         !rows_.may_have_raised_bars() && picture() == Area{format_.width, format_.height};
}

Area BarFinder::picture() const {
  const Extent columns = columns_.picture();
  const Extent rows = rows_.picture();
  if (columns.end == 0 || rows.end == 0) return {format_.width, format_.height};
  // Even sides suit every encoder, so the grid is at least that of 4:2:0.
  VideoFormat grid = format_;
  grid.color_model = ColorModel::yuv;
  grid.chroma_shift_x = std::max(format_.chroma_shift_x, 1);
  grid.chroma_shift_y = std::max(format_.chroma_shift_y, 1);
  return widened_to_grid(grid, {columns.end - columns.first, rows.end - rows.first, columns.first, rows.first});
}

}  // namespace avdenoise::media
