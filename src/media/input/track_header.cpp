#include "src/media/input/track_header.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "src/media/files/file_io.hpp"

namespace avdenoise::media {
namespace {

/// The bytes that an MP4 box or a Matroska element holds.
struct Node {
  std::uint64_t type = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
};

constexpr std::uint64_t box(const char* name) { return MKBETAG(name[0], name[1], name[2], name[3]); }

// Element IDs of RFC 9559.
constexpr std::uint64_t kSegment = 0x18538067;
constexpr std::uint64_t kTracks = 0x1654AE6B;
constexpr std::uint64_t kTrackEntry = 0xAE;
constexpr std::uint64_t kCodecId = 0x86;
constexpr std::uint64_t kVideo = 0xE0;
constexpr std::uint64_t kCropBottom = 0x54AA;
constexpr std::uint64_t kCropTop = 0x54BB;
constexpr std::uint64_t kCropLeft = 0x54CC;
constexpr std::uint64_t kCropRight = 0x54DD;

/// Walks the tree of either kind of file. What is missing or damaged is an empty node, which has no children.
class Tree {
 public:
  Tree(const std::string& path, bool is_matroska) : io_(path, nullptr), is_matroska_(is_matroska) {}

  [[nodiscard]] Node root() const { return {.end = avio_size(io_.context())}; }

  /// The child of this type that has `skipped` others of the type before it.
  [[nodiscard]] Node child(Node parent, std::uint64_t type, int skipped = 0) const {
    // A header lies among few siblings. The limit spares a long walk through a damaged file.
    constexpr int kMostSiblings = 4096;
    for (int count = 0; count < kMostSiblings && parent.start < parent.end; ++count) {
      Node node = is_matroska_ ? element_at(parent.start) : box_at(parent.start);
      node.end = std::min(node.end, parent.end);
      if (node.end < node.start) break;
      if (node.type == type && skipped-- == 0) return node;
      parent.start = node.end;
    }
    return {};
  }

  /// Big-endian.
  [[nodiscard]] std::uint64_t number_at(std::int64_t position, std::int64_t bytes) const {
    if (avio_seek(io_.context(), position, SEEK_SET) < 0) return 0;
    std::uint64_t value = 0;
    for (int i = 0; i < std::min<std::int64_t>(bytes, 8); ++i) value = value << 8 | avio_r8(io_.context());
    return value;
  }

 private:
  static Node make_node(std::uint64_t type, std::int64_t start, std::uint64_t size) {
    constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 56;
    return {type, start, start + static_cast<std::int64_t>(std::min(size, kLargestSize))};
  }

  [[nodiscard]] Node box_at(std::int64_t position) const {
    const std::uint64_t size = number_at(position, 4);
    const std::uint64_t type = number_at(position + 4, 4);
    // A size of 1 announces a long one. A size of 0 wraps round, and so reaches to the end, as it should.
    return size == 1 ? make_node(type, position + 16, number_at(position + 8, 8) - 16)
                     : make_node(type, position + 8, size - 8);
  }

  [[nodiscard]] Node element_at(std::int64_t position) const {
    const auto length_at = [&](std::int64_t at) {
      return std::countl_zero(static_cast<std::uint8_t>(number_at(at, 1) | 1)) + 1;
    };
    const int id_bytes = length_at(position);
    const int size_bytes = length_at(position + id_bytes);
    const std::uint64_t mask = (std::uint64_t{1} << 7 * size_bytes) - 1;
    const std::uint64_t size = number_at(position + id_bytes, size_bytes) & mask;
    const bool is_unknown = size == mask;
    return make_node(number_at(position, id_bytes), position + id_bytes + size_bytes, is_unknown ? UINT64_MAX : size);
  }

  InputIo io_;
  bool is_matroska_;
};

std::optional<TrackHeader::Size> if_cropped(double width, double height, const AVCodecParameters& frame) {
  const bool is_inside = width >= 1 && height >= 1 && width <= frame.width && height <= frame.height;
  if (!is_inside || (width > frame.width - 1 && height > frame.height - 1)) return std::nullopt;
  return TrackHeader::Size{static_cast<int>(std::lround(width)), static_cast<int>(std::lround(height))};
}

TrackHeader read_matroska(const Tree& tree, const AVStream& stream) {
  const Node track = tree.child(tree.child(tree.child(tree.root(), kSegment), kTracks), kTrackEntry, stream.index);
  const auto crop = [&](std::uint64_t side) {
    const Node node = tree.child(tree.child(track, kVideo), side);
    return static_cast<double>(tree.number_at(node.start, node.end - node.start));
  };
  const AVCodecParameters& frame = *stream.codecpar;
  TrackHeader header{.cropped_size = if_cropped(frame.width - crop(kCropLeft) - crop(kCropRight),
                                                frame.height - crop(kCropTop) - crop(kCropBottom), frame)};
  constexpr int kLongestName = 64;
  const Node name = tree.child(track, kCodecId);
  for (std::int64_t at = name.start; at < std::min(name.end, name.start + kLongestName); ++at) {
    const auto letter = static_cast<char>(tree.number_at(at, 1));
    if (letter >= ' ') header.codec_name += letter;
  }
  return header;
}

/// The clean aperture is among the boxes that follow the fixed fields of the first sample description.
TrackHeader read_mov(const Tree& tree, const AVStream& stream) {
  constexpr int kTableHeadBytes = 8;
  constexpr int kDescriptionBytes = 78;
  Node node = tree.child(tree.child(tree.root(), box("moov")), box("trak"), stream.index);
  for (const char* name : {"mdia", "minf", "stbl", "stsd"}) node = tree.child(node, box(name));
  node.start += kTableHeadBytes;
  node = tree.child(node, tree.number_at(node.start + 4, 4));
  node.start += kDescriptionBytes;
  node = tree.child(node, box("clap"));
  if (node.end - node.start < 16) return {};
  const auto fraction_at = [&](std::int64_t at) {
    return static_cast<double>(tree.number_at(at, 4)) /
           static_cast<double>(std::max<std::uint64_t>(tree.number_at(at + 4, 4), 1));
  };
  return {.cropped_size = if_cropped(fraction_at(node.start), fraction_at(node.start + 8), *stream.codecpar)};
}

}  // namespace

TrackHeader read_track_header(const std::string& path, const Demuxer& demuxer) {
  if (!demuxer.seekable()) return {};
  if (demuxer.is("matroska")) return read_matroska(Tree(path, true), demuxer.video());
  return demuxer.is("mov") ? read_mov(Tree(path, false), demuxer.video()) : TrackHeader{};
}

}  // namespace avdenoise::media
