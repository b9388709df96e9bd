#pragma once

// Which of an EXR's channels are pictures, and how channels are read.

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartInputFile.h>

#include <string>
#include <vector>

#include "src/media/image/raster.hpp"

namespace avdenoise::media::image {

struct ExrLayer {
  int part = 0;
  std::string prefix;                 ///< Empty, or the layer's name and a dot.
  std::vector<std::string> channels;  ///< Luminance or red, green and blue, and then any alpha.
  bool has_chroma = false;            ///< The channels are Y, RY and BY instead, which are read as RGB.

  [[nodiscard]] ColorModel color_model() const { return channels.size() < 3 ? ColorModel::gray : ColorModel::rgb; }
  [[nodiscard]] bool has_alpha() const { return channels.size() % 2 == 0; }
};

/// The finished picture of each view and part, the main one first. A render's passes and data are not among them.
/// Throws `Unsupported` if there is none, or if the file has deep samples.
std::vector<ExrLayer> find_layers(const Imf::MultiPartInputFile& file);

/// The names of the part's channels that belong to none of `layers`.
std::vector<std::string> other_channels_of(const Imf::MultiPartInputFile& file, int part,
                                           const std::vector<ExrLayer>& layers);

/// Calls `check_size`.
Box box_of(const Imath::Box2i& window);
Imath::Box2i window_of(const Box& box);

/// Lets OpenEXR read or write a plane of the channel's samples, which cover `window`.
Imf::Slice slice_of(const Plane& plane, const Imf::Channel& channel, const Box& window);

/// Reads the channels' whole data window, in their own types or else as floats. Rows that are damaged stay 0, and
/// `fault` then gives the cause.
std::vector<Plane> read_channels(Imf::MultiPartInputFile& file, int part, const std::vector<std::string>& names,
                                 bool as_floats, std::string& fault);

}  // namespace avdenoise::media::image
