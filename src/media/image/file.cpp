#include "src/media/image/file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <string_view>
#include <system_error>

#include "src/media/image/dpx.hpp"
#include "src/media/image/exr.hpp"
#include "src/media/image/jpeg.hpp"
#include "src/media/image/png.hpp"
#include "src/media/image/tiff.hpp"

namespace avdenoise::media::image {
namespace {

using namespace std::string_view_literals;

class OpenFile {
 public:
  explicit OpenFile(const std::string& path) : stream_(path, std::ios::binary | std::ios::ate) {
    if (!stream_) throw std::system_error(errno, std::generic_category(), "cannot open the file");
    size_ = std::max<std::streamoff>(stream_.tellg(), 0);
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  std::istream& from_start() { return stream_.seekg(0); }

  std::string read(std::uint64_t offset, std::uint64_t most_bytes) {
    std::string bytes(std::min(most_bytes, size_ - offset), '\0');
    if (!stream_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
      throw std::system_error(errno, std::generic_category(), "cannot read");
    }
    return bytes;
  }

  Kind kind() {
    constexpr std::array<std::pair<std::string_view, Kind>, 9> kSignatures{{{"SDPX", Kind::dpx},
                                                                            {"XPDS", Kind::dpx},
                                                                            {"II*\0"sv, Kind::tiff},
                                                                            {"MM\0*"sv, Kind::tiff},
                                                                            {"II+\0"sv, Kind::tiff},
                                                                            {"MM\0+"sv, Kind::tiff},
                                                                            {"v/1\x01", Kind::exr},
                                                                            {"\x89PNG", Kind::png},
                                                                            {"\xff\xd8\xff", Kind::jpeg}}};
    const std::string head = read(0, 4);
    for (const auto& [signature, kind] : kSignatures) {
      if (head.starts_with(signature)) return kind;
    }
    throw std::runtime_error(head.empty() ? "it is empty" : "it is no DPX, TIFF, EXR, PNG or JPEG");
  }

 private:
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace

std::optional<Kind> kind_of_file(const std::string& path) {
  try {
    return OpenFile(path).kind();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Contents describe_file(const std::string& path) {
  OpenFile file(path);
  const Kind kind = file.kind();
  if (kind == Kind::dpx) return describe_dpx(file.read(0, kDpxHeadBytes), file.size());
  if (kind == Kind::exr) return describe_exr(path);
  return (kind == Kind::tiff ? describe_tiff : kind == Kind::png ? describe_png : describe_jpeg)(file.from_start());
}

Image read_file(const std::string& path, const Choice& choice) {
  OpenFile file(path);
  const Kind kind = file.kind();
  if (kind == Kind::dpx) return read_dpx(file.read(0, file.size()));
  if (kind == Kind::exr) return read_exr(path, choice.layer, choice.window);
  if (kind == Kind::tiff) return read_tiff(file.from_start(), choice.page_offset);
  return (kind == Kind::png ? read_png : read_jpeg)(file.from_start());
}

bool is_unfinished(const std::string& path) {
  OpenFile file(path);
  const std::optional<Kind> kind = kind_of_file(path);
  if (!kind) return file.size() == 0;
  try {
    if (kind == Kind::exr) return !has_last_exr_rows(path);
    if (kind != Kind::png && kind != Kind::jpeg) return describe_file(path).is_cut_short;
    const std::string tail = file.read(file.size() - std::min<std::uint64_t>(file.size(), 8), 8);
    if (kind == Kind::png ? tail.starts_with("IEND") : tail.ends_with("\xff\xd9")) return false;
    return !read_file(path, {}).fault.empty();  // Cameras add data after a whole picture.
  } catch (const Unsupported&) {
    return false;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error&) {
    return true;
  }
}

VideoFormat storable_format(Kind kind, VideoFormat wanted) {
  const int depth = wanted.bit_depth;
  const bool is_gray = wanted.color_model == ColorModel::gray && !(kind == Kind::dpx && wanted.has_alpha);
  VideoFormat format = plain_format(wanted.width, wanted.height, is_gray ? ColorModel::gray : ColorModel::rgb,
                                    depth > 8 ? 16 : 8, wanted.has_alpha && kind != Kind::jpeg);
  if (kind == Kind::jpeg) format.bit_depth = 8;
  if (kind == Kind::dpx && depth <= 12) format.bit_depth = depth + depth % 2;
  if (kind == Kind::exr || (kind == Kind::tiff && depth == kFloatDepth)) format.bit_depth = kFloatDepth;
  return format;
}

std::string write_file(Kind kind, std::span<const Image> images, const WriteOptions& options, std::string& fault) {
  if (kind == Kind::exr) return write_exr(images, options, fault);
  if (kind != Kind::tiff)
    return (kind == Kind::dpx ? write_dpx : kind == Kind::png ? write_png : write_jpeg)(images[0], options);
  std::stringstream file;
  TiffWriter(file, needs_big_tiff(images[0], 1)).add_page(images[0], options);
  return std::move(file).str();
}

}  // namespace avdenoise::media::image
