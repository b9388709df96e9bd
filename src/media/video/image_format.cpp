#include "src/media/video/image_format.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <thread>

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
constexpr Field kMagic{0, 4};
constexpr Field kImageOffset{4, 4};
constexpr Field kFileSize{16, 4};
constexpr Field kElementsAndSize{770, 10};
constexpr Field kDescriptor{800, 1};
constexpr Field kDepth{803, 1};
constexpr Field kPackingAndEncoding{804, 4};
constexpr Field kElementOffset{808, 4};
constexpr Field kPadding{812, 8};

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

}  // namespace dpx

}  // namespace

AVCodecID codec_of(ImageKind kind) {
  constexpr std::array kCodecs{AV_CODEC_ID_DPX, AV_CODEC_ID_TIFF, AV_CODEC_ID_EXR, AV_CODEC_ID_PNG};
  return kCodecs[static_cast<std::size_t>(kind)];
}

std::size_t images_at_once() { return std::clamp(std::thread::hardware_concurrency(), 2U, kMostImagesAtOnce); }

void attach_header(AVFrame& frame, ImageKind kind, std::string_view file) {
  std::size_t size = kind == ImageKind::exr ? kExrHeadBytes : 0;
  if (kind == ImageKind::dpx && dpx::is_header(file)) size = dpx::read(file, dpx::kImageOffset);
  if (size == 0 || size > kLongestDpxHeader) return;
  const std::string_view header = file.substr(0, size);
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

bool adopt_dpx_header(std::string& file, std::string_view header) {
  if (!dpx::is_header(file) || !dpx::is_header(header)) return false;
  for (const dpx::Field field : {dpx::kMagic, dpx::kDescriptor, dpx::kDepth}) {
    if (dpx::bytes_of(file, field) != dpx::bytes_of(header, field)) return false;
  }
  std::string adopted(header);
  for (const dpx::Field field : {dpx::kElementsAndSize, dpx::kPackingAndEncoding, dpx::kPadding}) {
    dpx::bytes_of(file, field).copy(&adopted[field.at], field.size);
  }
  const std::size_t old_size = dpx::read(file, dpx::kImageOffset);
  dpx::write(adopted, dpx::kElementOffset, adopted.size());
  dpx::write(adopted, dpx::kFileSize, file.size() - old_size + adopted.size());
  file.replace(0, old_size, adopted);
  return true;
}

}  // namespace avdenoise::media
