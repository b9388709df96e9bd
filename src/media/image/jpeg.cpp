#include "src/media/image/jpeg.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <istream>
#include <memory>
#include <tuple>

#include "src/media/image/segments.hpp"

// These need <cstdio> first, and the second needs the first.
#include <jpeglib.h>
// clang-format off
#include <jerror.h>
// clang-format on

namespace avdenoise::media::image {
namespace {

/// High enough that no denoised detail is seen to go. Above it, files grow much faster than they improve.
constexpr int kUsualQuality = 95;
constexpr std::size_t kBufferBytes = 1 << 14;

/// Errors are thrown through libjpeg's frames, which hold nothing that `jpeg_destroy` does not free.
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      const int code = codec->err->msg_code;
      if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
      if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED) throw Unsupported(text_of(codec));
      throw std::runtime_error(text_of(codec));
    };
    emit_message = [](j_common_ptr codec, int) {
      std::string& first = static_cast<Errors*>(codec->err)->fault;
      constexpr std::array kLosses{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC};
      if (first.empty() && std::ranges::count(kLosses, codec->err->msg_code) > 0) first = text_of(codec);
    };
  }

  static std::string text_of(j_common_ptr codec) {
    std::array<char, JMSG_LENGTH_MAX> text{};
    codec->err->format_message(codec, text.data());
    return text.data();
  }

  std::string fault;  ///< The first warning that means lost samples. Cameras cause several that do not.
};

struct Source : jpeg_source_mgr {
  explicit Source(std::istream& its_file) : jpeg_source_mgr(), file(its_file) {
    init_source = term_source = [](j_decompress_ptr) {};
    resync_to_restart = jpeg_resync_to_restart;
    fill_input_buffer = [](j_decompress_ptr codec) -> boolean {
      auto& self = *static_cast<Source*>(codec->src);
      self.next_input_byte = self.buffer.data();
      self.bytes_in_buffer = self.file.read(reinterpret_cast<char*>(self.buffer.data()), kBufferBytes).gcount();
      if (self.bytes_in_buffer > 0) return TRUE;
      WARNMS(codec, JWRN_JPEG_EOF);
      self.buffer = {0xff, JPEG_EOI};
      self.bytes_in_buffer = 2;
      return TRUE;
    };
    skip_input_data = [](j_decompress_ptr codec, long count) {
      auto& self = *static_cast<Source*>(codec->src);
      const auto buffered = std::clamp<long>(count, 0, static_cast<long>(self.bytes_in_buffer));
      self.next_input_byte += buffered;
      self.bytes_in_buffer -= buffered;
      if (count > buffered) self.file.ignore(count - buffered);
    };
  }

  std::istream& file;
  std::array<JOCTET, kBufferBytes> buffer{};
};

struct Sink : jpeg_destination_mgr {
  Sink() : jpeg_destination_mgr() {
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      auto& self = *static_cast<Sink*>(codec->dest);
      self.file.resize(self.file.size() + kBufferBytes);
      self.next_output_byte = reinterpret_cast<JOCTET*>(self.file.data() + self.file.size() - kBufferBytes);
      self.free_in_buffer = kBufferBytes;
      return TRUE;
    };
    init_destination = [](j_compress_ptr codec) { codec->dest->empty_output_buffer(codec); };
    term_destination = [](j_compress_ptr codec) {
      auto& self = *static_cast<Sink*>(codec->dest);
      self.file.resize(self.file.size() - self.free_in_buffer);
    };
  }

  std::string file;
};

template <class State>
struct Codec : State {
  Codec() : State() { this->err = &errors; }
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  Errors errors;
};

using Decoder = Codec<jpeg_decompress_struct>;

