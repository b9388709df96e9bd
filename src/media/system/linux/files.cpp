#include "src/media/system/files.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

namespace avdenoise::media {

int open_file(const std::string& path, Opening opening) {
  const int flags = opening == Opening::to_read     ? O_RDONLY
                    : opening == Opening::to_write  ? O_WRONLY
                    : opening == Opening::to_create ? O_WRONLY | O_CREAT | O_EXCL
                                                    : O_RDWR | O_CREAT;
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

int duplicate_descriptor(int descriptor) { return dup(descriptor); }

void close_file(int descriptor) { close(descriptor); }

std::optional<std::int64_t> regular_file_size(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::int64_t seek_file(int descriptor, std::int64_t offset, int whence) { return lseek(descriptor, offset, whence); }

void widen_pipe(int descriptor) {
  constexpr int kPipeBytes = 1 << 20;  // The most that Linux gives a user by default.
  fcntl(descriptor, F_SETPIPE_SZ, kPipeBytes);
}

int read_some(int descriptor, void* bytes, int size, std::chrono::milliseconds patience) {
  pollfd wanted{.fd = descriptor, .events = POLLIN};
  if (poll(&wanted, 1, static_cast<int>(patience.count())) > 0) {
    const ssize_t count = read(descriptor, bytes, size);
    if (count >= 0 || errno != EINTR) return static_cast<int>(count);
  }
  errno = EAGAIN;
  return -1;
}

int write_all(int descriptor, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = write(descriptor, static_cast<const char*>(bytes) + done, size - done);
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

bool sync_file(int descriptor) { return fsync(descriptor) == 0; }

bool copy_date(const std::string& from, int descriptor) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return false;
  const std::array<timespec, 2> times{timespec{.tv_nsec = UTIME_OMIT}, status.st_mtim};
  return futimens(descriptor, times.data()) == 0;
}

bool try_lock_file(int descriptor) { return flock(descriptor, LOCK_EX | LOCK_NB) == 0; }

bool rename_file(const std::string& from, const std::string& to) { return std::rename(from.c_str(), to.c_str()) == 0; }

std::optional<FileStatus> status_of_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  using enum FileStatus::Kind;
  const mode_t mode = status.st_mode;
  return FileStatus{S_ISREG(mode)    ? regular
                    : S_ISDIR(mode)  ? folder
                    : S_ISFIFO(mode) ? pipe
                    : S_ISCHR(mode)  ? character_device
                                     : other,
                    {status.st_dev, status.st_ino}};
}

}  // namespace avdenoise::media
