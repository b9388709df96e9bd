#include <half.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <istream>
#include <limits>

#include "src/media/image/conversion.hpp"
#include "src/media/image/tiff.hpp"
#include "src/media/image/tiff_file.hpp"

namespace avdenoise::media::image {
namespace {

constexpr std::size_t kStripBytes = 1 << 18;

/// Passes a field's values as `Number`s, in the way that libtiff expects for it.
template <class Number>
void set_numbers(TIFF* tiff, const TIFFField* known, const Field& field) {
  std::vector<Number> numbers(field.count());
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    constexpr double kLargest = std::min<double>(std::numeric_limits<Number>::max(), 0x1p62);
    const double least = std::is_signed_v<Number> ? -kLargest : 0;
    numbers[at] = static_cast<Number>(std::min(std::max(least, field.number(at)), kLargest));
  }
  const std::uint32_t tag = TIFFFieldTag(known);
  const int expected = TIFFFieldWriteCount(known);
  if (TIFFFieldPassCount(known) != 0) {
    TIFFSetField(tiff, tag, static_cast<std::uint32_t>(numbers.size()), numbers.data());
  } else if (expected == 1) {
    TIFFSetField(tiff, tag, numbers[0]);
  } else if (expected == std::ssize(numbers)) {
    TIFFSetField(tiff, tag, numbers.data());
  }
}

void set_field(TIFF* tiff, int tag, const Field& field) {
  if (tag == TIFFTAG_PAGENUMBER) {  // Alone of those that are kept, it takes its two values as two arguments.
    if (field.type == TIFF_SHORT)
      TIFFSetField(tiff, tag, static_cast<int>(field.number(0)), static_cast<int>(field.number(1)));
    return;
  }
  if (TIFFFindField(tiff, tag, TIFF_ANY) == nullptr) {
    static std::string name = "private";
    const TIFFFieldInfo info{static_cast<ttag_t>(tag),
                             TIFF_VARIABLE2,
                             TIFF_VARIABLE2,
                             static_cast<TIFFDataType>(field.type),
                             FIELD_CUSTOM,
                             1,
                             1,
                             name.data()};
    TIFFMergeFieldInfo(tiff, &info, 1);
  }
  const TIFFField* known = TIFFFindField(tiff, tag, TIFF_ANY);
  if (known == nullptr) return;
  switch (TIFFFieldDataType(known)) {
    case TIFF_ASCII:
      if (TIFFFieldPassCount(known) == 0) {
        TIFFSetField(tiff, tag, field.bytes.c_str());
        return;
      }
      [[fallthrough]];
    case TIFF_BYTE:
    case TIFF_UNDEFINED:
      return set_numbers<std::uint8_t>(tiff, known, field);
    case TIFF_SBYTE:
      return set_numbers<std::int8_t>(tiff, known, field);
    case TIFF_SHORT:
      return set_numbers<std::uint16_t>(tiff, known, field);
    case TIFF_SSHORT:
      return set_numbers<std::int16_t>(tiff, known, field);
    case TIFF_LONG:
      return set_numbers<std::uint32_t>(tiff, known, field);
    case TIFF_SLONG:
      return set_numbers<std::int32_t>(tiff, known, field);
    case TIFF_RATIONAL:
    case TIFF_SRATIONAL:
    case TIFF_FLOAT:
    case TIFF_DOUBLE:
      return TIFFFieldSetGetSize(known) == sizeof(double) ? set_numbers<double>(tiff, known, field)
                                                          : set_numbers<float>(tiff, known, field);
    default:  // Offsets, and BigTIFF's long numbers, which another TIFF cannot hold.
      return;
  }
}

/// Writes the Exif and GPS directories, and starts the page's own with the fields that describe it.
void describe_page(const TiffFile& file, const Header& header) {
  TIFF* tiff = file.get();
  const auto write_apart = [&](const Directory& directory, int (*create)(TIFF*)) {
    std::uint64_t offset = 0;
    if (directory.empty()) return offset;
    TIFFFreeDirectory(tiff);
    create(tiff);
    for (const auto& [tag, field] : directory) set_field(tiff, tag, field);
    file.require(TIFFWriteCustomDirectory(tiff, &offset) != 0);
    TIFFFreeDirectory(tiff);
    TIFFCreateDirectory(tiff);
    return offset;
  };
  const std::uint64_t exif = write_apart(header.fields.exif, TIFFCreateEXIFDirectory);
  const std::uint64_t gps = write_apart(header.fields.gps, TIFFCreateGPSDirectory);
  if (exif != 0) TIFFSetField(tiff, TIFFTAG_EXIFIFD, exif);
  if (gps != 0) TIFFSetField(tiff, TIFFTAG_GPSIFD, gps);
  for (const auto& [tag, field] : header.fields.main) set_field(tiff, tag, field);
  for (const auto& [tag, bytes] :
       {std::pair{TIFFTAG_ICCPROFILE, &header.icc_profile}, {TIFFTAG_XMLPACKET, &header.xmp}}) {
    if (!bytes->empty()) TIFFSetField(tiff, tag, static_cast<std::uint32_t>(bytes->size()), bytes->data());
  }
  if (header.orientation != 1) TIFFSetField(tiff, TIFFTAG_ORIENTATION, header.orientation);
  const Resolution resolution = header.resolution.value_or(Resolution{});
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, resolution.across);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, resolution.down);
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, static_cast<int>(resolution.unit));
}

