#include "src/media/jobs/batch.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "src/media/files/pending_file.hpp"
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

}  // namespace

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

}  // namespace avdenoise::media
