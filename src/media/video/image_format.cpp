#include "src/media/video/image_format.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <thread>

#include "src/media/video/png_chunks.hpp"

namespace avdenoise::media {
namespace {

/// Each image that is under way takes its own size twice or more, so this bounds the memory.
constexpr unsigned kMostImagesAtOnce = 8;

/// A DPX may have this much user data before its samples. An EXR lists its channels long before.
constexpr std::size_t kLongestDpxHeader = (1 << 20) + 2048;
constexpr std::size_t kExrHeadBytes = 1 << 14;

/// Places in a DPX header, from SMPTE 268M.
namespace dpx {

struct Field {
  std::size_t at;
  std::size_t size;
};

constexpr std::size_t kGenericHeaderBytes = 1664;
constexpr Field kImageOffset{4, 4};
constexpr Field kFileSize{16, 4};
constexpr Field kCreator{160, 100};
constexpr Field kElements{770, 2};
constexpr Field kWidth{772, 4};
constexpr Field kHeight{776, 4};
constexpr Field kDescriptor{800, 1};
constexpr Field kDepth{803, 1};
constexpr Field kPacking{804, 2};
constexpr Field kEncoding{806, 2};
constexpr Field kElementOffset{808, 4};
constexpr Field kRowPadding{812, 4};
constexpr Field kImagePadding{816, 4};
constexpr Field kInputDevice{1556, 32};

/// Samples lie at the high end of their word, and any spare bits at the low end.
constexpr std::size_t kFilledPacking = 1;

std::string_view bytes_of(std::string_view header, Field field) { return header.substr(field.at, field.size); }

bool is_header(std::string_view bytes) {
  return bytes.size() >= kGenericHeaderBytes && (bytes.starts_with("SDPX") || bytes.starts_with("XPDS"));
}

std::size_t place_of_byte(std::string_view header, Field field, std::size_t significance) {
  return field.at + (is_big_endian_dpx(header) ? field.size - 1 - significance : significance);
}

std::size_t read(std::string_view header, Field field) {
  std::size_t number = 0;
  for (std::size_t byte = 0; byte < field.size; ++byte) {
    number |= std::size_t{static_cast<std::uint8_t>(header[place_of_byte(header, field, byte)])} << (8 * byte);
  }
  return number;
}

void write(std::string& header, Field field, std::size_t number) {
  for (std::size_t byte = 0; byte < field.size; ++byte) {
    header[place_of_byte(header, field, byte)] = static_cast<char>(number >> (8 * byte));
  }
}

/// Two makes of scanner start a row of 10-bit gray in the middle of a word, and readers go by their names.
bool runs_rows_together(std::string_view header) {
  return is_header(header) && (bytes_of(header, kInputDevice).starts_with("Scanity") ||
                               bytes_of(header, kCreator).starts_with("Lasergraphics Inc."));
}

}  // namespace dpx

}  // namespace

AVCodecID codec_of(ImageKind kind) {
  constexpr std::array kCodecs{AV_CODEC_ID_DPX, AV_CODEC_ID_TIFF, AV_CODEC_ID_EXR, AV_CODEC_ID_PNG};
  return kCodecs[static_cast<std::size_t>(kind)];
}

std::size_t images_at_once() { return std::clamp(std::thread::hardware_concurrency(), 2U, kMostImagesAtOnce); }

void attach_header(AVFrame& frame, ImageKind kind, std::string_view file) {
  std::string header;
  if (kind == ImageKind::png) header = png_header_of(file);
  if (kind == ImageKind::exr) header = file.substr(0, kExrHeadBytes);
  if (kind == ImageKind::dpx && dpx::is_header(file) && dpx::read(file, dpx::kImageOffset) <= kLongestDpxHeader) {
    header = file.substr(0, dpx::read(file, dpx::kImageOffset));
  }
  if (header.empty()) return;
  av_buffer_unref(&frame.opaque_ref);
  frame.opaque_ref = allocated(av_buffer_alloc(header.size()));
  std::copy(header.begin(), header.end(), frame.opaque_ref->data);
}

std::string_view header_of(const AVFrame& frame) {
  if (frame.opaque_ref == nullptr) return {};
  return {reinterpret_cast<const char*>(frame.opaque_ref->data), frame.opaque_ref->size};
}

bool is_big_endian_dpx(std::string_view header) { return header.starts_with("SDPX"); }

bool is_half_exr(std::string_view header) {
  using namespace std::string_view_literals;
  constexpr std::string_view kList = "channels\0chlist\0"sv;
  constexpr std::size_t kLengthBytes = 4;
  constexpr std::size_t kChannelBytes = 16;  // After the name. The first is the type.
  constexpr char kHalf = 1;
  std::size_t at = header.find(kList);
  if (at == std::string_view::npos) return false;
  for (at += kList.size() + kLengthBytes; at < header.size() && header[at] != '\0'; at += 1 + kChannelBytes) {
    at = header.find('\0', at);
    if (at >= header.size() - 1 || header[at + 1] != kHalf) return false;
  }
  return at < header.size();
}

bool is_cut_within_padding(std::string_view file) {
  if (!dpx::is_header(file) || dpx::read(file, dpx::kWidth) % 4 == 0) return false;
  const std::size_t stated = dpx::read(file, dpx::kFileSize);
  return file.size() < stated && stated - file.size() <= 3 * dpx::read(file, dpx::kHeight);
}

void pack_gray_dpx(std::string& file, int depth, std::string_view header) {
  const std::size_t width = dpx::read(file, dpx::kWidth);
  const std::size_t height = dpx::read(file, dpx::kHeight);
  const std::size_t start = dpx::read(file, dpx::kImageOffset);
  const std::size_t stride = (file.size() - start) / height;
  const std::size_t word_bytes = depth == 10 ? 4 : 2;
  const std::size_t samples_a_word = 8 * word_bytes / depth;
  const std::size_t spare_bits = 8 * word_bytes % depth;
  // A row is padded to 32 bits.
  const std::size_t padded_width = depth == 10 ? (width + 2) / 3 * 3 : (width + 1) / 2 * 2;
  const bool is_unpadded = depth == 10 && dpx::runs_rows_together(header) && dpx::read(header, dpx::kDepth) == 10;

  std::string packed = file.substr(0, start);
  packed.resize(start + padded_width * height / samples_a_word * word_bytes);  // FFmpeg asks for this much either way.
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t place = y * (is_unpadded ? width : padded_width) + x;
      const dpx::Field word{start + place / samples_a_word * word_bytes, word_bytes};
      const std::size_t sample = dpx::read(file, {start + y * stride + 2 * x, 2});
      dpx::write(packed, word, dpx::read(packed, word) | sample << (spare_bits + place % samples_a_word * depth));
    }
  }
  dpx::write(packed, dpx::kDepth, depth);
  dpx::write(packed, dpx::kPacking, dpx::kFilledPacking);
  dpx::write(packed, dpx::kFileSize, packed.size());
  file = std::move(packed);
}

bool adopt_dpx_header(std::string& file, std::string_view header) {
  if (!dpx::is_header(file) || !dpx::is_header(header)) return false;
  const std::size_t depth = dpx::read(file, dpx::kDepth);
  if (depth != dpx::read(header, dpx::kDepth)) return false;
  if (depth > 8 && is_big_endian_dpx(file) != is_big_endian_dpx(header)) return false;
  std::string adopted(header);
  for (const dpx::Field field : {dpx::kElements, dpx::kWidth, dpx::kHeight, dpx::kDescriptor, dpx::kPacking,
                                 dpx::kEncoding, dpx::kRowPadding, dpx::kImagePadding}) {
    dpx::write(adopted, field, dpx::read(file, field));
  }
  const std::size_t old_size = dpx::read(file, dpx::kImageOffset);
  dpx::write(adopted, dpx::kElementOffset, adopted.size());
  dpx::write(adopted, dpx::kFileSize, file.size() - old_size + adopted.size());
  file.replace(0, old_size, adopted);
  return true;
}

}  // namespace avdenoise::media
