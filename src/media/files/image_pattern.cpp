#include "src/media/files/image_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/system/paths.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDigits = "0123456789";
/// Twelve digits, so that a number is safe as a time in any time base.
constexpr std::int64_t kLargestNumber = 999'999'999'999;

}  // namespace

bool is_camera_raw(const std::string& path) {
  return av_match_ext(path.c_str(), "dng,cr2,cr3,nef,nrw,arw,orf,raf,rw2,pef,srw,3fr,iiq") != 0;
}

std::optional<ImageKind> image_kind_of(const std::string& path) {
  const auto is = [&](const char* extensions) { return av_match_ext(path.c_str(), extensions) != 0; };
  if (is("dpx")) return ImageKind::dpx;
  if (is("tif,tiff")) return ImageKind::tiff;
  if (is("exr")) return ImageKind::exr;
  if (is("png")) return ImageKind::png;
  if (is("jpg,jpeg")) return ImageKind::jpeg;
  return std::nullopt;
}

std::optional<ImagePattern> ImagePattern::parse(const std::string& path) {
  const std::optional<ImageKind> kind = image_kind_of(path);
  if (!kind) return std::nullopt;
  ImagePattern pattern;
  pattern.kind_ = *kind;
  pattern.before_ = path;
  std::error_code ignored;
  if (fs::exists(path, ignored)) return pattern;
  for (std::size_t mark = path.find_last_of(folder_separators()) + 1;
       (mark = path.find('%', mark)) != std::string::npos; ++mark) {
    const std::size_t end = path.find_first_not_of(kDigits, mark + 1);  // The extension always follows.
    const bool is_padded = path[mark + 1] == '0' && (end - mark == 3 || end - mark == 4);
    if (path[end] != 'd' || (end > mark + 1 && !is_padded)) continue;
    pattern.digits_ = end == mark + 1 ? 1 : std::max(std::stoi(path.substr(mark + 1, end - mark - 1)), 1);
    pattern.before_ = path.substr(0, mark);
    pattern.after_ = path.substr(end + 1);
  }
  return pattern;
}

std::optional<ImagePattern> ImagePattern::of_output(const std::string& path, const std::string& input) {
  std::optional<ImagePattern> pattern = parse(path);
  std::error_code ignored;
  if (pattern && fs::path(path).stem() == fs::path(input).stem() && fs::exists(input, ignored)) {
    pattern->before_ = path;
    pattern->digits_.reset();
  }
  return pattern;
}

std::string ImagePattern::path_of(std::int64_t number) const {
  return digits_ ? fmt::format("{}{:0{}}{}", before_, number, *digits_, after_) : before_;
}

std::vector<std::int64_t> ImagePattern::existing_numbers() const {
  std::vector<std::int64_t> numbers;
  std::error_code error;
  if (is_single()) {
    if (fs::exists(before_, error)) numbers.push_back(1);
    return numbers;
  }
  for (const std::string& name : names_in_folder(folder(), error)) {
    if (const std::optional<std::int64_t> number = number_of(name)) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());  // A link gives an image a second name.
  return numbers;
}

std::optional<std::string> ImagePattern::look_alike() const {
  if (is_single()) return std::nullopt;
  const std::vector<std::int64_t> numbers = existing_numbers();
  std::optional<std::string> first;
  std::error_code error;
  for (const std::string& name : names_in_folder(folder(), error)) {
    const std::string path = folder() + name;
    if (path.size() <= before_.size() + after_.size()) continue;
    const char* end = path.data() + path.size() - after_.size();
    std::int64_t number = 0;
    if (av_strncasecmp(path.c_str(), before_.c_str(), before_.size()) != 0 || av_strcasecmp(end, after_.c_str()) != 0 ||
        std::from_chars(path.data() + before_.size(), end, number).ptr != end || number_of(name)) {
      continue;
    }
    if (std::ranges::binary_search(numbers, number)) return std::nullopt;
    first = std::min(path, first.value_or(path));
  }
  return first;
}

bool ImagePattern::includes(const std::string& path) const {
  std::vector<std::int64_t> numbers = existing_numbers();
  if (const std::optional<std::int64_t> number = number_of(fs::path(path).filename().string()))
    numbers.push_back(*number);
  return std::ranges::any_of(numbers, [&](std::int64_t number) { return is_same_file(path, path_of(number)); });
}

std::string ImagePattern::folder() const { return before_.substr(0, before_.find_last_of(folder_separators()) + 1); }

std::optional<std::int64_t> ImagePattern::number_of(const std::string& file_name) const {
  const std::string path = folder() + file_name;
  if (path.size() <= before_.size() + after_.size()) return std::nullopt;
  std::int64_t number = -1;
  std::from_chars(path.data() + before_.size(), path.data() + path.size() - after_.size(), number);
  if (number < 0 || number > kLargestNumber) return std::nullopt;
  // Where the file system ignores case, the pattern's name for that number leads to this file all the same.
  if (path_of(number) != path && !is_same_file(path_of(number), path)) return std::nullopt;
  return number;
}

}  // namespace avdenoise::media
