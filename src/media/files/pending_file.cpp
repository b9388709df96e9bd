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
#include <set>
#include <system_error>

#include "src/media/files/request.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/// What the signal handler removes. It is never destroyed, since a signal may come while the program exits.
std::set<std::string>& pending_paths = *new std::set<std::string>;
/// Guards those paths and their files. The handler takes it for good, so no other thread can start a file behind it.
std::atomic_flag is_taken;

sigset_t ending_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : kEndingSignals) sigaddset(&signals, number);
  return signals;
}

void take_pending_paths() {
  while (is_taken.test_and_set()) poll(nullptr, 0, 1);  // Unlike a mutex, this is safe in a handler.
}

/// Holds the pending paths, and keeps the handler off this thread, where it would wait for them for ever.
class PendingPathsLock {
 public:
  PendingPathsLock() {
    const sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &old_mask_);
    take_pending_paths();
  }
  ~PendingPathsLock() {
    is_taken.clear();
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }
  PendingPathsLock(const PendingPathsLock&) = delete;
  PendingPathsLock& operator=(const PendingPathsLock&) = delete;

 private:
  sigset_t old_mask_{};
};

void on_signal(int number) {
  take_pending_paths();
  for (const std::string& path : pending_paths) unlink(path.c_str());
  for (const int each : kEndingSignals) std::signal(each, SIG_DFL);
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
  const PendingPathsLock lock;
  pending_paths.insert(temporary_path_);
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    pending_paths.erase(temporary_path_);
    throw_open_failure(path, "cannot create the file");
  }
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

PendingFile::~PendingFile() {
  close(descriptor_);
  if (temporary_path_.empty()) return;
  unlink(temporary_path_.c_str());
  const PendingPathsLock lock;
  pending_paths.erase(temporary_path_);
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
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_mask = ending_signals();
  for (const int number : kEndingSignals) {
    struct sigaction old{};
    sigaction(number, &action, &old);
    if (old.sa_handler == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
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
