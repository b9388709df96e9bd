#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {

struct Color {
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVChromaLocation chroma_location = AVCHROMA_LOC_UNSPECIFIED;

  /// The tags of the same picture after conversion to `format`.
  [[nodiscard]] Color stored_as(AVPixelFormat format) const;
};

using SideData = std::map<AVPacketSideDataType, std::vector<std::uint8_t>>;

/// All that is known of a video stream besides its frames and tags.
struct VideoProperties {
  VideoFormat format;
  AVPixelFormat pixel_format = AV_PIX_FMT_NONE;  ///< As decoded.
  Color color;
  AVRational sample_aspect_ratio{0, 1};
  AVRational time_base{};
  AVRational frame_rate{};
  AVFieldOrder stated_field_order = AV_FIELD_UNKNOWN;
  SideData side_data;  ///< What still holds after re-encoding: rotation, HDR, stereo and spherical views, ICC.

  /// `format.field_order` for a container, in the source's own words where they agree with it.
  [[nodiscard]] AVFieldOrder field_order() const;
};

/// Joins what the container and the first frame say. `field_order` overrides both.
VideoProperties describe_video(AVFormatContext& file, AVStream& stream, const AVFrame& first_frame,
                               AVRational frame_rate, std::optional<FieldOrder> field_order);

/// Gives `video` the size in `request`, keeping the shape in which it is shown. Returns the stored size.
Resize apply_resize(VideoProperties& video, Resize request);

/// Throws unless the library takes frames of this size.
void check_frame_size(int width, int height);

}  // namespace avdenoise::media