/// ImageJ takes the uncompressed pages of a stack that it has described to lie end to end, which libtiff's do not.
int usual_compression(const Header& header) {
  const auto description = header.fields.main.find(TIFFTAG_IMAGEDESCRIPTION);
  const bool is_of_imagej = description != header.fields.main.end() &&
                            description->second.bytes.starts_with("ImageJ=") &&
                            description->second.bytes.find("\nimages=") != std::string::npos;
  return is_of_imagej ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE;
}

void write_samples(const TiffFile& file, const std::vector<const Plane*>& planes, bool is_half) {
  const Plane& first = *planes[0];
  const std::size_t row_bytes = first.row_bytes() * planes.size();
  const int rows = static_cast<int>(std::clamp<std::size_t>(kStripBytes / row_bytes, 1, first.height()));
  TIFFSetField(file.get(), TIFFTAG_ROWSPERSTRIP, rows);
  std::vector<std::uint8_t> strip(row_bytes * rows);
  std::vector<imath_half_bits_t> halves(is_half ? strip.size() / sizeof(float) : 0);
  for (int top = 0; top < first.height(); top += rows) {
    const int count = std::min(rows, first.height() - top);
    for (int y = 0; y < count; ++y) {
      for (int plane = 0; plane < std::ssize(planes); ++plane) {
        planes[plane]->give_row(top + y, strip.data() + y * row_bytes, plane, static_cast<int>(planes.size()));
      }
    }
    for (std::size_t at = 0; at < halves.size(); ++at) {
      float number = 0;
      std::memcpy(&number, strip.data() + at * sizeof number, sizeof number);
      halves[at] = imath_float_to_half(number);
    }
    file.require(TIFFWriteEncodedStrip(file.get(), top / rows,
                                       is_half ? static_cast<void*>(halves.data()) : strip.data(),
                                       static_cast<tmsize_t>(count * row_bytes / (is_half ? 2 : 1))) >= 0);
  }
}

}  // namespace

TiffWriter::TiffWriter(std::iostream& file, bool is_big)
    : file_(std::make_unique<TiffFile>(file, &file, is_big ? "w8" : "w")) {}

TiffWriter::~TiffWriter() = default;

void TiffWriter::add_page(const Image& image, const WriteOptions& options) {
  TIFF* tiff = file_->get();
  const VideoFormat& format = image.raster.format;
  const Header& header = image.header;
  const bool is_float = format.bit_depth == kFloatDepth;
  const bool is_gray = format.color_model == ColorModel::gray;
  const bool is_half = is_float && header.is_half;
  const bool is_signed = !is_float && header.native.is_signed;
  const bool is_inverted = !is_float && is_gray && header.native.is_inverted;

  std::vector<const Plane*> planes;
  std::vector<std::uint16_t> extra_sorts;
  for (const Plane& plane : image.raster.planes) planes.push_back(&plane);
  if (format.has_alpha)
    extra_sorts.push_back(header.is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA);
  for (const Extra& extra : header.native.extras) {
    planes.push_back(&extra.planes[0]);
    extra_sorts.push_back(EXTRASAMPLE_UNSPECIFIED);
  }
  std::deque<Plane> recoded;
  for (const Plane*& plane : planes) {
    if (!is_signed && !is_inverted && plane->bit_depth() == format.bit_depth) continue;
    flip_bits(recoded.emplace_back(at_depth(*plane, format.bit_depth)), is_signed,
              is_inverted && &plane == planes.data());
    plane = &recoded.back();
  }

  describe_page(*file_, header);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, format.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, format.height);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, is_half ? 16 : format.bit_depth);
  if (is_float || is_signed)
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, is_float ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_INT);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(planes.size()));
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               is_inverted ? PHOTOMETRIC_MINISWHITE
               : is_gray   ? PHOTOMETRIC_MINISBLACK
                           : PHOTOMETRIC_RGB);
  if (!extra_sorts.empty()) {
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extra_sorts.size()), extra_sorts.data());
  }
  if (!compression_) compression_ = options.compression.value_or(usual_compression(header));
  file_->require(TIFFSetField(tiff, TIFFTAG_COMPRESSION, *compression_) != 0);
  write_samples(*file_, planes, is_half);
  file_->require(TIFFWriteDirectory(tiff) != 0);
}

bool needs_big_tiff(const Image& image, std::int64_t pages) {
  constexpr double kMostSampleBytes = 0.6 * 0x1p32;  // LZW can make noise half as large again.
  const Plane& plane = image.raster.planes[0];
  const std::size_t planes = image.raster.planes.size() + image.header.native.extras.size();
  return static_cast<double>(planes * plane.row_bytes() * plane.height()) * static_cast<double>(pages) >
         kMostSampleBytes;
}

}  // namespace avdenoise::media::image
