#pragma once

#include <io.h>
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace avdenoise::media {

inline HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using HandlePtr = std::unique_ptr<void, HandleCloser>;

/// Opens a file or a folder, through any link, only to ask about it. It is null after a failure.
HandlePtr open_to_ask(const std::wstring& path);

/// The sorted names that match `*` and `?` in the last part of the pattern, without "." and "..".
std::vector<std::string> names_matching(const std::wstring& pattern, std::error_code& error);

/// Sets `errno` to the nearest of Windows' last error, and returns it.
int set_errno();

/// Bytes that are no UTF-8 become replacement characters.
inline std::wstring to_utf16(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string to_utf8(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                                  static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

}  // namespace avdenoise::media
