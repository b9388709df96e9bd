#pragma once

#include <optional>
#include <string>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/input/demuxer.hpp"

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

/// Reads the header of the video that `demuxer` found in `path`. It is empty unless that is a Matroska, MP4 or MOV
/// file that can be read again.
TrackHeader read_track_header(const std::string& path, const Demuxer& demuxer);

}  // namespace avdenoise::media
