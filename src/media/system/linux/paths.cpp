#include "src/media/system/paths.hpp"

#include <algorithm>

namespace avdenoise::media {

namespace fs = std::filesystem;

const char* folder_separators() { return "/"; }

void allow_long_paths() {}

std::string resolved_path(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : result;
}

std::string path_key(const fs::path& path) { return resolved_path(path); }

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

std::vector<std::string> names_in_folder(const fs::path& folder, std::error_code& error) {
  std::vector<std::string> names;
  // Naming "." in a folder takes the right to enter it, and the rest the right to list it.
  for (fs::directory_iterator entry(folder / ".", error); !error && entry != end(entry); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void remove_tree(const fs::path& path) { fs::remove_all(path); }

}  // namespace avdenoise::media
