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

void check_files(const Request& job, const std::vector<std::string>& other_outputs) {
  std::vector<std::string> taken{job.input == kStandardStream ? "/dev/stdin" : job.input};
  if (!job.reference.empty()) taken.push_back(job.reference);
  if (job.output == kStandardStream) taken.emplace_back("/dev/stdout");
  std::vector<std::string> outputs = other_outputs;
  if (!job.grain_table.empty()) outputs.push_back(job.grain_table);
  if (!job.output.empty() && job.output != kStandardStream) outputs.push_back(job.output);
  for (const std::string& output : outputs) {
    for (const std::string& other : taken) {
      if (is_same_file(output, other)) throw UsageError(fmt::format("{} would overwrite {}", output, other));
    }
    taken.push_back(output);
  }
  // A table replaces an earlier file without asking, so a slip must not put it in the place of a video.
  if (job.grain_table == kStandardStream || has_usual_extension(job.grain_table)) {
    throw UsageError(
        fmt::format("'{}' is a name for video; give --grain-table one such as grain.tbl", job.grain_table));
  }
  if (job.output.empty()) return;

  const Container container(job.output);
  if (!job.encoder.codec.empty()) find_encoder(job.encoder.codec);
  if (job.output != kStandardStream) blaming(job.output, [&] { refuse_existing(job.output, job.overwrite); });
}

std::vector<Request> plan_batch(const Request& model, const std::vector<std::string>& inputs,
                                const std::string& directory) {
  if (!model.encoder.codec.empty()) find_encoder(model.encoder.codec);
  std::map<fs::path, std::string> read;
  for (const std::string& input : inputs) read.emplace(resolved(input), input);

  std::map<fs::path, std::string> written;
  std::vector<Request> jobs;
  for (const std::string& input : inputs) {
    Request& job = jobs.emplace_back(model);
    job.input = input;
    job.output = output_for(input, directory);
    const fs::path target = resolved(job.output);
    if (read.contains(target))
      throw UsageError(fmt::format("{} would overwrite the input {}", job.output, read[target]));
    if (const auto [other, is_new] = written.emplace(target, input); !is_new) {
      throw UsageError(fmt::format("{} and {} would both be written to {}", other->second, input, job.output));
    }
  }
  return jobs;
}

}  // namespace avdenoise::media
