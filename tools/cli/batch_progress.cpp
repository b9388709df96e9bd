#include "batch_progress.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <utility>

namespace avdenoise::cli {
namespace {

/// 0 for what is no regular file.
double size_of(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  return error ? 0 : static_cast<double>(size);
}

std::string describe(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}", bytes, kUnits[unit]);
}

}  // namespace

BatchProgress::File::File(BatchProgress& batch, const media::BatchFile& file)
    : batch_(batch), bytes_(size_of(file.input)) {}

BatchProgress::File::~File() {
  const std::scoped_lock lock(batch_.mutex_);
  batch_.total_bytes_ -= (1 - share_) * bytes_;
  ++batch_.ended_files_;
}

void BatchProgress::File::reached(double share) {
  const std::scoped_lock lock(batch_.mutex_);
  batch_.done_bytes_ += (share - std::exchange(share_, share)) * bytes_;
  if (!batch_.line_ || !batch_.line_->is_due()) return;
  batch_.line_->show(batch_.total_bytes_ > 0 ? batch_.done_bytes_ / batch_.total_bytes_ : 0,
                     fmt::format("{}/{} files", batch_.ended_files_, batch_.files_));
}

void BatchProgress::File::written(const std::string& output) {
  reached(1);
  if (bytes_ == 0) return;
  const double after = size_of(output);
  const std::scoped_lock lock(batch_.mutex_);
  batch_.bytes_before_ += bytes_;
  batch_.bytes_after_ += after;
  batch_.grown_files_ += after > bytes_ ? 1 : 0;
}

BatchProgress::BatchProgress(const std::vector<media::BatchFile>& files, bool quiet) : files_(files.size()) {
  for (const media::BatchFile& file : files) total_bytes_ += size_of(file.input);
  if (!quiet) line_.emplace();
}

std::string BatchProgress::describe_sizes() const {
  if (bytes_before_ == 0) return "";
  return fmt::format("{} became {} ({:.0f}%){}", describe(bytes_before_), describe(bytes_after_),
                     100 * bytes_after_ / bytes_before_,
                     grown_files_ > 0 ? fmt::format("; {} file(s) grew", grown_files_) : "");
}

}  // namespace avdenoise::cli
