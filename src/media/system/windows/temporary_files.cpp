#include "src/media/system/temporary_files.hpp"

#include <mutex>
#include <set>

#include "src/media/system/files.hpp"
#include "src/media/system/interruption.hpp"
#include "src/media/system/windows/win32.hpp"

namespace avdenoise::media {
namespace {

/// These are never destroyed, since Ctrl-C may come while the program exits.
std::set<std::wstring>& temporary_paths = *new std::set<std::wstring>;
std::mutex& mutex = *new std::mutex;

/// Windows calls this on a thread of its own.
BOOL WINAPI on_console_event(DWORD event) {
  if (event != CTRL_C_EVENT || !postpone_interruption(1)) end_as_interrupted(1);
  return TRUE;
}

}  // namespace

/// A file that is open goes when the process has ended.
void end_as_interrupted(int /*cause*/) {
  mutex.lock();  // For good, so that no other thread can start a file behind it.
  for (const std::wstring& path : temporary_paths) DeleteFileW(path.c_str());
  ExitProcess(CONTROL_C_EXIT);
}

int create_temporary_file(const std::string& path) {
  const std::scoped_lock lock(mutex);
  const int descriptor = open_file(path, Opening::to_create);
  if (descriptor >= 0) temporary_paths.insert(to_utf16(path));
  return descriptor;
}

void remove_temporary_file(const std::string& path) {
  const std::wstring wide = to_utf16(path);
  DeleteFileW(wide.c_str());
  const std::scoped_lock lock(mutex);
  temporary_paths.erase(wide);
}

void remove_temporary_files_on_signals() { SetConsoleCtrlHandler(on_console_event, TRUE); }

}  // namespace avdenoise::media
