#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/media/files/request.hpp"
#include "src/media/jobs/preview.hpp"

namespace avdenoise::cli {

struct Arguments {
  media::Request job;                     ///< In a batch, without its input and output.
  std::vector<std::string> batch_inputs;  ///< Also those of an analysis.
  std::string output_directory;           ///< Not empty in a batch.
  std::string extension;                  ///< Of all the videos that a batch writes, if it was named.
  std::string report;
  media::Preview preview;
  std::vector<std::string> warnings;  ///< About flags that do nothing, whatever the files hold.
  std::optional<float> skip_below;
  int jobs = 1;
  bool recursive = false;
  bool analyzes = false;
  bool quiet = false;
  bool list_devices = false;
};

/// Throws `UsageError`. Returns nothing after it has printed the help or the version.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace avdenoise::cli
