// The DPX reader, and the writer on what it has read.
// Links: src/media/image/dpx_reader.cpp src/media/image/dpx_writer.cpp src/media/image/dpx_packing.cpp
// Links: src/media/image/header.cpp src/media/image/fields.cpp src/media/image/raster.cpp

#include "src/media/image/dpx.hpp"

using namespace avdenoise::media::image;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  try {
    describe_dpx(file.substr(0, kDpxHeadBytes), size);
    Image image = read_dpx(file);
    write_dpx(image, {});
    revise(image.header, Kind::tiff, image.raster.format);
    write_dpx(image, {});
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
