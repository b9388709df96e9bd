// What is ours of reading a TIFF: its pages, fields and samples. They are then handed back to libtiff.
// Links: src/media/image/tiff_reader.cpp src/media/image/tiff_writer.cpp src/media/image/tiff_file.cpp
// Links: src/media/image/header.cpp src/media/image/fields.cpp src/media/image/raster.cpp
// Links: src/media/image/conversion.cpp -I/usr/include/Imath -lImath -ltiff -lfmt

#include <sstream>

#include "src/media/image/tiff.hpp"

using namespace avdenoise::media::image;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr int kMostPixels = 1 << 14;  // A few bytes can ask for gigabytes, which is no fault.
  std::istringstream file(std::string(data, data + size));
  try {
    const Page page = describe_tiff(file).pages.back();
    if (page.layers[0].format.width * page.layers[0].format.height > kMostPixels) return 0;
    const Image image = read_tiff(file, page.offset);
    std::stringstream copy;
    TiffWriter(copy, false).add_page(image, {});
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
