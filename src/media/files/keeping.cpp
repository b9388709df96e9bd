#include "src/media/files/keeping.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace avdenoise::media {

namespace fs = std::filesystem;

void require_smaller(const Request& request, std::uintmax_t bytes) {
  if (request.size_limit && bytes >= *request.size_limit) throw NotSmaller(request.output);
}

DateKeeper::DateKeeper(const Request& request) {
  if (!request.keeps_dates) return;
  images_ = ImagePattern::parse(request.input);
  if (!images_) {
    newest_ = request.input;
    return;
  }
  std::optional<fs::file_time_type> latest;
  for (const std::int64_t number : images_->existing_numbers()) {
    const fs::file_time_type time = fs::last_write_time(images_->path_of(number));
    if (time <= latest) continue;
    latest = time;
    newest_ = images_->path_of(number);
  }
}

void DateKeeper::date(const PendingFile& file, std::optional<std::int64_t> number) const {
  if (newest_.empty() || file.temporary_path().empty()) return;
  const bool has_own = images_ && number && fs::exists(images_->path_of(*number));
  if (!copy_date(has_own ? images_->path_of(*number) : newest_, file.descriptor())) {
    throw std::system_error(errno, std::generic_category(), "cannot give it the input's date");
  }
}

void copy_input(const Request& request) {
  constexpr std::size_t kChunkBytes = 1 << 20;
  blaming(request.output, [&] {
    PendingFile copy(request.output, request.overwrite, request.scratch_folder);
    std::ifstream original(fs::path(request.input), std::ios::binary);
    std::string chunk(kChunkBytes, '\0');
    while (const std::streamsize count = original.read(chunk.data(), std::ssize(chunk)).gcount()) {
      copy.write({chunk.data(), static_cast<std::size_t>(count)});
    }
    if (!original.eof()) throw FileError(request.input, "cannot read it to copy it");
    DateKeeper(request).date(copy);
    copy.commit();
  });
}

}  // namespace avdenoise::media
