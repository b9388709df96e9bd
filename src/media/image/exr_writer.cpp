#include <ImfFramesPerSecond.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <half.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "src/media/image/exr.hpp"
#include "src/media/image/exr_layers.hpp"

namespace avdenoise::media::image {
namespace {

struct Part {
  Imf::Header header;
  std::map<std::string, Plane> planes;  ///< By their channels' names. They cover the data window.
};

Plane to_halves(const Plane& floats) {
  Plane halves(floats.width(), floats.height(), 16);
  std::transform(floats.row<float>(0), floats.row<float>(floats.height()), halves.row<imath_half_bits_t>(0),
                 imath_float_to_half);
  return halves;
}

/// The samples of `plane`, which covers `from`, that cover `to`.
Plane moved(Plane plane, const Box& from, const Box& to) {
  return from == to ? std::move(plane) : plane.cut({to.x - from.x, to.y - from.y, to.width, to.height});
}

/// Adds a picture's planes, under the names and in the types of `layer` as far as it had them in `old`.
void add_picture(Part& part, const Image& image, const ExrLayer& layer, const Imf::ChannelList& old,
                 const WriteOptions& options) {
  const Raster& raster = image.raster;
  const bool keeps_names =
      !layer.has_chroma && !layer.channels.empty() && layer.color_model() == raster.format.color_model;
  const std::string letters = raster.format.color_model == ColorModel::gray ? "YA" : "RGBA";
  for (std::size_t index = 0; index < raster.planes.size(); ++index) {
    const std::string name =
        keeps_names && index < layer.channels.size() ? layer.channels[index] : layer.prefix + letters[index];
    Imf::Channel channel =
        old.findChannel(name) != nullptr ? old[name] : Imf::Channel(image.header.is_half ? Imf::HALF : Imf::FLOAT);
    if (options.is_half) channel.type = *options.is_half ? Imf::HALF : Imf::FLOAT;
    part.header.channels().insert(name, channel);
    Plane plane = channel.type == Imf::HALF ? to_halves(raster.planes[index]) : raster.planes[index];
    part.planes[name] = image.header.changes.places || layer.channels.empty()
                            ? std::move(plane)
                            : moved(std::move(plane), image.header.window, box_of(part.header.dataWindow()));
  }
}

void set_chromaticities(Imf::Header& header, const std::optional<Chromaticities>& points) {
  for (const char* name : {"chromaticities", "adoptedNeutral", "acesImageContainerFlag"}) header.erase(name);
  if (!points) return;
  const auto point = [&](std::size_t index) { return Imath::V2f((*points)[2 * index], (*points)[2 * index + 1]); };
  Imf::addChromaticities(header, {point(0), point(1), point(2), point(3)});
}

Part new_part(const Image& image, const WriteOptions& options) {
  const Header& described = image.header;
  Part part{Imf::Header(image.raster.format.width, image.raster.format.height)};
  set_chromaticities(part.header, described.chromaticities);
  if (const auto timecode = packed_timecode(described.timecode))
    Imf::addTimeCode(part.header, Imf::TimeCode(*timecode, 0));
  if (described.frame_rate > 0) Imf::addFramesPerSecond(part.header, Imf::guessExactFps(described.frame_rate));
  add_picture(part, image, {}, {}, options);
  return part;
}

/// A part of the source with the denoised `images` in place of its `layers`.
Part revised_part(Imf::MultiPartInputFile& source, int index, const std::vector<ExrLayer>& layers,
                  std::span<const Image> images, const WriteOptions& options, std::string& fault) {
  const Imf::Header& old = source.header(index);
  const Header& described = images[0].header;
  const Changes& changes = described.changes;
  Part part{old};
  part.header.channels() = {};
  for (const char* name : {"tiles", "chunkCount", "dwaCompressionLevel"}) part.header.erase(name);
  part.header.lineOrder() = Imf::INCREASING_Y;
  if (changes.primaries) set_chromaticities(part.header, described.chromaticities);
  if (changes.places || changes.colors()) part.header.erase("preview");
  if (changes.places) {
    part.header.dataWindow() = part.header.displayWindow() =
        window_of({0, 0, images[0].raster.format.width, images[0].raster.format.height});
  }
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (layers[layer].part == index) add_picture(part, images[layer], layers[layer], old.channels(), options);
  }
  if (changes.drops_rest) return part;
  const std::vector<std::string> names = other_channels_of(source, index, layers);
  std::vector<Plane> planes = read_channels(source, index, names, false, fault);
  for (std::size_t at = 0; at < names.size(); ++at) {
    const Imf::Channel& channel = old.channels()[names[at]];
    if (changes.places && channel.xSampling * channel.ySampling > 1) {
      throw std::runtime_error("the subsampled channel " + names[at] +
                               " cannot be cropped; --drop-unsupported leaves it out");
    }
    if (part.planes.contains(names[at])) continue;  // The picture has gained a channel of this name.
    part.header.channels().insert(names[at], channel);
    part.planes[names[at]] = changes.places ? moved(std::move(planes[at]), box_of(old.dataWindow()), described.window)
                                            : std::move(planes[at]);
  }
  return part;
}

std::string encode(const std::vector<Part>& parts) {
  std::vector<Imf::Header> headers;
  for (const Part& part : parts) headers.push_back(part.header);
  Imf::StdOSStream stream;
  {  // The table of offsets is written when the file closes.
    Imf::MultiPartOutputFile file(stream, headers.data(), static_cast<int>(headers.size()), false, 0);
    for (int index = 0; index < std::ssize(parts); ++index) {
      const Box window = box_of(headers[index].dataWindow());
      Imf::FrameBuffer buffer;
      for (const auto& [name, plane] : parts[index].planes) {
        buffer.insert(name, slice_of(plane, headers[index].channels()[name], window));
      }
      Imf::OutputPart writer(file, index);
      writer.setFrameBuffer(buffer);
      writer.writePixels(window.height);
    }
  }
  return stream.str();
}

}  // namespace

std::string write_exr(std::span<const Image> images, const WriteOptions& options, std::string& fault) {
  const Header& described = images[0].header;
  std::vector<Part> parts;
  if (described.native.exr_path.empty()) {
    parts.push_back(new_part(images[0], options));
  } else {
    Imf::MultiPartInputFile source(described.native.exr_path.c_str(), 0);
    const std::vector<ExrLayer> layers = find_layers(source);
    if (layers.size() != images.size())
      throw std::runtime_error(described.native.exr_path + " has changed during the run");
    for (int index = 0; index < source.parts(); ++index)
      parts.push_back(revised_part(source, index, layers, images, options, fault));
    std::erase_if(parts, [](const Part& part) { return part.planes.empty(); });
  }
  for (Part& part : parts) {
    Imf::Header& header = part.header;
    header.setType(Imf::SCANLINEIMAGE);
    // ACES's container allows no compression.
    const bool is_aces = header.find("acesImageContainerFlag") != header.end();
    header.compression() = static_cast<Imf::Compression>(
        options.compression.value_or(is_aces ? Imf::NO_COMPRESSION : Imf::ZIP_COMPRESSION));
    const double aspect = described.resolution ? described.resolution->aspect() : header.pixelAspectRatio();
    if (std::abs(aspect / header.pixelAspectRatio() - 1) > 1e-6) header.pixelAspectRatio() = static_cast<float>(aspect);
  }
  return encode(parts);
}

}  // namespace avdenoise::media::image
