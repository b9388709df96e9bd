#include "src/media/jobs/batch.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "src/media/files/pending_file.hpp"
#include "src/media/grain/table.hpp"
#include "src/media/output/codec_choice.hpp"
#include "src/media/output/container.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

bool has_usual_extension(const fs::path& name) {
  return av_match_ext(name.c_str(), "mkv,webm,mp4,m4v,mov,ts,m2ts,mts,avi,y4m") != 0;
}

fs::path output_for(const std::string& input, const std::string& directory) {
  fs::path name = fs::path(input).filename();
  if (!has_usual_extension(name)) name.replace_extension(".mkv");
  return directory / name;
}

/// Follows links as far as they exist.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : result;
}

/// Goes by the file's first bytes, and by its extension for raw video, which has no header.
bool is_media(const std::string& path) {
  constexpr int kProbedBytes = 1 << 20;  // As many as FFmpeg reads to tell a format.
  std::string head(kProbedBytes + AVPROBE_PADDING_SIZE, '\0');
  const auto size = static_cast<int>(std::ifstream(path, std::ios::binary).read(head.data(), kProbedBytes).gcount());
  if (size == 0 || head.starts_with(grain::kTableHeader) || head.starts_with("{\n")) return false;

  const AVProbeData probed{.filename = "", .buf = reinterpret_cast<unsigned char*>(head.data()), .buf_size = size};
  int score = 0;
  const AVInputFormat* format = av_probe_input_format3(&probed, 1, &score);
  if (format != nullptr && score > AVPROBE_SCORE_RETRY) return std::string_view(format->name) != "png_pipe";
  const AVOutputFormat* by_name = av_guess_format(nullptr, path.c_str(), nullptr);
  return by_name != nullptr && by_name->video_codec != AV_CODEC_ID_NONE && (by_name->flags & AVFMT_NOFILE) == 0;
}

}  // namespace

void refuse_to_replace_media(const std::string& path) {
  capture_ffmpeg_log();
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && is_media(path)) {
    throw FileError(path, "it is a video or other media; give another name, or --overwrite to replace it");
  }
}

void check_files(const Request& request, const std::vector<std::string>& other_outputs) {
  std::vector<std::string> taken{request.input == kStandardStream ? "/dev/stdin" : request.input};
  if (!request.reference.empty()) taken.push_back(request.reference);
  if (request.output == kStandardStream) taken.emplace_back("/dev/stdout");
  std::vector<std::string> outputs = other_outputs;
  if (!request.grain_table.empty()) outputs.push_back(request.grain_table);
  if (!request.output.empty() && request.output != kStandardStream) outputs.push_back(request.output);
  for (const std::string& output : outputs) {
    for (const std::string& other : taken) {
      if (is_same_file(output, other)) throw UsageError(fmt::format("{} would overwrite {}", output, other));
    }
    taken.push_back(output);
  }
  // A table replaces an earlier file without asking, so a slip must not put it in the place of a video.
  if (request.grain_table == kStandardStream || has_usual_extension(request.grain_table)) {
    throw UsageError(
        fmt::format("'{}' is a name for video; give --grain-table one such as grain.tbl", request.grain_table));
  }
  if (request.output.empty()) return;

  const Container container(request.output);
  if (!request.encoder.codec.empty()) find_encoder(request.encoder.codec);
  if (request.output != kStandardStream)
    blaming(request.output, [&] { refuse_existing(request.output, request.overwrite); });
}

std::vector<Request> plan_batch(const Request& model, const std::vector<std::string>& inputs,
                                const std::string& directory) {
  if (!model.encoder.codec.empty()) find_encoder(model.encoder.codec);
  std::map<fs::path, std::string> read;
  for (const std::string& input : inputs) read.emplace(resolved(input), input);

  std::map<fs::path, std::string> written;
  std::vector<Request> requests;
  for (const std::string& input : inputs) {
    Request& request = requests.emplace_back(model);
    request.input = input;
    request.output = output_for(input, directory);
    const fs::path target = resolved(request.output);
    if (read.contains(target))
      throw UsageError(fmt::format("{} would overwrite the input {}", request.output, read[target]));
    if (const auto [other, is_new] = written.emplace(target, input); !is_new) {
      throw UsageError(fmt::format("{} and {} would both be written to {}", other->second, input, request.output));
    }
  }
  return requests;
}

std::vector<FileResult> run_batch(const std::vector<Request>& requests,
                                  const std::function<FileResult(const Request&)>& action,
                                  const std::function<void(const std::exception&)>& on_failure) {
  std::vector<FileResult> results(requests.size(), FileResult::not_done);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    try {
      results[index] = action(requests[index]);
    } catch (const std::exception& failure) {  // Even wrong usage: an option may suit one file's encoder only.
      on_failure(failure);
      if (is_device_fault(failure)) break;
      results[index] = FileResult::failed;
    }
  }
  return results;
}

}  // namespace avdenoise::media
