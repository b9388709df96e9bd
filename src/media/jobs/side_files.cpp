#include "src/media/jobs/side_files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "src/media/ffmpeg/error.hpp"
#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/grain/table.hpp"

namespace avdenoise::media {
namespace {

using namespace std::string_view_literals;

/// A PNG's text chunk: its length, its type, a keyword, the text and a checksum.
constexpr std::string_view kPreviewMark = "\0\0\0\034tEXtSoftware\0avdenoise --preview\152\303\041\177"sv;
/// After the signature and the IHDR chunk, with which every PNG starts.
constexpr std::size_t kPreviewMarkPlace = 33;

/// Empty unless `path` is a regular file, since reading a pipe would use it up.
std::string head_of(const std::string& path, std::size_t size) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return "";
  std::string head(size, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

bool is_media(const std::string& path) {
  constexpr std::size_t kProbedBytes = 1 << 20;  // As many as FFmpeg reads to tell a format.
  std::string head = head_of(path, kProbedBytes);
  if (head.empty() || head.starts_with(grain::kTableHeader) || head.starts_with("{\n")) return false;
  // Such control codes give away even the formats that FFmpeg does not know, such as a camera's raw pictures.
  if (std::any_of(head.begin(), head.end(), [](unsigned char byte) { return byte < '\t'; })) return true;

  const auto size = static_cast<int>(head.size());
  head.append(AVPROBE_PADDING_SIZE, '\0');
  const AVProbeData probed{.filename = "", .buf = reinterpret_cast<unsigned char*>(head.data()), .buf_size = size};
  int score = 0;
  if (av_probe_input_format3(&probed, 1, &score) != nullptr && score > AVPROBE_SCORE_RETRY) return true;
  // Raw video has no header, so only its extension tells.
  const AVOutputFormat* by_name = av_guess_format(nullptr, path.c_str(), nullptr);
  return by_name != nullptr && by_name->video_codec != AV_CODEC_ID_NONE && (by_name->flags & AVFMT_NOFILE) == 0;
}

}  // namespace

void refuse_to_replace_media(const std::string& path) {
  capture_ffmpeg_log();
  if (is_media(path)) {
    throw FileError(path, "it is a video, a picture or other data; give another name, or --overwrite to replace it");
  }
}

std::string marked_as_preview(std::string png) { return png.insert(kPreviewMarkPlace, kPreviewMark); }

bool is_preview(const std::string& path) {
  return head_of(path, kPreviewMarkPlace + kPreviewMark.size()).ends_with(kPreviewMark);
}

}  // namespace avdenoise::media
