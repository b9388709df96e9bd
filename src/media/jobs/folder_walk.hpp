#pragma once

#include <filesystem>
#include <functional>
#include <system_error>

namespace avdenoise::media {

/// Why the folder cannot be entered and listed, if it cannot.
std::error_code folder_error(const std::filesystem::path& folder);

/// Calls `found` for each video below `folder`, in the order of their names. Text, sound, pictures, playlists, hidden
/// names, links to folders and the folder `left_out` are passed over. A file that has a video's extension and cannot be
/// read counts as a video, and so does a folder with a `folder_error`, so that whoever opens them reports the cause.
void find_videos(const std::filesystem::path& folder, const std::filesystem::path& left_out,
                 const std::function<void(const std::filesystem::path&)>& found);

}  // namespace avdenoise::media
