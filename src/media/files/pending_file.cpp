#include "src/media/files/pending_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <random>
#include <system_error>

#include "src/media/files/request.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

/// What the signal handler removes. Each file of a batch that is under way has one pending, and a sequence has a few.
std::array<std::atomic<const char*>, 128> pending_paths{};

void replace_pending_path(const char* old_path, const char* new_path) {
  for (auto& slot : pending_paths) {
    const char* expected = old_path;
    if (slot.compare_exchange_strong(expected, new_path)) return;
  }
}

void on_signal(int number) {
  for (const auto& slot : pending_paths) {
    if (const char* path = slot.load()) unlink(path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void require(bool succeeded, const char* failure) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), failure);
}

}  // namespace

PendingFile::PendingFile(const std::string& path, bool overwrite) : final_path_(path), overwrite_(overwrite) {
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (path == kStandardStream || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = path == kStandardStream ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC);
    require(descriptor_ >= 0, "cannot write");
    return;
  }
  refuse_existing(final_path_, overwrite_);
  if (exists) final_path_ = fs::canonical(path);  // Replace what a link points to, not the link.

  std::random_device entropy;
  const std::string name = ".avdenoise-" + std::to_string(entropy()) + std::to_string(entropy()) + ".part";
  temporary_path_ = fs::path(final_path_).replace_filename(name);
  replace_pending_path(nullptr, temporary_path_.c_str());
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    replace_pending_path(temporary_path_.c_str(), nullptr);
    throw_open_failure(path, "cannot create the file");
  }
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

PendingFile::~PendingFile() {
  close(descriptor_);
  if (temporary_path_.empty()) return;
  unlink(temporary_path_.c_str());
  replace_pending_path(temporary_path_.c_str(), nullptr);
}

void PendingFile::write(std::string_view bytes) const {
  errno = write_all(descriptor_, bytes.data(), bytes.size());
  require(errno == 0, "cannot write");
}

void PendingFile::sync() const {
  if (!temporary_path_.empty()) require(fsync(descriptor_) == 0, "cannot write");
}

void PendingFile::commit() {
  if (temporary_path_.empty()) return;
  sync();
  refuse_existing(final_path_, overwrite_);  // It may have appeared during the run.
  require(rename(temporary_path_.c_str(), final_path_.c_str()) == 0, "cannot name the finished file");
}

void remove_pending_files_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void refuse_existing(const std::string& path, bool overwrite) {
  if (!overwrite && fs::is_regular_file(path)) throw std::runtime_error("the file exists; --overwrite replaces it");
}

bool is_pipe(const std::string& path) {
  std::error_code ignored;
  return path == kStandardStream || fs::is_other(path, ignored);
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first{};
  struct stat second{};
  // std::filesystem::equivalent refuses to compare pipes. Any number of outputs can share a device such as /dev/null.
  if (stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0) {
    return !S_ISCHR(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  }
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(b, error), error);
}

void throw_open_failure(const std::string& path, const char* failure) {
  const int error = errno;
  if (error == ENOENT && path.find("://") != std::string::npos) {
    throw std::runtime_error("only local files are read and written, not URLs");
  }
  throw std::system_error(error, std::generic_category(), failure);
}

int write_all(int descriptor, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::write(descriptor, static_cast<const char*>(bytes) + done, size - done);
    if (count >= 0) {
      done += count;
    } else if (errno == EAGAIN) {  // The caller's pipe is non-blocking.
      pollfd wanted{.fd = descriptor, .events = POLLOUT};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace avdenoise::media
