// Exif, and the chunks of a PNG and the segments of a JPEG, on their way to each other's formats.
// Links: src/media/image/segments.cpp src/media/image/header.cpp src/media/image/fields.cpp

#include "src/media/image/segments.hpp"

using namespace avdenoise::media::image;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  Header png{.kind = Kind::png};
  Header jpeg{.kind = Kind::jpeg};
  for (const char* type : {"pHYs", "iTXt", "eXIf", "gAMA", "cHRM", "cICP"}) adopt_png_chunk(png, {type, bytes});
  for (const std::string& start : {std::string(), std::string("Exif\0\0", 6)}) {
    adopt_jpeg_segment(jpeg, {"\xe1", start + bytes});
  }
  for (Header& header : {std::ref(png), std::ref(jpeg)}) {
    for (const Kind kind : {*header.kind, Kind::tiff}) {
      revise(header, kind, {});
      png_chunks_of(header);
      jpeg_segments_of(header);
      header.changes = {.transfer = true, .places = true};
    }
  }
  return 0;
}
