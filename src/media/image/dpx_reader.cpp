#include <bit>

#include "src/media/image/dpx.hpp"
#include "src/media/image/dpx_header.hpp"

namespace avdenoise::media::image {
namespace {

using namespace dpx;

struct Element {
  Record fields;
  VideoFormat format;
  std::uint64_t offset = 0;
  std::uint64_t row_samples = 0;
  std::uint64_t stride_bytes = 0;  ///< 0 if the rows follow each other without any padding.
};

VideoFormat format_of(const Record& header, const Record& element) {
  const std::uint32_t descriptor = element.get(kDescriptor);
  const std::uint32_t depth = element.get(kDepth);
  if (depth != 8 && depth != 10 && depth != 12 && depth != 16 && depth != 32) {
    throw Unsupported("DPX samples of " + std::to_string(depth) + " bits cannot be read");
  }
  if (element.get(kEncoding) == 1) throw Unsupported("a DPX with run-length encoding cannot be read");
  if (element.get(kIsSigned) == 1 && depth < 32) throw Unsupported("a DPX with signed samples cannot be read");
  if (depth % 8 != 0 && element.get(kMethod) > DpxPacking::kSpareBitsHigh) {
    throw Unsupported("its DPX samples are packed in an unknown way");
  }
  const ColorModel model = descriptor < kRgb      ? ColorModel::gray
                           : descriptor < kYuv422 ? ColorModel::rgb
                                                  : ColorModel::yuv;
  if (model == ColorModel::yuv && depth == 32) throw Unsupported("a DPX of floating-point YCbCr cannot be read");
  VideoFormat format = plain_format(header.get(kWidth), header.get(kHeight), model, static_cast<int>(depth),
                                    std::ranges::count(planes_in_turn(descriptor), 3) > 0);
  format.chroma_shift_x = is_subsampled(descriptor) ? 1 : 0;
  if (is_subsampled(descriptor) && format.width % 2 != 0) throw Unsupported("a 4:2:2 DPX needs an even width");
  format.full_range = is_full_range(element);
  return format;
}

/// Writers disagree on padding, so the first layout that fits before `end` is taken. But one that is shorter than the
/// standard's would also fit a file that has lost its tail, and would shear the picture.
std::uint64_t find_stride(const Element& element, std::uint64_t end, bool is_whole_file) {
  const DpxPacking packing = packing_of(element.fields);
  const std::uint64_t room = end - std::min(end, element.offset);
  const std::uint64_t rows = element.format.height;
  const std::uint64_t words = (packing.bytes_for(element.row_samples) + 3) / 4 * 4;
  const std::uint64_t padding = element.fields.get(kRowPadding) == kUndefined ? 0 : element.fields.get(kRowPadding);
  if ((words + padding) * (rows - 1) + words <= room) return words + padding;
  if (is_whole_file && words * rows <= room) return words;
  if (is_whole_file && packing.bytes_for(element.row_samples * rows) <= room) return 0;
  throw std::runtime_error("it is shorter than its header says");
}

std::vector<Element> elements_of(const Record& header, std::uint64_t file_size) {
  if (header.bytes.size() < kGenericBytes) throw std::runtime_error("its header is cut short");
  const std::uint32_t stated_count = header.get(kElementCount);
  std::vector<Element> elements(stated_count >= 1 && stated_count <= kMostElements ? stated_count : 1);
  for (std::size_t index = 0; index < elements.size(); ++index) {
    Element& element = elements[index];
    element.fields = {header.text(element_place(index)), header.order};
    element.format = format_of(header, element.fields);
    element.row_samples = element.format.width * samples_a_pixel(element.fields.get(kDescriptor));
    element.offset = index == 0 ? header.get(kImageOffset) : element.fields.get(kOffset);
    if (element.offset < kGenericBytes) throw std::runtime_error("its samples are said to lie within its header");
  }
  const bool is_whole_file = header.get(kFileSize) <= file_size || header.get(kFileSize) == kUndefined;
  for (Element& element : elements) {
    std::uint64_t end = file_size;
    for (const Element& other : elements) end = other.offset > element.offset ? std::min(end, other.offset) : end;
    element.stride_bytes = find_stride(element, end, is_whole_file);
  }
  return elements;
}

/// Whether red, green and blue have an element each.
bool is_planar_rgb(const std::vector<Element>& elements) {
  const auto holds = [&](std::uint32_t index) {
    return elements[index].fields.get(kDescriptor) == kRed + index && elements[index].format == elements[0].format;
  };
  return elements.size() >= 3 && holds(0) && holds(1) && holds(2);
}

/// Two makes of scanner start a row of 10-bit gray in mid-word, in a file that may still be long enough for padded
/// rows. Other programs copy their names into files that are padded, which shows in the empty places at the rows' ends.
bool hides_unpadded_rows(const Record& header, const Element& element, std::string_view file) {
  const DpxPacking packing = packing_of(element.fields);
  if (packing.bit_depth != 10 || packing.method == DpxPacking::kPacked || element.row_samples % 3 == 0 ||
      element.stride_bytes != packing.bytes_for(element.row_samples) ||
      !(header.text(kInputDevice).starts_with("Scanity") || header.text(kCreator).starts_with("Lasergraphics Inc."))) {
    return false;
  }
  std::array<std::uint32_t, 1> spare{};
  for (int y = 0; y < element.format.height && spare[0] == 0; ++y) {
    packing.unpack(file.data() + element.offset + y * element.stride_bytes, element.row_samples, spare);
  }
  return spare[0] != 0;
}

Raster read_samples(const Element& element, std::string_view file) {
  Raster raster(element.format);
  const DpxPacking packing = packing_of(element.fields);
  std::vector<std::uint32_t> line(element.row_samples);
  for (int y = 0; y < element.format.height; ++y) {
    packing.unpack(file.data() + element.offset + y * element.stride_bytes,
                   element.stride_bytes == 0 ? y * element.row_samples : 0, line);
    for_each_sample(raster.planes, element.fields.get(kDescriptor), y, line,
                    []<class Sample>(Sample& sample, std::uint32_t stored) { sample = static_cast<Sample>(stored); });
  }
  return raster;
}

ColorCode color_code(std::uint32_t dpx_code) {
  for (const auto& [its_code, code] : kColorCodes) {
    if (std::cmp_equal(its_code, dpx_code)) return code;
  }
  return kUnspecified;
}

/// The header without what follows it in `head`.
Record trimmed(Record header) {
  header.bytes.resize(std::min<std::size_t>(header.bytes.size(), header.get(kImageOffset)));
  return header;
}

int orientation_of(const Record& header) {
  constexpr std::array kExifCodes{1, 2, 4, 3, 5, 6, 8, 7};
  return header.get(kOrientation) < kExifCodes.size() ? kExifCodes[header.get(kOrientation)] : 1;
}

double rate_of(const Record& header) {
  for (const Place place : {kVideoRate, kFilmRate}) {
    if (const auto rate = std::bit_cast<float>(header.get(place)); rate >= 0.001 && rate <= 1000) return rate;
  }
  return 0;
}

Header describe_header(const Record& header, const Element& first) {
  Header described{.kind = Kind::dpx, .orientation = orientation_of(header), .frame_rate = rate_of(header)};
  described.resolution = checked({1.0 * header.get(kPixelHeight), 1.0 * header.get(kPixelWidth)});
  const ColorCode transfer = color_code(first.fields.get(kTransfer));
  described.transfer = transfer == kBt601Pal ? kBt601Ntsc : transfer;  // BT.601 has one curve.
  // Many programs write "linear" for whatever is not logarithmic, so it is believed of floats only.
  if (first.fields.get(kTransfer) == kLinearTransfer && first.format.bit_depth == kFloatDepth)
    described.transfer = kLinear;
  described.primaries = color_code(first.fields.get(kColorimetry));
  described.matrix = described.primaries != kUnspecified ? described.primaries : transfer;
  if (header.get(kTimecode) != 0) described.timecode = timecode_text(header.get(kTimecode));
  described.native.dpx_header = header.bytes;
  return described;
}

}  // namespace

Contents describe_dpx(std::string_view head, std::uint64_t file_size) {
  const Record header = trimmed(header_of(head));
  const std::vector<Element> elements = elements_of(header, file_size);
  VideoFormat format = elements[0].format;
  if (is_planar_rgb(elements)) format.color_model = ColorModel::rgb;
  return {{Page({{format}}, describe_header(header, elements[0]))}};
}

Image read_dpx(std::string_view file) {
  const Record header = header_of(file.substr(0, header_of(file.substr(0, kGenericBytes)).get(kImageOffset)));
  std::vector<Element> elements = elements_of(header, file.size());
  Image image{.header = describe_header(header, elements[0])};
  Native& native = image.header.native;
  for (std::size_t index = 0; index < elements.size(); ++index) {
    Element& element = elements[index];
    if (hides_unpadded_rows(header, element, file)) {
      element.stride_bytes = 0;
      native.is_dpx_filled_up = true;
    }
    native.is_dpx_unpadded = native.is_dpx_unpadded || element.stride_bytes == 0;
    Raster raster = read_samples(element, file);
    if (index == 0) {
      image.raster = std::move(raster);
    } else if (index < 3 && is_planar_rgb(elements)) {
      image.raster.format.color_model = ColorModel::rgb;
      image.raster.planes.push_back(std::move(raster.planes[0]));
    } else if (element.format.chroma_shift_x > 0) {
      throw Unsupported("a further DPX image element of 4:2:2 cannot be kept");
    } else {
      native.extras.push_back({std::move(raster.planes), element.fields.bytes});
      image.header.other_channels.push_back("element " + std::to_string(index + 1));
    }
  }
  return image;
}

}  // namespace avdenoise::media::image
