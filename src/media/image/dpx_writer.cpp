#include <bit>
#include <cmath>
#include <tuple>

#include "src/media/image/dpx.hpp"
#include "src/media/image/dpx_header.hpp"

namespace avdenoise::media::image {
namespace {

using namespace dpx;

/// A header for a picture that had none. A number that is not known has all bits set, and a text is empty.
Record new_header(const Header& described, ByteOrder order) {
  constexpr std::array<Place, 6> kTexts{{{8, 8}, {36, 624}, {820, 32}, {1432, 188}, {1664, 48}, {1732, 132}}};
  constexpr Place kGenericSize{24, 4};
  constexpr Place kIndustrySize{28, 4};
  constexpr Place kUserSize{32, 4};
  Record header{std::string(kGenericBytes + kIndustryBytes, '\xff'), order};
  for (const Place text : kTexts) header.bytes.replace(text.at, text.size, text.size, '\0');
  header.bytes.replace(0, 4, order == ByteOrder::big ? "SDPX" : "XPDS").replace(8, 4, "V2.0");
  header.bytes.replace(kCreator.at, 9, "avdenoise");
  header.set(kGenericSize, kGenericBytes);
  header.set(kIndustrySize, kIndustryBytes);
  header.set(kUserSize, 0);
  header.set(kOrientation, 0);
  header.set(kPixelWidth, 1);
  header.set(kPixelHeight, 1);
  header.set(kTimecode, packed_timecode(described.timecode).value_or(kUndefined));
  if (described.frame_rate > 0) {
    for (const Place place : {kFilmRate, kVideoRate}) {
      header.set(place, std::bit_cast<std::uint32_t>(static_cast<float>(described.frame_rate)));
    }
  }
  return header;
}

/// 0 stands for "user-defined".
int dpx_code(int color_code) {
  for (const auto& [its_code, code] : kColorCodes) {
    if (code == color_code) return its_code;
  }
  return 0;
}

Descriptor descriptor_for(const VideoFormat& format) {
  if (format.color_model == ColorModel::gray) return kLuma;
  if (format.color_model == ColorModel::rgb) return format.has_alpha ? kRgba : kRgb;
  if (format.chroma_shift_x > 0) return format.has_alpha ? kYuva422 : kYuv422;
  return format.has_alpha ? kYuva444 : kYuv444;
}

/// A scan's black and white may be any codes, such as 95 and 685. They hold unless the levels have moved. Limited
/// range is always stated, since readers differ on what a header means that does not.
void set_black_and_white(Record& element, const VideoFormat& format, bool levels_have_moved) {
  const std::uint32_t old_depth = element.get(kDepth);
  if (format.full_range && !levels_have_moved && std::cmp_equal(old_depth, format.bit_depth)) return;
  const double top = std::exp2(format.bit_depth) - 1;
  const bool scales = !levels_have_moved && format.full_range && old_depth <= 16;
  for (const auto& [place, limited, full] : {std::tuple{kBlack, 16, 0.0}, std::tuple{kWhite, 235, top}}) {
    double code = format.full_range ? full : std::ldexp(limited, format.bit_depth - 8);
    if (scales) code = element.get(place) * top / (std::exp2(old_depth) - 1);
    element.set(place, format.bit_depth == kFloatDepth || code > top ? kUndefined : std::llround(code));
  }
}

/// The fields of the picture's element: the source's, as far as they hold.
Record picture_element(const Record& header, const Image& image) {
  const VideoFormat& format = image.raster.format;
  const Header& described = image.header;
  Record element{header.text(element_place(0)), header.order};
  const bool is_new = described.native.dpx_header.empty();
  const bool is_yuv = format.color_model == ColorModel::yuv;
  const bool has_new_transfer = is_new || described.changes.transfer;
  set_black_and_white(element, format, has_new_transfer || is_full_range(element) != format.full_range);
  if (has_new_transfer) {
    element.set(kTransfer, described.transfer == kLinear ? kLinearTransfer : dpx_code(described.transfer));
    for (const Place place : {kBlackQuantity, kWhiteQuantity}) element.set(place, kUndefined);
  }
  if (is_new || described.changes.primaries || (is_yuv && dpx_code(described.matrix) != 0)) {
    element.set(kColorimetry, dpx_code(is_yuv ? described.matrix : described.primaries));
  }
  if (std::cmp_not_equal(element.get(kDepth), format.bit_depth)) {
    element.set(kDepth, format.bit_depth);
    element.set(kMethod, format.bit_depth % 8 == 0 ? DpxPacking::kPacked : DpxPacking::kSpareBitsLow);
    element.set(kIsSigned, 0);
  }
  const bool stays_one_channel = !is_new && element.get(kDescriptor) < kRgb && image.raster.planes.size() == 1;
  if (!stays_one_channel) element.set(kDescriptor, descriptor_for(format));
  return element;
}

/// Readers know a scanner's unpadded rows by its name, which the header keeps. So they stay unpadded.
void append_samples(std::string& file, const Record& element, const std::vector<Plane>& planes, const Native& native) {
  const DpxPacking packing = packing_of(element);
  const std::uint64_t rows = planes[0].height();
  std::vector<std::uint32_t> line(planes[0].width() * samples_a_pixel(element.get(kDescriptor)));
  const std::uint64_t stride = (packing.bytes_for(line.size()) + 3) / 4 * 4;
  const bool is_unpadded = native.is_dpx_unpadded && packing.bit_depth == 10;
  const std::size_t offset = file.size();
  file.resize(offset +
              (is_unpadded && !native.is_dpx_filled_up ? packing.bytes_for(line.size() * rows) : stride * rows));
  for (int y = 0; y < planes[0].height(); ++y) {
    for_each_sample(planes, element.get(kDescriptor), y, line,
                    [](auto sample, std::uint32_t& stored) { stored = sample; });
    packing.pack(file.data() + offset + (is_unpadded ? 0 : y * stride), is_unpadded ? y * line.size() : 0, line);
  }
}

}  // namespace

std::string write_dpx(const Image& image, const WriteOptions& options) {
  const Native& native = image.header.native;
  Record header = native.dpx_header.empty()
                      ? new_header(image.header, options.is_big_endian ? ByteOrder::big : ByteOrder::little)
                      : header_of(native.dpx_header);
  std::string file(header.bytes.size(), '\0');
  for (std::size_t index = 0; index <= native.extras.size(); ++index) {
    Record element =
        index == 0 ? picture_element(header, image) : Record{native.extras[index - 1].dpx_element, header.order};
    element.set(kOffset, file.size());
    for (const Place place : {kEncoding, kRowPadding, kImagePadding}) element.set(place, 0);
    header.bytes.replace(element_place(index).at, element.bytes.size(), element.bytes);
    append_samples(file, element, index == 0 ? image.raster.planes : native.extras[index - 1].planes, native);
  }
  if (file.size() >= kUndefined) throw std::runtime_error("a DPX cannot be over 4 GiB");
  header.set(kImageOffset, header.bytes.size());
  header.set(kFileSize, file.size());
  header.set(kElementCount, 1 + native.extras.size());
  header.set(kWidth, image.raster.format.width);
  header.set(kHeight, image.raster.format.height);
  if (image.header.resolution) {
    const Resolution shape = in_whole_numbers(*image.header.resolution);
    header.set(kPixelWidth, std::llround(shape.down));
    header.set(kPixelHeight, std::llround(shape.across));
  }
  file.replace(0, header.bytes.size(), header.bytes);
  return file;
}

}  // namespace avdenoise::media::image
