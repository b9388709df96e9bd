#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace avdenoise::media {

/// A file that is written under a hidden name beside its own, and removed unless it is committed.
/// Stdout, pipes and devices are written directly.
class PendingFile {
 public:
  PendingFile(const std::string& path, bool overwrite);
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
  int descriptor_ = -1;
};

/// Makes SIGINT, SIGTERM, SIGHUP and SIGQUIT remove all pending files before they end the process, whatever its threads
/// are waiting for. A closed pipe and a file size limit become ordinary write errors.
void remove_pending_files_on_signals();

/// Throws if writing `path` would replace a file, unless `overwrite` allows it.
void refuse_existing(const std::string& path, bool overwrite);

/// Whether the name stands for a stream that cannot be read twice: stdin or stdout, a named pipe or a device.
bool is_pipe(const std::string& path);

/// Whether two names, which need not exist yet, lead to one file.
bool is_same_file(const std::string& a, const std::string& b);

/// Throws the `errno` of a failure to open `path`, and says so if the name is a URL.
[[noreturn]] void throw_open_failure(const std::string& path, const char* failure);

/// Returns 0, or the `errno` of the write that failed.
int write_all(int descriptor, const void* bytes, std::size_t size);

}  // namespace avdenoise::media
