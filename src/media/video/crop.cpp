#include "src/media/video/crop.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/media/video/orientation.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

struct Grid {
  int columns = 1;
  int rows = 1;
};

Grid grid_of(const VideoFormat& format) {
  const Samples samples = samples_of(format);
  const int fields = format.field_order == FieldOrder::progressive ? 1 : 2;
  return {1 << samples.chroma_shift_x, fields << samples.chroma_shift_y};
}

Area transposed(Area area, Orientation orientation) {
  return orientation.transposes ? Area{area.height, area.width, area.y, area.x} : area;
}

Area flipped(Area area, Area frame, Orientation orientation) {
  if (orientation.flips_x) area.x = frame.width - area.x - area.width;
  if (orientation.flips_y) area.y = frame.height - area.y - area.height;
  return area;
}

Area shown_frame(const VideoProperties& video, Orientation orientation) {
  return transposed({video.format.width, video.format.height}, orientation);
}

}  // namespace

Area to_stored_area(const VideoProperties& video, Area shown, const std::string& option) {
  const Orientation orientation = orientation_of(video).value_or(Orientation{});
  const Area frame = shown_frame(video, orientation);
  if (shown.x + shown.width > frame.width || shown.y + shown.height > frame.height) {
    throw std::runtime_error(
        fmt::format("{} {} reaches outside the frame of {}x{}", option, shown.text(), frame.width, frame.height));
  }
  return transposed(flipped(shown, frame, orientation), orientation);
}

Area to_shown_area(const VideoProperties& video, Area stored) {
  const Orientation orientation = orientation_of(video).value_or(Orientation{});
  return flipped(transposed(stored, orientation), shown_frame(video, orientation), orientation);
}

Area widened_to_grid(const VideoFormat& format, Area stored) {
  const Grid grid = grid_of(format);
  const auto round_up = [](int edge, int step, int side) { return std::min((edge + step - 1) / step * step, side); };
  const int left = stored.x - stored.x % grid.columns;
  const int top = stored.y - stored.y % grid.rows;
  return {round_up(stored.x + stored.width, grid.columns, format.width) - left,
          round_up(stored.y + stored.height, grid.rows, format.height) - top, left, top};
}

Area checked_crop(const VideoProperties& video, Area shown) {
  const Area stored = to_stored_area(video, shown, "--crop");
  if ((av_pix_fmt_desc_get(video.pixel_format)->flags & (AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_BAYER)) != 0) {
    throw std::runtime_error(
        fmt::format("--crop cannot cut {} frames; use --vf-before crop=W:H:X:Y", name_of(video.pixel_format)));
  }
  const Area wider = widened_to_grid(video.format, stored);
  if (wider.x != stored.x || wider.y != stored.y) {
    throw std::runtime_error(
        fmt::format("--crop {} would split the chroma samples{} of {}; the nearest that does not is {}", shown.text(),
                    video.format.field_order == FieldOrder::progressive ? "" : " or swap the fields",
                    name_of(video.pixel_format), to_shown_area(video, wider).text()));
  }
  return stored;
}

VideoProperties cropped(VideoProperties video, Area stored) {
  video.set_size(stored.width, stored.height);
  return video;
}

void crop_frame(AVFrame& frame, Area stored) {
  frame.crop_left = stored.x;
  frame.crop_top = stored.y;
  frame.crop_right = frame.width - stored.x - stored.width;
  frame.crop_bottom = frame.height - stored.y - stored.height;
  check(av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED), "crop a frame");
}

Picture part_of(Picture picture, const VideoFormat& whole, Area stored) {
  const Samples samples = samples_of(whole);
  const std::size_t sample_bytes = plane_shape(whole, 0).row_bytes / whole.width;
  for (int plane = 0; plane < plane_count(whole); ++plane) {
    const bool is_chroma = plane == 1 || plane == 2;
    const int x = stored.x >> (is_chroma ? samples.chroma_shift_x : 0);
    const int y = stored.y >> (is_chroma ? samples.chroma_shift_y : 0);
    picture.view.planes[plane].data = row_of(picture.view, plane, y) + x * sample_bytes;
  }
  return picture;
}

}  // namespace avdenoise::media
