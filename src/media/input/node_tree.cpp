#include "src/media/input/node_tree.hpp"

#include <algorithm>
#include <bit>

namespace avdenoise::media {
namespace {

/// A header lies among few siblings. The limit spares a long walk through a damaged file.
constexpr int kMostSiblings = 4096;

Node make_node(std::uint64_t type, std::int64_t head, std::int64_t start, std::uint64_t size) {
  constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 56;
  return {type, head, start, start + static_cast<std::int64_t>(std::min(size, kLargestSize))};
}

}  // namespace

Node NodeTree::root() const {
  file_.clear();
  return {.end = std::max<std::int64_t>(file_.seekg(0, std::ios::end).tellg(), 0)};
}

bool NodeTree::take(Node& rest, Node& child) const {
  if (rest.size() <= 0) return false;
  child = syntax_ == Syntax::matroska ? element_at(rest.start) : box_at(rest.start);
  rest.start = child.end = std::min(child.end, rest.end);
  return child.size() >= 0;
}

Node NodeTree::child(Node parent, std::uint64_t type, int skipped) const {
  Node node;
  for (int count = 0; count < kMostSiblings && take(parent, node); ++count) {
    if (node.type == type && skipped-- == 0) return node;
  }
  return {};
}

std::vector<Node> NodeTree::children(Node parent) const {
  std::vector<Node> nodes;
  for (Node node; nodes.size() < kMostSiblings && take(parent, node);) nodes.push_back(node);
  return nodes;
}

std::string NodeTree::bytes(std::int64_t start, std::int64_t end) const {
  std::string bytes(std::max<std::int64_t>(end - start, 0), '\0');
  file_.clear();
  bytes.resize(file_.seekg(start).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::uint64_t NodeTree::number_at(std::int64_t position, std::int64_t size) const {
  return box(bytes(position, position + std::min<std::int64_t>(size, 8)));
}

std::uint32_t NodeTree::track_id(Node track) const {
  const Node header = child(track, box("tkhd"));
  // The ID follows the version, the flags and two dates, which version 1 makes twice as long.
  return header.size() < 24 ? 0 : number_at(header.start + (number_at(header.start, 1) == 1 ? 20 : 12), 4);
}

Node NodeTree::track(std::uint32_t id) const {
  for (const Node& node : children(child(root(), box("moov")))) {
    if (node.type == box("trak") && track_id(node) == id) return node;
  }
  return {};
}

Node NodeTree::sample_table(Node track) const {
  for (const char* name : {"mdia", "minf", "stbl"}) track = child(track, box(name));
  return track;
}

Node NodeTree::box_at(std::int64_t position) const {
  const std::uint64_t size = number_at(position, 4);
  const std::uint64_t type = number_at(position + 4, 4);
  // A size of 1 announces a long one. A size of 0 wraps round, and so reaches to the end, as it should.
  return size == 1 ? make_node(type, position, position + 16, number_at(position + 8, 8) - 16)
                   : make_node(type, position, position + 8, size - 8);
}

Node NodeTree::element_at(std::int64_t position) const {
  const auto length_at = [&](std::int64_t at) {
    return std::countl_zero(static_cast<std::uint8_t>(number_at(at, 1) | 1)) + 1;
  };
  const int id_bytes = length_at(position);
  const int size_bytes = length_at(position + id_bytes);
  const std::uint64_t mask = (std::uint64_t{1} << 7 * size_bytes) - 1;
  const std::uint64_t size = number_at(position + id_bytes, size_bytes) & mask;
  const bool is_unknown = size == mask;
  return make_node(number_at(position, id_bytes), position, position + id_bytes + size_bytes,
                   is_unknown ? UINT64_MAX : size);
}

}  // namespace avdenoise::media
