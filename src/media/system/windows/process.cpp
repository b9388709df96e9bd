#include "src/media/system/process.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "src/media/system/files.hpp"
#include "src/media/system/paths.hpp"
#include "src/media/system/windows/win32.hpp"

namespace avdenoise::media {
namespace {

/// The names that match `*` and `?` in the last part of the pattern, sorted. As in a Unix shell, a name that starts
/// with a dot is left out. No Windows file has those two signs in its own name.
std::vector<std::string> matches_of(const std::string& pattern) {
  std::vector<std::string> names;
  const std::size_t start = pattern.find_last_of(folder_separators()) + 1;
  if (pattern.starts_with('-') || pattern.find_first_of("*?", start) == std::string::npos) return names;
  std::error_code ignored;
  for (const std::string& name : names_matching(to_utf16(pattern), ignored)) {
    if (!name.starts_with('.')) names.push_back(pattern.substr(0, start) + name);
  }
  return names;
}

}  // namespace

/// The program's manifest makes UTF-8 its code page, and so that of `argv` and of every narrow file name.
std::vector<std::string> program_arguments(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = 0; i < argc; ++i) {
    const std::vector<std::string> names = matches_of(argv[i]);
    if (names.empty()) arguments.emplace_back(argv[i]);
    arguments.insert(arguments.end(), names.begin(), names.end());
  }
  return arguments;
}

void set_environment_default(const char* name, const char* value) {
  if (std::getenv(name) == nullptr) _putenv_s(name, value);
}

/// The C runtime never gives a file the number of a standard stream.
void prepare_standard_streams() {
  for (const int descriptor : {kStdin, kStdout, kStderr}) _setmode(descriptor, _O_BINARY);
  DWORD mode = 0;
  if (GetConsoleMode(handle_of(kStderr), &mode)) {
    SetConsoleMode(handle_of(kStderr), mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

/// `isatty` takes NUL for a terminal too.
bool is_terminal(int descriptor) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor), &mode);
}

std::optional<int> terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(handle_of(kStderr), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

/// A console reads bytes in a code page of its own, which belongs to the shell, so it is given UTF-16.
void write_to_stderr(const std::string& text) {
  if (!is_terminal(kStderr)) {
    write_all(kStderr, text.data(), text.size());
    return;
  }
  const std::wstring wide = to_utf16(text);
  DWORD count = 0;
  WriteConsoleW(handle_of(kStderr), wide.data(), static_cast<DWORD>(wide.size()), &count, nullptr);
}

}  // namespace avdenoise::media
