#pragma once

#include "arguments.hpp"
#include "console.hpp"

namespace avdenoise::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDamaged = 3 };

/// Whether `--skip-existing` or `--skip-below` leaves the file out. It says so if one does.
bool skips(const media::Request& request, const Arguments& arguments);

/// Returns `kDone` or `kDamaged`, or throws.
ExitStatus denoise_file(const media::Request& request, const Arguments& arguments, ShareListener batch = {});

/// A command line with one input: its previews, and then its output.
ExitStatus run_one(const Arguments& arguments);

}  // namespace avdenoise::cli
