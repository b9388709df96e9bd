#include "src/media/image/png.hpp"

#include <png.h>

#include <bit>
#include <istream>
#include <span>

#include "src/media/image/segments.hpp"

namespace avdenoise::media::image {
namespace {

const png_byte* as_bytes(const char* text) { return reinterpret_cast<const png_byte*>(text); }

/// libpng's state. An error is thrown through its frames, which hold nothing that this does not free.
class Codec {
 public:
  enum class Way { read, write };

  explicit Codec(Way way) : way_(way) {
    const auto fail = [](png_structp, const char* message) { throw std::runtime_error(message); };
    png = (way == Way::read ? png_create_read_struct : png_create_write_struct)(PNG_LIBPNG_VER_STRING, nullptr, fail,
                                                                                [](png_structp, const char*) {});
    if (png == nullptr) throw std::bad_alloc();
    info = png_create_info_struct(png);
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);  // Or it would add colour chunks of its own.
  }
  ~Codec() {
    way_ == Way::read ? png_destroy_read_struct(&png, &info, nullptr) : png_destroy_write_struct(&png, &info);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  Way way_;
};

/// Reads up to the samples, and returns the format in which they will come.
VideoFormat start_reading(const Codec& codec, std::istream& file) {
  png_structp png = codec.png;
  png_set_read_fn(png, &file, [](png_structp self, png_bytep bytes, std::size_t size) {
    auto& stream = *static_cast<std::istream*>(png_get_io_ptr(self));
    if (!stream.read(reinterpret_cast<char*>(bytes), static_cast<std::streamsize>(size)))
      png_error(self, "it is cut short");
  });
  // All optional chunks but the profile come as they are stored, even where libpng is patched to know animations.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, as_bytes("iCCP"), 1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, as_bytes("acTL\0cICP\0eXIf\0mDCV\0cLLI"), 5);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, as_bytes("fcTL\0fdAT"), 2);
  png_read_info(png, codec.info);
  check_size(png_get_image_width(png, codec.info), png_get_image_height(png, codec.info));
  png_set_expand(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, codec.info);
  const int type = png_get_color_type(png, codec.info);
  return plain_format(png_get_image_width(png, codec.info), png_get_image_height(png, codec.info),
                      (type & PNG_COLOR_MASK_COLOR) != 0 ? ColorModel::rgb : ColorModel::gray,
                      png_get_bit_depth(png, codec.info), (type & PNG_COLOR_MASK_ALPHA) != 0);
}

std::vector<Segment> chunks_read(const Codec& codec) {
  png_unknown_chunkp first = nullptr;
  const int count = png_get_unknown_chunks(codec.png, codec.info, &first);
  std::vector<Segment> chunks;
  for (const png_unknown_chunk& chunk : std::span(first, count)) {
    chunks.push_back({{chunk.name, chunk.name + 4}, {chunk.data, chunk.data + chunk.size}});
  }
  return chunks;
}

}  // namespace

Contents describe_png(std::istream& file) {
  const Codec codec(Codec::Way::read);
  const VideoFormat format = start_reading(codec, file);
  Contents contents;
  Header header;
  for (Segment& chunk : chunks_read(codec)) {
    contents.is_animated = contents.is_animated || chunk.type == "acTL";
    adopt_png_chunk(header, std::move(chunk));
  }
  contents.pages.push_back(Page({{format}}, header));
  return contents;
}

Image read_png(std::istream& file) {
  const Codec codec(Codec::Way::read);
  Image image{Raster(start_reading(codec, file)), {.kind = Kind::png}};
  const std::size_t row_bytes = png_get_rowbytes(codec.png, codec.info);
  const int height = image.raster.format.height;
  std::vector<png_byte> pixels(row_bytes * height);
  std::vector<png_bytep> rows(height);
  for (int y = 0; y < height; ++y) rows[y] = pixels.data() + y * row_bytes;
  const std::size_t chunks_before = chunks_read(codec).size();
  png_read_image(codec.png, rows.data());
  try {
    png_read_end(codec.png, codec.info);
  } catch (const std::runtime_error& error) {
    image.fault = error.what();
  }
  for (int y = 0; y < height; ++y) image.raster.take_row(y, rows[y]);

  std::vector<Segment> chunks = chunks_read(codec);
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    const int orientation = image.header.orientation;
    adopt_png_chunk(image.header, std::move(chunks[index]));
    if (index >= chunks_before) image.header.orientation = orientation;  // Viewers have drawn the picture by then.
  }
  png_charp name = nullptr;
  png_bytep profile = nullptr;
  png_uint_32 size = 0;
  int compression = 0;
  if (png_get_iCCP(codec.png, codec.info, &name, &compression, &profile, &size) != 0) {
    image.header.icc_profile.assign(profile, profile + size);
  }
  return image;
}

std::string write_png(const Image& image, const WriteOptions& options) {
  const VideoFormat& format = image.raster.format;
  std::string file;
  const Codec codec(Codec::Way::write);
  png_structp png = codec.png;
  png_set_write_fn(
      png, &file,
      [](png_structp self, png_bytep bytes, std::size_t size) {
        static_cast<std::string*>(png_get_io_ptr(self))->append(reinterpret_cast<const char*>(bytes), size);
      },
      [](png_structp) {});
  const int type = (format.color_model == ColorModel::rgb ? PNG_COLOR_MASK_COLOR : 0) |
                   (format.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(png, codec.info, format.width, format.height, format.bit_depth, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (options.compression) png_set_compression_level(png, *options.compression);
  if (options.png_filters) png_set_filter(png, PNG_FILTER_TYPE_BASE, *options.png_filters);
  if (const std::string& profile = image.header.icc_profile; !profile.empty()) {
    png_set_iCCP(png, codec.info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, as_bytes(profile.data()), profile.size());
  }
  png_write_info(png, codec.info);
  for (const Segment& chunk : png_chunks_of(image.header)) {
    png_write_chunk(png, as_bytes(chunk.type.c_str()), as_bytes(chunk.data.data()), chunk.data.size());
  }
  if (std::endian::native == std::endian::little) png_set_swap(png);
  std::vector<png_byte> row(png_get_rowbytes(png, codec.info));
  for (int y = 0; y < format.height; ++y) {
    image.raster.give_row(y, row.data());
    png_write_row(png, row.data());
  }
  png_write_end(png, nullptr);
  return file;
}

}  // namespace avdenoise::media::image
