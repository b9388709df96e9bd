#pragma once

#include "file_run.hpp"

namespace avdenoise::cli {

/// A command line with `--output-dir`.
ExitStatus run_batch(const Arguments& arguments);

/// A command line with `--analyze`.
ExitStatus run_analysis(const Arguments& arguments);

}  // namespace avdenoise::cli
