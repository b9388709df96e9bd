#pragma once

// What `std::filesystem` cannot do on Windows, where it knows no links, network shares or long folders. Each system's
// folder defines these. Names are UTF-8.

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace avdenoise::media {

/// The characters that may end a folder's part of a path.
const char* folder_separators();

/// Lifts any limit that the system puts on the length of this process's paths by default.
void allow_long_paths();

/// The absolute path, with links followed as far as they exist. It is `path` itself if that cannot be found out.
std::string resolved_path(const std::filesystem::path& path);
/// Equal for two paths that lead to one place, whether or not a file is there yet. It is not meant to be opened.
std::string path_key(const std::filesystem::path& path);

/// A symbolic link or, on Windows, a junction.
bool is_link(const std::filesystem::path& path);

/// Sorted, and without "." and "..". It is an error if the folder cannot be both entered and listed.
std::vector<std::string> names_in_folder(const std::filesystem::path& folder, std::error_code& error);
/// Removes a file, a link, or a folder with all that it holds, if it exists. Throws `std::system_error`.
void remove_tree(const std::filesystem::path& path);

}  // namespace avdenoise::media