/// Reads up to the samples.
Header read_header(Decoder& decoder, Source& source) {
  jpeg_create_decompress(&decoder);
  decoder.src = &source;
  for (int marker = JPEG_APP0; marker < JPEG_APP0 + 16; ++marker) jpeg_save_markers(&decoder, marker, UINT16_MAX);
  jpeg_save_markers(&decoder, JPEG_COM, UINT16_MAX);
  jpeg_read_header(&decoder, TRUE);
  Header header{.kind = Kind::jpeg, .matrix = kBt601Pal};
  if (decoder.saw_JFIF_marker != 0 && decoder.density_unit <= 2) {
    header.resolution = checked(
        {1.0 * decoder.X_density, 1.0 * decoder.Y_density, static_cast<Resolution::Unit>(decoder.density_unit + 1)});
  }
  for (jpeg_saved_marker_ptr each = decoder.marker_list; each != nullptr; each = each->next) {
    adopt_jpeg_segment(header,
                       {std::string(1, static_cast<char>(each->marker)), {each->data, each->data + each->data_length}});
  }
  return header;
}

VideoFormat format_of(const Decoder& decoder, int orientation) {
  const J_COLOR_SPACE space = decoder.jpeg_color_space;
  if (space != JCS_GRAYSCALE && space != JCS_YCbCr && space != JCS_RGB) {
    throw Unsupported("a CMYK JPEG cannot be denoised; convert it to RGB");
  }
  if (decoder.data_precision != 8) throw Unsupported("a JPEG of more than 8 bits cannot be read");
  const ColorModel model = space == JCS_YCbCr ? ColorModel::yuv : space == JCS_RGB ? ColorModel::rgb : ColorModel::gray;
  VideoFormat format = plain_format(decoder.image_width, decoder.image_height, model, 8, false);
  if (model != ColorModel::yuv) return format;
  format.chroma_siting = ChromaSiting::center;
  const auto factors = [&](int index) {
    return std::pair(decoder.comp_info[index].h_samp_factor, decoder.comp_info[index].v_samp_factor);
  };
  const int across = factors(0).first == 2 * factors(1).first ? 2 : 1;
  const int down = factors(0).second == 2 * factors(1).second ? 2 : 1;
  const bool is_usual =
      factors(2) == factors(1) && factors(0) == std::pair(across * factors(1).first, down * factors(1).second);
  // Turned round, a last chroma sample that covers one pixel would come first, and shift all the others.
  const bool can_turn = orientation == 1 || (format.width % across == 0 && format.height % down == 0);
  if (is_usual && can_turn) std::tie(format.chroma_shift_x, format.chroma_shift_y) = std::pair(across - 1, down - 1);
  return format;
}

/// No step is coarser than the source's, so a fine JPEG stays as fine.
void set_quality(jpeg_compress_struct& encoder, const std::vector<unsigned>& source, std::optional<int> quality) {
  jpeg_set_quality(&encoder, quality.value_or(kUsualQuality), TRUE);
  for (std::size_t at = 0; !quality && at < source.size(); ++at) {
    UINT16& step = encoder.quant_tbl_ptrs[at / DCTSIZE2]->quantval[at % DCTSIZE2];
    step = static_cast<UINT16>(std::clamp<unsigned>(source[at], 1, step));
  }
}

void set_density(jpeg_compress_struct& encoder, Resolution resolution) {
  if (resolution.unit == Resolution::kCentimeter && resolution.across != std::floor(resolution.across)) {
    resolution = {resolution.across * 2.54, resolution.down * 2.54, Resolution::kInch};
  }
  if (resolution.unit == Resolution::kNone || std::max(resolution.across, resolution.down) > UINT16_MAX ||
      std::min(resolution.across, resolution.down) < 1) {
    resolution = in_whole_numbers(resolution);
  }
  encoder.density_unit = resolution.unit - 1;
  encoder.X_density = static_cast<UINT16>(std::lround(resolution.across));
  encoder.Y_density = static_cast<UINT16>(std::lround(resolution.down));
}

}  // namespace

Contents describe_jpeg(std::istream& file) {
  Source source(file);
  Decoder decoder;
  const Header header = read_header(decoder, source);
  return {{Page({{format_of(decoder, header.orientation)}}, header)}};
}

