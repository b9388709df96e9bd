#include "batch_report.hpp"

#include <fmt/core.h>

#include <fstream>
#include <functional>
#include <iterator>

#include "avdenoise/api.hpp"
#include "json.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/system/paths.hpp"

namespace avdenoise::cli {
namespace {

namespace fs = std::filesystem;

/// Each name that this program makes in the folder starts so, those of unfinished files too.
constexpr const char* kOwnPrefix = ".avdenoise-";

}  // namespace

BatchReport::BatchReport(const std::string& path) : path_(path), folder_(path + ".parts") {
  std::error_code error;
  fs::create_directory(folder_, error);
  if (error) throw media::FileError(folder_.string(), "cannot create the folder: " + error.message());
}

std::string BatchReport::path_for(const std::string& input) const {
  return (folder_ / fmt::format("{}{:x}.json", kOwnPrefix, std::hash<std::string>()(input))).string();
}

void BatchReport::commit(const std::vector<Ending>& endings) const {
  using enum Ending::Result;
  media::blaming(path_, [&] {
    media::PendingFile file(path_, true, folder_.string());
    file.write(fmt::format("{{\n\"version\": {},\n\"files\": [", dump(version())));
    // The reports go in as text, since a film's would take a hundred megabytes as a JSON value.
    for (const Ending& ending : endings) {
      std::ifstream stored(fs::path(path_for(ending.input)), std::ios::binary);
      const std::string report(std::istreambuf_iterator<char>(stored), {});
      const bool has_report = !report.empty() && (ending.result == written || ending.result == existed);
      std::string fields = dump(describe_ending(ending));
      fields.pop_back();
      file.write(fmt::format("{}\n{},\"report\":{}}}", &ending == endings.data() ? "" : ",", fields,
                             has_report ? report : "null"));
    }
    file.write("\n]\n}\n");
    file.commit();
  });
  std::error_code ignored;
  for (const std::string& name : media::names_in_folder(folder_, ignored)) {
    if (name.starts_with(kOwnPrefix)) fs::remove(folder_ / name, ignored);
  }
  fs::remove(folder_, ignored);
}

}  // namespace avdenoise::cli
