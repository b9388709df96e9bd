#pragma once

// Files and pipes, by their descriptors. Each system's folder defines these. Names are UTF-8, all bytes pass unchanged,
// and a call that fails gives -1 or false and sets `errno`.

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace avdenoise::media {

inline constexpr int kStdin = 0;
inline constexpr int kStdout = 1;
inline constexpr int kStderr = 2;

enum class Opening {
  to_read,
  to_write,   ///< What exists, such as a pipe or a device.
  to_create,  ///< To write a file that must not exist yet.
  to_lock,    ///< The file is made if it is absent.
};

/// The file can be renamed and removed while it is open, and no child process inherits it.
int open_file(const std::string& path, Opening opening);
int duplicate_descriptor(int descriptor);
void close_file(int descriptor);

/// Nothing unless it is a regular file.
std::optional<std::int64_t> regular_file_size(int descriptor);
/// `whence` is that of `fseek`. Returns the new position.
std::int64_t seek_file(int descriptor, std::int64_t offset, int whence);
/// Raw video moves several times faster through a wide pipe. This does nothing to other kinds of file.
void widen_pipe(int descriptor);

/// Returns the count of bytes, which is 0 at the end. Fails with EAGAIN if none came within `patience`.
int read_some(int descriptor, void* bytes, int size, std::chrono::milliseconds patience);
/// Returns 0, or the `errno` of the write that failed.
int write_all(int descriptor, const void* bytes, std::size_t size);
/// Waits until the bytes are on the disk.
bool sync_file(int descriptor);
/// Gives the open file the modification time of the file `from`. Call this after the last write.
bool copy_date(const std::string& from, int descriptor);

/// Takes the file's lock, unless another opening of it has that. It lasts until the file is closed or the process dies.
bool try_lock_file(int descriptor);

/// Replaces any file `to` in one step, so that its name never leads to a part of either.
bool rename_file(const std::string& from, const std::string& to);

struct FileStatus {
  enum class Kind { regular, folder, pipe, character_device, other };
  struct Identity {
    std::uint64_t volume = 0;
    std::uint64_t number = 0;
    auto operator<=>(const Identity&) const = default;
  };

  Kind kind = Kind::other;
  Identity identity;  ///< The same under every name and link of a file.
};

/// Follows links. Nothing if there is no such file. On every system, /dev/stdin and /dev/stdout name those streams.
std::optional<FileStatus> status_of_file(const std::string& path);

}  // namespace avdenoise::media
