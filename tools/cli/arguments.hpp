#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/media/files/request.hpp"

namespace avdenoise::cli {

struct Arguments {
  media::Request job;  ///< In a batch, without its input and output.
  std::vector<std::string> batch_inputs;
  std::string output_directory;  ///< Not empty in a batch.
  std::string report;
  std::string preview;
  std::optional<std::int64_t> preview_frame;
  std::vector<std::string> warnings;  ///< About flags that do nothing, whatever the files hold.
  bool skip_existing = false;
  bool quiet = false;
  bool list_devices = false;
};

/// Throws `UsageError`. Returns nothing after it has printed the help or the version.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace avdenoise::cli
