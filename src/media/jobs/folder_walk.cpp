#include "src/media/jobs/folder_walk.hpp"

#include <string_view>
#include <vector>

#include "src/media/files/image_pattern.hpp"
#include "src/media/input/demuxer.hpp"
#include "src/media/jobs/parts/work_folder.hpp"
#include "src/media/system/paths.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVideoExtensions =
    "3gp,asf,avi,divx,dv,flv,m2ts,m2v,m4v,mkv,mov,mp4,mpeg,mpg,mts,mxf,ogv,rm,rmvb,ts,vob,webm,wmv,y4m";
/// Pictures that FFmpeg reads as it does films, and lists that only point to other files.
constexpr const char* kOtherExtensions = "avif,gif,heic,heif,ico,jpeg,jpg,thm,webp,m3u,m3u8,mpd,ffconcat,bup,ifo";

/// FFmpeg gives a video stream to pictures, and to text that it can draw.
bool is_no_film(std::string_view format) {
  return format.ends_with("_pipe") ||
         is_one_of(format, {"image2", "apng", "gif", "tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"});
}

bool is_video(const std::string& path) {
  if (image_kind_of(path) || av_match_ext(path.c_str(), kOtherExtensions) != 0) return false;
  const bool is_named_so = av_match_ext(path.c_str(), kVideoExtensions) != 0;
  try {
    const Demuxer file(path, Demuxer::Probe::header);
    if (file.file().probe_score <= AVPROBE_SCORE_RETRY) return is_named_so;
    if (is_no_film(file.file().iformat->name)) return false;
    // Broadcast streams have no header that lists their streams.
    return file.has_video() || Demuxer(path, Demuxer::Probe::streams).has_video();
  } catch (const std::runtime_error&) {
    return is_named_so;
  }
}

}  // namespace

std::error_code folder_error(const fs::path& folder) {
  std::error_code error;
  names_in_folder(folder, error);
  return error;
}

void find_videos(const fs::path& folder, const fs::path& left_out, const std::function<void(const fs::path&)>& found) {
  std::error_code error;
  const std::vector<std::string> names = names_in_folder(folder, error);
  if (error) return found(folder);
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    if (name.starts_with('.')) continue;
    if (fs::is_directory(path, error) && !is_link(path)) {
      if (!fs::equivalent(path, left_out, error) && !is_work_folder(path)) find_videos(path, left_out, found);
    } else if ((fs::is_regular_file(path, error) || !fs::exists(path, error)) && is_video(path.string())) {
      found(path);
    }
  }
}

}  // namespace avdenoise::media
