#include "src/media/system/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "src/media/system/windows/win32.hpp"

namespace avdenoise::media {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

bool checked(BOOL succeeded) {
  if (!succeeded) set_errno();
  return succeeded;
}

/// While it lives, a read of the handle that waits for longer than `patience` is cancelled. No bytes are lost by that.
class ReadTimeout {
 public:
  ReadTimeout(HANDLE handle, std::chrono::milliseconds patience) {
    const auto period = static_cast<DWORD>(patience.count());
    const WAITORTIMERCALLBACK cancel = [](void* waiting, BOOLEAN) { CancelIoEx(waiting, nullptr); };
    CreateTimerQueueTimer(&timer_, nullptr, cancel, handle, period, period, WT_EXECUTEINTIMERTHREAD);
  }
  ~ReadTimeout() {
    if (timer_ != nullptr) DeleteTimerQueueTimer(nullptr, timer_, INVALID_HANDLE_VALUE);
  }
  ReadTimeout(const ReadTimeout&) = delete;
  ReadTimeout& operator=(const ReadTimeout&) = delete;

 private:
  HANDLE timer_ = nullptr;
};

FileStatus status_of_handle(HANDLE handle) {
  using enum FileStatus::Kind;
  const DWORD type = GetFileType(handle);
  BY_HANDLE_FILE_INFORMATION file{};
  if (type != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &file)) {
    return {type == FILE_TYPE_PIPE ? pipe : character_device, {0, reinterpret_cast<std::uintptr_t>(handle)}};
  }
  return {(file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? folder : regular,
          {file.dwVolumeSerialNumber, std::uint64_t{file.nFileIndexHigh} << 32 | file.nFileIndexLow}};
}

}  // namespace

int set_errno() {
  const DWORD error = GetLastError();
  if (error == ERROR_NO_DATA || error == ERROR_PIPE_NOT_CONNECTED) return errno = EPIPE;
  if (error == ERROR_LOCK_VIOLATION || error == ERROR_OPERATION_ABORTED) return errno = EAGAIN;
  if (error == ERROR_SHARING_VIOLATION) return errno = EBUSY;
  const std::error_condition nearest = std::system_category().default_error_condition(static_cast<int>(error));
  return errno = nearest.category() == std::generic_category() ? nearest.value() : EIO;
}

HandlePtr open_to_ask(const std::wstring& path) {
  HANDLE handle = CreateFileW(path.c_str(), 0, kShareAll, nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  return HandlePtr(handle != INVALID_HANDLE_VALUE ? handle : nullptr);
}

int open_file(const std::string& path, Opening opening) {
  const DWORD disposition = opening == Opening::to_create ? CREATE_NEW
                            : opening == Opening::to_lock ? OPEN_ALWAYS
                                                          : OPEN_EXISTING;
  HANDLE handle = CreateFileW(to_utf16(path).c_str(), opening == Opening::to_read ? GENERIC_READ : GENERIC_WRITE,
                              kShareAll, nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (!checked(handle != INVALID_HANDLE_VALUE)) {
    const int error = errno;
    const std::optional<FileStatus> status = error == EACCES ? status_of_file(path) : std::nullopt;
    errno = status && status->kind == FileStatus::Kind::folder ? EISDIR : error;
    return -1;
  }
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY | _O_NOINHERIT);
  if (descriptor < 0) CloseHandle(handle);
  return descriptor;
}

int duplicate_descriptor(int descriptor) { return _dup(descriptor); }

void close_file(int descriptor) {
  if (descriptor >= 0) _close(descriptor);
}

std::optional<std::int64_t> regular_file_size(int descriptor) {
  LARGE_INTEGER size{};
  HANDLE handle = handle_of(descriptor);
  if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileSizeEx(handle, &size)) return std::nullopt;
  return size.QuadPart;
}

std::int64_t seek_file(int descriptor, std::int64_t offset, int whence) {
  return _lseeki64(descriptor, offset, whence);
}

/// Only the maker of a pipe chooses its size.
void widen_pipe(int /*descriptor*/) {}

int read_some(int descriptor, void* bytes, int size, std::chrono::milliseconds patience) {
  HANDLE handle = handle_of(descriptor);
  DWORD count = 0;
  bool succeeded = false;
  DWORD error = 0;
  {
    std::optional<ReadTimeout> timeout;
    if (GetFileType(handle) != FILE_TYPE_DISK) timeout.emplace(handle, patience);
    succeeded = ReadFile(handle, bytes, size, &count, nullptr);
    error = GetLastError();
  }
  if (succeeded || error == ERROR_BROKEN_PIPE) return static_cast<int>(count);  // A pipe ends by breaking.
  SetLastError(error);
  set_errno();
  return -1;
}

int write_all(int descriptor, const void* bytes, std::size_t size) {
  constexpr std::size_t kMostAtOnce = 1 << 24;
  for (std::size_t done = 0; done < size;) {
    DWORD count = 0;
    const auto wanted = static_cast<DWORD>(std::min(size - done, kMostAtOnce));
    if (!WriteFile(handle_of(descriptor), static_cast<const char*>(bytes) + done, wanted, &count, nullptr)) {
      return set_errno();
    }
    done += count;
  }
  return 0;
}

bool sync_file(int descriptor) { return checked(FlushFileBuffers(handle_of(descriptor))); }

/// A time that is set through any other handle would be replaced when this one is closed.
bool copy_date(const std::string& from, int descriptor) {
  const HandlePtr file = open_to_ask(to_utf16(from));
  FILETIME time{};
  return checked(file && GetFileTime(file.get(), nullptr, nullptr, &time) &&
                 SetFileTime(handle_of(descriptor), nullptr, nullptr, &time));
}

bool try_lock_file(int descriptor) {
  // Locked bytes cannot be read, so the lock is on one that lies far beyond the end.
  OVERLAPPED place{};
  place.OffsetHigh = 1 << 30;
  return checked(
      LockFileEx(handle_of(descriptor), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place));
}

bool rename_file(const std::string& from, const std::string& to) {
  // A virus scanner or Explorer's preview holds a file for a moment, and until it lets go the file keeps its name.
  constexpr int kTries = 20;
  constexpr DWORD kPauseMilliseconds = 100;
  const std::wstring target = to_utf16(to);
  const DWORD attributes = GetFileAttributesW(target.c_str());
  const bool is_read_only = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0;
  if (is_read_only) SetFileAttributesW(target.c_str(), attributes & ~FILE_ATTRIBUTE_READONLY);
  for (int tries = 1;; ++tries) {
    if (checked(MoveFileExW(to_utf16(from).c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING))) return true;
    if (tries == kTries || (errno != EACCES && errno != EBUSY)) break;
    Sleep(kPauseMilliseconds);
  }
  if (is_read_only) SetFileAttributesW(target.c_str(), attributes);
  return false;
}

std::optional<FileStatus> status_of_file(const std::string& path) {
  if (path == "/dev/stdin") return status_of_handle(handle_of(kStdin));
  if (path == "/dev/stdout") return status_of_handle(handle_of(kStdout));
  // Opening a named pipe would use up its one connection.
  if (path.starts_with(R"(\\.\pipe\)")) return FileStatus{FileStatus::Kind::pipe, {1, std::hash<std::string>()(path)}};
  const HandlePtr file = open_to_ask(to_utf16(path));
  return file ? std::optional(status_of_handle(file.get())) : std::nullopt;
}

}  // namespace avdenoise::media
