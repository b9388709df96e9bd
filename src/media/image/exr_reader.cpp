#include <IexBaseExc.h>
#include <ImfInputPart.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>

#include <algorithm>

#include "src/media/image/exr.hpp"
#include "src/media/image/exr_layers.hpp"

namespace avdenoise::media::image {
namespace {

/// OpenEXR's exceptions are no `std::runtime_error`s.
template <class Read>
auto with_file(const std::string& path, const Read& read) {
  try {
    Imf::MultiPartInputFile file(path.c_str(), 0);
    return read(file);
  } catch (const Iex::BaseExc& error) {
    throw std::runtime_error(error.what());
  }
}

VideoFormat format_of(const ExrLayer& layer, const Box& window) {
  return plain_format(window.width, window.height, layer.color_model(), kFloatDepth, layer.has_alpha());
}

double rate_of(const Imf::Header& header) {
  const double rate = Imf::hasFramesPerSecond(header) ? static_cast<double>(Imf::framesPerSecond(header)) : 0;
  return rate >= 0.001 && rate <= 1000 ? rate : 0;
}

std::vector<Plane> read_luminance_and_chroma(const std::string& path, const ExrLayer& layer) {
  Imf::RgbaInputFile file(path.c_str(), layer.prefix.substr(0, std::max<std::size_t>(layer.prefix.size(), 1) - 1), 0);
  const Box window = box_of(file.dataWindow());
  std::vector<Imf::Rgba> pixels(static_cast<std::size_t>(window.width) * window.height);
  file.setFrameBuffer(Imf::ComputeBasePointer(pixels.data(), file.dataWindow()), 1, window.width);
  file.readPixels(window.y, window.y + window.height - 1);
  std::vector<Plane> planes;
  for (const auto channel : {&Imf::Rgba::r, &Imf::Rgba::g, &Imf::Rgba::b, &Imf::Rgba::a}) {
    std::ranges::transform(pixels, planes.emplace_back(window.width, window.height, kFloatDepth).row<float>(0),
                           [&](const Imf::Rgba& pixel) { return static_cast<float>(pixel.*channel); });
  }
  planes.resize(layer.channels.size());
  return planes;
}

Header describe_header(const Imf::Header& header, const ExrLayer& layer) {
  Header described{.kind = Kind::exr, .transfer = kLinear, .is_premultiplied = layer.has_alpha()};
  described.resolution = checked({1, header.pixelAspectRatio()});
  if (described.resolution && Imf::hasXDensity(header)) {
    const double density = Imf::xDensity(header);
    described.resolution = checked({density, density * header.pixelAspectRatio(), Resolution::kInch});
  }
  if (Imf::hasChromaticities(header)) {
    const auto& [red, green, blue, white] = Imf::chromaticities(header);
    described.chromaticities = {red.x, red.y, green.x, green.y, blue.x, blue.y, white.x, white.y};
  }
  described.is_half = header.channels()[layer.channels[0]].type == Imf::HALF;
  described.frame_rate = rate_of(header);
  if (Imf::hasTimeCode(header)) described.timecode = timecode_text(Imf::timeCode(header).timeAndFlags());
  return described;
}

}  // namespace

Contents describe_exr(const std::string& path) {
  return with_file(path, [](const Imf::MultiPartInputFile& file) {
    const std::vector<ExrLayer> layers = find_layers(file);
    Contents contents{{Page({}, describe_header(file.header(layers[0].part), layers[0]))}};
    for (const ExrLayer& layer : layers) {
      const Imf::Header& header = file.header(layer.part);
      contents.pages[0].layers.push_back(
          {format_of(layer, box_of(header.displayWindow())), box_of(header.dataWindow())});
    }
    return contents;
  });
}

bool has_last_exr_rows(const std::string& path) {
  return with_file(path, [](Imf::MultiPartInputFile& file) {
    Imf::InputPart part(file, file.parts() - 1);
    const Box window = box_of(part.header().dataWindow());
    const Box row{window.x, window.y + window.height - 1, window.width, 1};
    Plane samples(row.width, 1, kFloatDepth);
    Imf::FrameBuffer buffer;
    buffer.insert("any", slice_of(samples, Imf::Channel(Imf::FLOAT), row));
    part.setFrameBuffer(buffer);
    part.readPixels(row.y);
    return file.partComplete(file.parts() - 1);
  });
}

Image read_exr(const std::string& path, int layer_index, std::optional<Box> window) {
  return with_file(path, [&](Imf::MultiPartInputFile& file) {
    const std::vector<ExrLayer> layers = find_layers(file);
    if (layer_index >= std::ssize(layers)) throw std::runtime_error("it lacks a layer that the others have");
    const ExrLayer& layer = layers[layer_index];
    const Imf::Header& header = file.header(layer.part);
    Image image{.header = describe_header(header, layer)};
    const Box wanted = image.header.window = window ? *window : box_of(header.displayWindow());
    image.header.native.exr_path = path;
    for (int part = 0; part < file.parts(); ++part) {
      std::ranges::move(other_channels_of(file, part, layers), std::back_inserter(image.header.other_channels));
    }
    image.raster.format = format_of(layer, wanted);
    image.raster.planes = layer.has_chroma ? read_luminance_and_chroma(path, layer)
                                           : read_channels(file, layer.part, layer.channels, true, image.fault);
    if (const Box stored = box_of(header.dataWindow()); stored != wanted) {
      for (Plane& plane : image.raster.planes) {
        plane = plane.cut({wanted.x - stored.x, wanted.y - stored.y, wanted.width, wanted.height});
      }
    }
    return image;
  });
}

}  // namespace avdenoise::media::image
