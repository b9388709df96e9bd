#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>

namespace avdenoise::media {

/// What a container says of a video track, and FFmpeg does not pass on in every version.
struct TrackHeader {
  struct Size {
    int width = 0;
    int height = 0;
  };

  std::optional<Size> cropped_size;  ///< Of the part that players are to show, if that is not the whole frame.
  std::string codec_name;            ///< Matroska's.
};

/// `index` counts the file's tracks from 0. `frame` is the size at which the track is coded.
TrackHeader read_matroska_header(std::istream& file, int index, TrackHeader::Size frame);
/// The same for the track of an MP4 or a MOV that has this ID.
TrackHeader read_mov_header(std::istream& file, std::uint32_t id, TrackHeader::Size frame);

}  // namespace avdenoise::media
