#include "src/media/image/fields.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "src/media/image/bytes.hpp"

namespace avdenoise::media::image {
namespace {

enum Type {
  kLong = 4,
  kRational = 5,
  kSignedByte = 6,
  kUndefined = 7,
  kSignedShort = 8,
  kSignedLong = 9,
  kSignedRational = 10,
  kFloat = 11,
  kDouble = 12,
  kOffset = 13,
  kSignedLong8 = 17,
  kOffset8 = 18
};

constexpr int kIptc = 33723;
constexpr int kExifDirectory = 34665;
constexpr int kGpsDirectory = 34853;
constexpr int kMakerNote = 37500;
/// Strips, free space, tiles, subdirectories, JPEG's tables, Exif's interoperability, and Photoshop's layers.
constexpr std::array kPassedOver{273, 279, 288, 289, 324, 325, 330, 347, 40965, 37724};

/// 0 for a type that is not known.
std::size_t value_bytes(std::uint64_t type) {
  constexpr std::array<std::size_t, 19> kBytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  return type < kBytes.size() ? kBytes[type] : 0;
}

class Reader {
 public:
  Reader(const ReadAt& read, std::uint64_t file_size) : read_(read), size_(file_size), budget_(file_size) {
    head_ = read(0, std::min<std::uint64_t>(size_, 16));
    order_ = head_.starts_with("MM") ? ByteOrder::big : ByteOrder::little;
    offset_bytes_ = number_at(head_, 2, 2, order_) == 43 ? 8 : 4;
  }

  [[nodiscard]] std::uint64_t first_offset() const { return number_at(head_, offset_bytes_, offset_bytes_, order_); }

  Directory directory_at(std::uint64_t offset) {
    Directory directory;
    const std::size_t count_bytes = offset_bytes_ == 8 ? 8 : 2;
    const std::size_t entry_bytes = 4 + 2 * offset_bytes_;
    const std::uint64_t count = number_at(take(offset, 1, count_bytes), 0, count_bytes, order_);
    const std::string entries = take(offset + count_bytes, count, entry_bytes);
    for (std::size_t at = 0; at < entries.size(); at += entry_bytes) {
      const auto tag = static_cast<int>(number_at(entries, at, 2, order_));
      if (std::ranges::count(kPassedOver, tag) > 0) continue;
      if (Field field = field_of(tag, entries.substr(at, entry_bytes)); !field.bytes.empty()) {
        directory.emplace(tag, std::move(field));
      }
    }
    return directory;
  }

 private:
  /// Empty unless it is all there. A sound file gives each byte once, so the budget only stops one that repeats them.
  std::string take(std::uint64_t offset, std::uint64_t count, std::uint64_t bytes_each) {
    if (offset == 0 || offset > size_ || count > std::min(size_ - offset, budget_) / bytes_each) return "";
    budget_ -= count * bytes_each;
    return read_(offset, count * bytes_each);
  }

  Field field_of(int tag, const std::string& entry) {
    const auto type = static_cast<int>(number_at(entry, 2, 2, order_));
    const std::uint64_t count = number_at(entry, 4, offset_bytes_, order_);
    const std::size_t each = value_bytes(type);
    if (each == 0) return {};
    const std::size_t at = 4 + offset_bytes_;
    Field field{type, count <= offset_bytes_ / each ? entry.substr(at, count * each)
                                                    : take(number_at(entry, at, offset_bytes_, order_), count, each)};
    field.bytes.resize(field.bytes.size() / each * each);
    if (tag == kIptc) field.type = kUndefined;  // It is bytes, though it is often declared as words.
    const std::ptrdiff_t word = field.type == kRational || field.type == kSignedRational ? 4 : value_bytes(field.type);
    for (auto byte = field.bytes.begin(); order_ == ByteOrder::big && byte != field.bytes.end(); byte += word) {
      std::reverse(byte, byte + word);
    }
    return field;
  }

  const ReadAt& read_;
  std::uint64_t size_;
  std::uint64_t budget_;
  std::string head_;
  ByteOrder order_;
  std::size_t offset_bytes_;
};

std::string little(std::uint64_t number, std::size_t size) { return bytes_of(number, size, ByteOrder::little); }

/// Returns the directory's offset.
std::size_t append(std::string& block, Directory directory) {
  std::erase_if(directory, [](const auto& entry) { return entry.first == kMakerNote || entry.second.type > kDouble; });
  std::string entries = little(directory.size(), 2);
  for (auto& [tag, field] : directory) {
    entries += little(tag, 2) + little(field.type, 2) + little(field.count(), 4);
    field.bytes.resize(std::max<std::size_t>(field.bytes.size() + field.bytes.size() % 2, 4));
    entries += field.bytes.size() == 4 ? field.bytes : little(block.size(), 4);
    if (field.bytes.size() > 4) block += field.bytes;
  }
  const std::size_t offset = block.size();
  block += entries + little(0, 4);
  return offset;
}

}  // namespace

std::size_t Field::count() const { return bytes.size() / value_bytes(type); }

double Field::number(std::size_t index) const {
  const std::size_t size = value_bytes(type);
  const std::uint64_t bits = number_at(bytes, index * size, size, ByteOrder::little);
  const auto low = static_cast<std::uint32_t>(bits);
  const auto high = static_cast<std::uint32_t>(bits >> 32);
  switch (type) {
    case kRational:
      return high == 0 ? 0 : static_cast<double>(low) / high;
    case kSignedRational:
      return high == 0 ? 0 : static_cast<double>(static_cast<std::int32_t>(low)) / static_cast<std::int32_t>(high);
    case kSignedByte:
    case kSignedShort:
    case kSignedLong:
    case kSignedLong8:
      return static_cast<double>(static_cast<std::int64_t>(bits << (64 - 8 * size)) >> (64 - 8 * size));
    case kFloat:
      return std::bit_cast<float>(low);
    case kDouble:
      return std::bit_cast<double>(bits);
    default:
      return static_cast<double>(bits);
  }
}

Fields read_fields(const ReadAt& read, std::uint64_t file_size, std::optional<std::uint64_t> offset) {
  Reader reader(read, file_size);
  Fields fields{.main = reader.directory_at(offset.value_or(reader.first_offset()))};
  for (const auto& [tag, directory] : {std::pair{kExifDirectory, &fields.exif}, {kGpsDirectory, &fields.gps}}) {
    if (const auto pointer = fields.main.extract(tag)) {
      *directory = reader.directory_at(number_at(pointer.mapped().bytes, 0, 8, ByteOrder::little));
    }
  }
  for (Directory* directory : {&fields.main, &fields.exif, &fields.gps}) {
    std::erase_if(*directory,
                  [](const auto& each) { return each.second.type == kOffset || each.second.type == kOffset8; });
  }
  return fields;
}

Fields read_exif(std::string_view block) {
  return read_fields([&](std::uint64_t at, std::uint64_t size) { return std::string(block.substr(at, size)); },
                     block.size(), std::nullopt);
}

std::string write_exif(const Fields& fields) {
  std::string block = "II" + little(42, 2) + little(0, 4);
  Directory main = fields.main;
  if (!fields.exif.empty()) main[kExifDirectory] = {kLong, little(append(block, fields.exif), 4)};
  if (!fields.gps.empty()) main[kGpsDirectory] = {kLong, little(append(block, fields.gps), 4)};
  if (main.empty()) return "";
  const std::size_t first = append(block, main);
  return block.replace(4, 4, little(first, 4));
}

}  // namespace avdenoise::media::image
