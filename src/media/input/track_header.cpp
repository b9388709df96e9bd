#include "src/media/input/track_header.hpp"

#include <algorithm>
#include <cmath>

#include "src/media/input/node_tree.hpp"

namespace avdenoise::media {
namespace {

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

std::optional<TrackHeader::Size> if_cropped(double width, double height, TrackHeader::Size frame) {
  const bool is_inside = width >= 1 && height >= 1 && width <= frame.width && height <= frame.height;
  if (!is_inside || (width > frame.width - 1 && height > frame.height - 1)) return std::nullopt;
  return TrackHeader::Size{static_cast<int>(std::lround(width)), static_cast<int>(std::lround(height))};
}

}  // namespace

TrackHeader read_matroska_header(std::istream& file, int index, TrackHeader::Size frame) {
  const NodeTree tree(file, NodeTree::Syntax::matroska);
  const Node track = tree.child(tree.child(tree.child(tree.root(), kSegment), kTracks), kTrackEntry, index);
  const auto crop = [&](std::uint64_t side) {
    const Node node = tree.child(tree.child(track, kVideo), side);
    return static_cast<double>(tree.number_at(node.start, node.size()));
  };
  TrackHeader header{.cropped_size = if_cropped(frame.width - crop(kCropLeft) - crop(kCropRight),
                                                frame.height - crop(kCropTop) - crop(kCropBottom), frame)};
  constexpr int kLongestName = 64;
  const Node name = tree.child(track, kCodecId);
  header.codec_name = tree.bytes(name.start, std::min(name.end, name.start + kLongestName));
  std::erase_if(header.codec_name, [](char letter) { return letter < ' ' || letter > '~'; });
  return header;
}

/// The clean aperture is among the boxes that follow the fixed fields of the first sample description.
TrackHeader read_mov_header(std::istream& file, std::uint32_t id, TrackHeader::Size frame) {
  constexpr int kTableHeadBytes = 8;
  constexpr int kDescriptionBytes = 78;
  const NodeTree tree(file, NodeTree::Syntax::boxes);
  Node node = tree.child(tree.sample_table(tree.track(id)), box("stsd"));
  node.start += kTableHeadBytes;
  node = tree.child(node, tree.number_at(node.start + 4, 4));
  node.start += kDescriptionBytes;
  node = tree.child(node, box("clap"));
  if (node.size() < 16) return {};
  const auto fraction_at = [&](std::int64_t at) {
    return static_cast<double>(tree.number_at(at, 4)) /
           static_cast<double>(std::max<std::uint64_t>(tree.number_at(at + 4, 4), 1));
  };
  return {.cropped_size = if_cropped(fraction_at(node.start), fraction_at(node.start + 8), frame)};
}

}  // namespace avdenoise::media