Image read_jpeg(std::istream& file) {
  Source source(file);
  Decoder decoder;
  Image image{.header = read_header(decoder, source)};
  Raster& raster = image.raster = Raster(format_of(decoder, image.header.orientation));
  JOCTET* profile = nullptr;
  if (unsigned size = 0; jpeg_read_icc_profile(&decoder, &profile, &size) != 0) {
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    image.header.icc_profile.assign(profile, profile + size);
  }
  for (int index = 0; index < std::min(decoder.num_components, 2); ++index) {
    const int number = decoder.comp_info[index].quant_tbl_no;
    const JQUANT_TBL* table = number < NUM_QUANT_TBLS ? decoder.quant_tbl_ptrs[number] : nullptr;
    if (table != nullptr) std::ranges::copy(table->quantval, std::back_inserter(image.header.native.quantizers));
  }

  // Plain upsampling repeats each chroma sample, so picking one of each block gives back what is stored.
  const auto [shift_x, shift_y] = std::pair(raster.format.chroma_shift_x, raster.format.chroma_shift_y);
  decoder.out_color_space = decoder.jpeg_color_space;
  decoder.do_fancy_upsampling = shift_x + shift_y == 0 ? TRUE : FALSE;
  jpeg_start_decompress(&decoder);
  const int count = decoder.num_components;
  std::vector<JSAMPLE> pixels(static_cast<std::size_t>(count) * raster.format.width);
  for (int y = 0; y < raster.format.height; ++y) {
    JSAMPROW row = pixels.data();
    jpeg_read_scanlines(&decoder, &row, 1);
    for (int index = 0; index < count; ++index) {
      Plane& plane = raster.planes[index];
      plane.take_row(0, index > 0 ? y >> shift_y : y, plane.width(), row, index, index > 0 ? count << shift_x : count);
    }
  }
  image.fault = decoder.errors.fault;
  return image;
}

std::string write_jpeg(const Image& image, const WriteOptions& options) {
  const Raster& raster = image.raster;
  const VideoFormat& format = raster.format;
  const bool is_rgb = format.color_model == ColorModel::rgb;
  Sink sink;
  Codec<jpeg_compress_struct> encoder;
  jpeg_create_compress(&encoder);
  encoder.dest = &sink;
  encoder.image_width = format.width;
  encoder.image_height = format.height;
  const int count = encoder.input_components = color_count(format);
  encoder.in_color_space = count == 1 ? JCS_GRAYSCALE : is_rgb ? JCS_RGB : JCS_YCbCr;
  jpeg_set_defaults(&encoder);
  encoder.optimize_coding = TRUE;
  encoder.comp_info[0].h_samp_factor = 1 << (is_rgb ? options.chroma_shift_x : format.chroma_shift_x);
  encoder.comp_info[0].v_samp_factor = 1 << (is_rgb ? options.chroma_shift_y : format.chroma_shift_y);
  set_quality(encoder, image.header.native.quantizers, options.quality);
  set_density(encoder, image.header.resolution.value_or(Resolution{}));
  jpeg_start_compress(&encoder, TRUE);
  const auto as_bytes = [](const std::string& text) { return reinterpret_cast<const JOCTET*>(text.data()); };
  for (const Segment& segment : jpeg_segments_of(image.header)) {
    jpeg_write_marker(&encoder, *as_bytes(segment.type), as_bytes(segment.data), segment.data.size());
  }
  if (const std::string& profile = image.header.icc_profile; !profile.empty()) {
    jpeg_write_icc_profile(&encoder, as_bytes(profile), profile.size());
  }
  // libjpeg averages each block of chroma, so repeating a sample stores that sample.
  std::vector<JSAMPLE> pixels(static_cast<std::size_t>(count) * format.width);
  for (int y = 0; y < format.height; ++y) {
    for (int index = 0; index < count; ++index) {
      const std::uint8_t* samples = raster.planes[index].row(index > 0 ? y >> format.chroma_shift_y : y);
      const int shift = index > 0 ? format.chroma_shift_x : 0;
      for (int x = 0; x < format.width; ++x) pixels[x * count + index] = samples[x >> shift];
    }
    JSAMPROW row = pixels.data();
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  return std::move(sink.file);
}

}  // namespace avdenoise::media::image
