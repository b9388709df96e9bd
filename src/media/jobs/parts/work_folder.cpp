#include "src/media/jobs/parts/work_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "avdenoise/api.hpp"
#include "src/media/jobs/parts/signature.hpp"
#include "src/media/system/paths.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Raise it with any change to job.json or to a part's file. A later version must still know the folder for ours.
constexpr int kFormat = 1;

constexpr const char* kLock = "avdenoise.lock";
constexpr const char* kJob = "job.json";
constexpr const char* kScratch = "scratch";
constexpr const char* kFarm = "farm";
constexpr const char* kPartPrefix = "part-";
constexpr const char* kPartFile = "data";

bool is_part_folder(const fs::path& entry) { return entry.filename().string().starts_with(kPartPrefix); }

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (const std::string& name : names_in_folder(folder, error)) entries.push_back(folder / name);
  if (error) throw fs::filesystem_error("cannot read the folder", folder, error);
  return entries;
}

JobRecord to_job(const Json& json) {
  JobRecord job{json.at("version"), json.at("inputs"), json.at("options")};
  job.frames = {json.at("frames").at(0), json.at("frames").at(1)};
  job.keeps_frame_records = json.at("keeps_frame_records");
  if (const Json& crop = json.at("crop"); !crop.is_null()) job.crop = {crop.at(0), crop.at(1), crop.at(2), crop.at(3)};
  job.output = json.at("output");
  return job;
}

}  // namespace

JobRecord JobRecord::of(const Request& request) {
  const Parting& parts = request.parts.value();
  return {.version = avdenoise::version(),
          .inputs = signature_of_inputs(request),
          .options = digest_of(parts.options),
          .frames = request.frames,
          .keeps_frame_records = parts.keeps_frame_records,
          .crop = request.crop};
}

std::string JobRecord::change_to(const JobRecord& wanted) const {
  if (inputs != wanted.inputs) return "the input has changed";
  if (version != wanted.version) return "avdenoise has changed from version " + version;
  if (options != wanted.options) return "the options have changed";
  return wanted.keeps_frame_records && !keeps_frame_records ? "--report has been added" : "";
}

std::string JobRecord::signature() const {
  return digest_of({version, inputs, options, keeps_frame_records ? "records" : ""});
}

WorkFolder::WorkFolder(const Request& request) : images_(ImagePattern::of_output(request.output, request.input)) {
  // OUT is renamed out of the folder, so both must be on the file system that a link leads to.
  std::error_code error;
  path_ = is_link(request.output) && fs::exists(request.output, error) ? resolved_path(request.output) : request.output;
  path_ += ".parts";
}

bool WorkFolder::exists() const {
  std::error_code error;
  return fs::is_directory(path_, error) && (is_work_folder(path_) || (names_in_folder(path_, error).empty() && !error));
}

fs::path WorkFolder::claim() {
  return blaming(path_.string(), [&] {
    std::error_code error;
    if (fs::exists(path_, error) && !exists()) {
      throw std::runtime_error("it is in the way: the parts go there, and it holds other files");
    }
    if (fs::create_directory(path_, error); error) throw std::system_error(error, "cannot create the folder");
    if (!lock_.emplace((path_ / kLock).string()).try_lock()) throw std::runtime_error("it is in use by another run");
    remove_tree(path_ / kScratch);
    fs::create_directory(path_ / kScratch);
    return path_ / kScratch;
  });
}

void WorkFolder::clear() const {
  blaming(path_.string(), [&] {
    for (const fs::path& entry : entries_of(path_)) {
      if (is_part_folder(entry) || entry.filename() == kFarm) remove_tree(entry);
    }
    fs::remove(path_ / kJob);  // Last, since it tells a later run that the output is whole.
  });
}

void WorkFolder::remove() {
  std::error_code ignored;
  try {
    clear();
    remove_tree(path_ / kScratch);
  } catch (const std::runtime_error&) {  // NFS keeps a file that a worker has open. OUT is whole all the same.
  }
  lock_.reset();
  fs::remove(path_ / kLock, ignored);
  fs::remove(path_, ignored);
}

std::optional<JobRecord> WorkFolder::read_job() const {
  try {
    const Json json = Json::parse(std::ifstream(path_ / kJob, std::ios::binary));
    if (json.at("format") > kFormat) {
      throw FileError(path_.string(), "a later avdenoise began this job; finish it with that, or remove the folder");
    }
    return to_job(json);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void WorkFolder::write_job(const JobRecord& job) const {
  const Json json{{"format", kFormat},
                  {"version", job.version},
                  {"inputs", job.inputs},
                  {"options", job.options},
                  {"frames", {job.frames.first, job.frames.end}},
                  {"keeps_frame_records", job.keeps_frame_records},
                  {"crop", job.crop ? Json{job.crop->width, job.crop->height, job.crop->x, job.crop->y} : Json()},
                  {"output", job.output}};
  blaming(path_.string(), [&] {
    PendingFile file((path_ / kJob).string(), true, (path_ / kScratch).string());
    file.write(json.dump(2) + '\n');
    file.commit();
  });
}

fs::path WorkFolder::part_path(std::int64_t first_frame) const {
  return path_ / fmt::format("{}{:010}", kPartPrefix, first_frame) / kPartFile;
}

fs::path WorkFolder::prepare_part(std::int64_t first_frame) const {
  remove_part(first_frame);
  std::error_code error;
  fs::create_directory(part_path(first_frame).parent_path(), error);
  if (error) throw FileError(path_.string(), "cannot write: " + error.message());
  return part_path(first_frame);
}

void WorkFolder::remove_part(std::int64_t first_frame) const { remove_tree(part_path(first_frame).parent_path()); }

std::vector<Part> WorkFolder::finished_parts(const JobRecord& job) const {
  const auto is_as_written = [&](const auto& image) { return stamp_of(images_->path_of(image.first)) == image.second; };
  std::vector<Part> parts;
  for (const fs::path& entry : entries_of(path_)) {
    if (!is_part_folder(entry)) continue;
    try {
      const PartReader file(entry / kPartFile);
      const Part& part = file.part();
      const bool follows = parts.empty() || part.frames.first >= parts.back().frames.end;
      if (follows && part.job == job.signature() && entry / kPartFile == part_path(part.frames.first) &&
          std::ranges::all_of(file.contents().images, is_as_written)) {
        parts.push_back(part);
      }
    } catch (const FileError&) {  // Its frames are made again.
    }
  }
  return parts;
}

bool is_work_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kLock, ignored);
}

std::vector<FrameRange> gaps_in(FrameRange frames, const std::vector<Part>& parts) {
  std::vector<FrameRange> gaps;
  for (const Part& part : parts) {
    const std::int64_t end = std::min(part.frames.first, frames.end);
    if (frames.first < end) gaps.push_back({frames.first, end});
    frames.first = std::max(frames.first, part.frames.end);
  }
  if (frames.first < frames.end) gaps.push_back(frames);
  return gaps;
}

}  // namespace avdenoise::media
