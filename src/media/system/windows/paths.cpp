#include "src/media/system/paths.hpp"

#include <algorithm>
#include <optional>

#include "src/media/system/windows/win32.hpp"

// It needs windows.h first.
#include <winternl.h>

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

/// For calls that fill a buffer with a path and return its length, or 0 if they fail.
template <typename Call>
std::optional<std::wstring> path_from(Call call) {
  constexpr DWORD kLongestPath = 1 << 15;
  std::wstring path(kLongestPath, L'\0');
  const DWORD length = call(path.data(), kLongestPath);
  if (length == 0 || length >= kLongestPath) return std::nullopt;
  return path.substr(0, length);
}

/// Where an existing file or folder really is, with no separator at the end.
std::optional<std::wstring> real_path(const std::wstring& path) {
  const HandlePtr file = open_to_ask(path);
  if (!file) return std::nullopt;
  std::optional<std::wstring> real =
      path_from([&](wchar_t* buffer, DWORD size) { return GetFinalPathNameByHandleW(file.get(), buffer, size, 0); });
  if (!real) return std::nullopt;
  if (real->ends_with(L'\\')) real->pop_back();
  // It starts with \\?\ for a drive, and with \\?\UNC\ for a share.
  return real->starts_with(LR"(\\?\UNC\)") ? real->replace(0, 8, LR"(\\)") : real->erase(0, 4);
}

}  // namespace

const char* folder_separators() { return "/\\:"; }

/// The manifest asks for long paths, but Windows grants that only where an administrator has allowed it. Granting it
/// means setting this bit in the process's own record, which is undocumented, and on which Go's programs rely too.
void allow_long_paths() {
  constexpr BYTE kIsLongPathAware = 0x80;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"  // GCC takes the offset in a segment for an address near null.
  NtCurrentTeb()->ProcessEnvironmentBlock->Reserved2[0] |= kIsLongPathAware;
#pragma GCC diagnostic pop
}

std::string resolved_path(const fs::path& path) {
  const std::optional<std::wstring> full =
      path_from([&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(path.c_str(), size, buffer, nullptr); });
  if (!full) return path.string();
  if (full->starts_with(LR"(\\.\)")) return to_utf8(*full);  // Opening a named pipe would use up its one connection.
  for (std::size_t end = full->size(); end > 1 && end != std::wstring::npos; end = full->rfind(L'\\', end - 1)) {
    if (const auto real = real_path(full->substr(0, end + 1))) return to_utf8(*real + full->substr(end));
  }
  return to_utf8(*full);
}

std::string path_key(const fs::path& path) {
  std::wstring key = to_utf16(resolved_path(path));
  const int size = static_cast<int>(key.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, key.data(), size, key.data(), size);
  return to_utf8(key);
}

/// Other reparse points, such as the folders of a cloud drive, are what they seem.
bool is_link(const fs::path& path) {
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(path.c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return false;
  FindClose(search);
  return (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(found.dwReserved0);
}

std::vector<std::string> names_matching(const std::wstring& pattern, std::error_code& error) {
  std::vector<std::string> names;
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(pattern.c_str(), &found);
  for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &found)) {
    const std::wstring_view name = found.cFileName;
    if (name != L"." && name != L"..") names.push_back(to_utf8(name));
  }
  const DWORD cause = GetLastError();
  const bool is_whole = cause == ERROR_NO_MORE_FILES || cause == ERROR_FILE_NOT_FOUND;
  error = is_whole ? std::error_code() : std::error_code(set_errno(), std::generic_category());
  if (search != INVALID_HANDLE_VALUE) FindClose(search);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> names_in_folder(const fs::path& folder, std::error_code& error) {
  return names_matching((folder / "*").native(), error);
}

void remove_tree(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  const bool is_folder = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (is_folder && !is_link(path)) {
    std::error_code ignored;  // What cannot be listed cannot be removed either.
    for (const std::string& name : names_in_folder(path, ignored)) remove_tree(path / name);
  }
  if (!(is_folder ? RemoveDirectoryW(path.c_str()) : DeleteFileW(path.c_str()))) {
    const int error = set_errno();
    throw std::system_error(error, std::generic_category(), "cannot remove " + path.string());
  }
}

}  // namespace avdenoise::media
