#include "src/media/output/track_description.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "src/media/input/node_tree.hpp"

namespace avdenoise::media {
namespace {

constexpr std::int64_t kBoxHeadBytes = 8;
/// No description comes near this size, so a box that does is damaged.
constexpr std::int64_t kLargestBoxBytes = 1 << 24;

// Fields of the "tkhd" box (ISO/IEC 14496-12, 8.3.2). Its versions differ only in between the two.
constexpr int kFlagsBytes = 3;
constexpr int kPlaybackBytes = 6;
constexpr int kPlaybackFromEnd = 52;

std::string word(std::uint64_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string make_box(std::uint64_t type, const std::string& content) {
  return word(kBoxHeadBytes + content.size()) + word(type) + content;
}

bool is_media_header(const Node& node) {
  return node.type != box("hdlr") && node.type != box("dinf") && node.type != box("stbl");
}

bool marks_samples(const Node& node) {
  return node.type == box("stss") || node.type == box("sgpd") || node.type == box("sbgp");
}

std::uint64_t count_samples(const NodeTree& tree, Node table) {
  return tree.number_at(tree.child(table, box("stsz")).start + 8, 4);
}

/// The content of `parent`, with what `replace` gives in the place of each child.
std::string rebuilt(const NodeTree& tree, Node parent, const std::function<std::string(Node)>& replace) {
  std::string content;
  for (const Node& node : tree.children(parent)) content += replace(node);
  return content;
}

std::string reference_box(const TrackDescription& description, const std::vector<std::uint32_t>& carried_ids) {
  std::string kinds;
  for (const auto& [kind, ids] : description.references) {
    std::string kept;
    for (const std::uint32_t id : ids) {
      if (std::find(carried_ids.begin(), carried_ids.end(), id) != carried_ids.end()) kept += word(id);
    }
    if (!kept.empty()) kinds += make_box(kind, kept);
  }
  return kinds.empty() ? "" : make_box(box("tref"), kinds);
}

std::string described_track(const NodeTree& tree, Node track, const TrackDescription& description,
                            const std::string& references) {
  const auto copy = [&](Node node) { return tree.bytes(node.head, node.end); };
  const auto in_table = [&](Node node) {
    return node.type == box("stsd") ? description.sample_description : copy(node);
  };
  const auto in_information = [&](Node node) {
    if (node.type != box("stbl")) return is_media_header(node) ? "" : copy(node);
    const bool is_uncut = count_samples(tree, node) == description.sample_count;
    return make_box(node.type, rebuilt(tree, node, in_table) + (is_uncut ? description.sample_marks : ""));
  };
  const auto in_media = [&](Node node) {
    if (node.type == box("hdlr")) return description.handler;
    if (node.type != box("minf")) return copy(node);
    return make_box(node.type, description.media_header + rebuilt(tree, node, in_information));
  };
  const auto in_track = [&](Node node) {
    if (node.type == box("mdia")) return references + make_box(node.type, rebuilt(tree, node, in_media));
    if (node.type == box("tref")) return references.empty() ? copy(node) : "";
    if (node.type != box("tkhd") || node.size() <= kPlaybackFromEnd) return copy(node);
    std::string header = tree.bytes(node.start, node.end);
    header.replace(1, kFlagsBytes, description.flags);
    header.replace(header.size() - kPlaybackFromEnd, kPlaybackBytes, description.playback);
    return make_box(node.type, header);
  };
  return make_box(track.type, rebuilt(tree, track, in_track));
}

}  // namespace

std::optional<TrackDescription> read_description(std::istream& file, std::uint32_t track_id) {
  const NodeTree tree(file, NodeTree::Syntax::boxes);
  // A box's head is made anew, since its size may say "to the end of the file".
  const auto copy = [&](Node node) {
    return node.type == 0 || node.size() > kLargestBoxBytes ? ""
                                                            : make_box(node.type, tree.bytes(node.start, node.end));
  };
  const Node track = tree.track(track_id);
  const Node header = tree.child(track, box("tkhd"));
  const Node media = tree.child(track, box("mdia"));
  const Node table = tree.sample_table(track);
  TrackDescription description{.handler = copy(tree.child(media, box("hdlr"))),
                               .sample_description = copy(tree.child(table, box("stsd"))),
                               .sample_count = count_samples(tree, table)};
  if (header.size() <= kPlaybackFromEnd || description.handler.empty() || description.sample_description.empty()) {
    return std::nullopt;
  }
  description.flags = tree.bytes(header.start + 1, header.start + 1 + kFlagsBytes);
  description.playback = tree.bytes(header.end - kPlaybackFromEnd, header.end - kPlaybackFromEnd + kPlaybackBytes);
  description.media_header =
      rebuilt(tree, tree.child(media, box("minf")), [&](Node node) { return is_media_header(node) ? copy(node) : ""; });
  description.sample_marks = rebuilt(tree, table, [&](Node node) { return marks_samples(node) ? copy(node) : ""; });
  for (const Node& kind : tree.children(tree.child(track, box("tref")))) {
    for (std::int64_t at = kind.start; at + 4 <= kind.end && kind.size() <= kLargestBoxBytes; at += 4) {
      description.references[kind.type].push_back(tree.number_at(at, 4));
    }
  }
  return description;
}

void restore_descriptions(std::iostream& file, const std::map<std::uint32_t, TrackDescription>& descriptions,
                          const std::vector<std::uint32_t>& carried_ids) {
  const NodeTree tree(file, NodeTree::Syntax::boxes);
  const Node index = tree.child(tree.root(), box("moov"));
  if (index.type == 0 || index.end != tree.root().end) throw std::runtime_error("cannot find the file's index");
  const auto in_index = [&](Node node) {
    const auto found = node.type == box("trak") ? descriptions.find(tree.track_id(node)) : descriptions.end();
    if (found == descriptions.end()) return tree.bytes(node.head, node.end);
    return described_track(tree, node, found->second, reference_box(found->second, carried_ids));
  };
  std::string bytes = make_box(index.type, rebuilt(tree, index, in_index));
  if (const std::int64_t rest = index.end - index.head - std::ssize(bytes); rest > 0) {
    bytes += make_box(box("free"), std::string(std::max<std::int64_t>(rest - kBoxHeadBytes, 0), '\0'));
  }
  file.clear();
  if (!file.seekp(index.head).write(bytes.data(), std::ssize(bytes)).flush()) {
    throw std::runtime_error("cannot write the descriptions of its tracks");
  }
}

}  // namespace avdenoise::media
