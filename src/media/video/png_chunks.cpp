#include "src/media/video/png_chunks.hpp"

#include <cctype>
#include <cstdint>
#include <set>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

namespace avdenoise::media {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
/// A chunk is its data's length, its type, its data and a checksum. All but the data take this many bytes.
constexpr std::size_t kWordBytes = 4;

std::string_view type_of(std::string_view chunk) { return chunk.substr(kWordBytes, kWordBytes); }

/// The whole chunks of `file`, or none if it is no PNG.
std::vector<std::string_view> chunks_of(std::string_view file) {
  std::vector<std::string_view> chunks;
  if (!file.starts_with(kSignature)) return chunks;
  for (file.remove_prefix(kSignature.size()); file.size() >= 3 * kWordBytes; file.remove_prefix(chunks.back().size())) {
    std::size_t length = 0;
    for (const char byte : file.substr(0, kWordBytes)) length = length << 8 | static_cast<std::uint8_t>(byte);
    if (length > file.size() - 3 * kWordBytes) break;
    chunks.push_back(file.substr(0, length + 3 * kWordBytes));
  }
  return chunks;
}

/// An ICC profile is left out, since FFmpeg carries it.
bool is_worth_keeping(std::string_view chunk) {
  const std::string_view type = type_of(chunk);
  // Without a unit, which is its last byte, this chunk is only the aspect ratio that FFmpeg carries too.
  if (type == "pHYs") return chunk[chunk.size() - kWordBytes - 1] != 0;
  // The case of these two letters says that a chunk is optional, and that an editor may copy it unread.
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  return (is_lower(type.front()) && is_lower(type.back())) ||
         is_one_of<std::string_view>(type, {"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI", "tIME"});
}

}  // namespace

std::string png_header_of(std::string_view file) {
  std::string header;
  for (const std::string_view chunk : chunks_of(file)) {
    if (is_worth_keeping(chunk)) header.append(header.empty() ? kSignature : "").append(chunk);
  }
  return header;
}

void adopt_png_header(std::string& file, std::string_view header) {
  std::set<std::string_view> types;
  for (const std::string_view chunk : chunks_of(header)) types.insert(type_of(chunk));
  if (types.empty()) return;
  std::string adopted(kSignature);
  for (const std::string_view chunk : chunks_of(file)) {
    if (!types.contains(type_of(chunk))) adopted += chunk;
    if (type_of(chunk) == "IHDR") adopted += header.substr(kSignature.size());
  }
  file = std::move(adopted);
}

}  // namespace avdenoise::media
