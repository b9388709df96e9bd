#pragma once

// The tree of an MP4's or a MOV's boxes, or of a Matroska file's elements.

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

namespace avdenoise::media {

/// The place of a box or an element in its file. What is missing or damaged is an empty node, which has no children.
struct Node {
  std::uint64_t type = 0;
  std::int64_t head = 0;   ///< Where its type and size are stored.
  std::int64_t start = 0;  ///< Of what it holds.
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - start; }
};

/// The type of the box that has these four letters.
constexpr std::uint64_t box(std::string_view name) {
  std::uint64_t type = 0;
  for (const char letter : name) type = type << 8 | static_cast<std::uint8_t>(letter);
  return type;
}

class NodeTree {
 public:
  enum class Syntax { boxes, matroska };

  /// `file` must be able to seek, and must outlive the tree.
  NodeTree(std::istream& file, Syntax syntax) : file_(file), syntax_(syntax) {}

  [[nodiscard]] Node root() const;
  /// The child of this type that has `skipped` others of the type before it.
  [[nodiscard]] Node child(Node parent, std::uint64_t type, int skipped = 0) const;
  [[nodiscard]] std::vector<Node> children(Node parent) const;

  /// Cut short where the file ends.
  [[nodiscard]] std::string bytes(std::int64_t start, std::int64_t end) const;
  /// Big-endian, of 8 bytes at most.
  [[nodiscard]] std::uint64_t number_at(std::int64_t position, std::int64_t size) const;

  /// The ID in the header of a "trak" box.
  [[nodiscard]] std::uint32_t track_id(Node track) const;
  /// The "trak" box that has this ID.
  [[nodiscard]] Node track(std::uint32_t id) const;
  /// The "stbl" box of a "trak" box.
  [[nodiscard]] Node sample_table(Node track) const;

 private:
  /// Takes the first child off `rest`. Returns false if it has none.
  bool take(Node& rest, Node& child) const;
  [[nodiscard]] Node box_at(std::int64_t position) const;
  [[nodiscard]] Node element_at(std::int64_t position) const;

  std::istream& file_;
  Syntax syntax_;
};

}  // namespace avdenoise::media
