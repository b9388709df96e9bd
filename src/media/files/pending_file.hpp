#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "src/media/system/files.hpp"

namespace avdenoise::media {

/// A file that is written under a hidden name beside its own, and removed unless it is committed.
/// Stdout, pipes and devices are written directly.
class PendingFile {
 public:
  /// With a `scratch_folder`, which must be on the same file system, the hidden file lies there instead.
  PendingFile(const std::string& path, bool overwrite, const std::string& scratch_folder = "");
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  [[nodiscard]] const int& descriptor() const { return descriptor_; }
  /// Empty for what is written directly.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_path_; }

  void write(std::string_view bytes) const;
  /// Waits until the bytes are on the disk, which is when some file systems first report that it is full.
  void sync() const;
  /// Syncs the file and gives it its name.
  void commit();

 private:
  std::string final_path_;
  std::string temporary_path_;
  bool overwrite_;
  std::optional<std::filesystem::perms> permissions_;  ///< Those of the file that it replaces.
  int descriptor_ = -1;
};

/// Throws if writing `path` would replace a file, unless `overwrite` allows it.
void refuse_existing(const std::string& path, bool overwrite);

/// Whether the name stands for a stream that cannot be read twice: stdin or stdout, a named pipe or a device.
bool is_pipe(const std::string& path);

/// Whether two names, which need not exist yet, lead to one file.
bool is_same_file(const std::string& a, const std::string& b);

/// Throws the `errno` of a failure to open `path`, and says so if the name is a URL.
[[noreturn]] void throw_open_failure(const std::string& path, const char* failure);

}  // namespace avdenoise::media
