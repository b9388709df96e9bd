#pragma once

#include <optional>

#include "arguments.hpp"
#include "console.hpp"

namespace avdenoise::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDamaged = 3 };

/// If `--skip-existing` or `--skip-below` leaves the file out, this says so and returns a status. That is `kDamaged`
/// for a sequence that lacks only the images that its input cannot give.
std::optional<ExitStatus> skip(const media::Request& request, const Arguments& arguments);

/// Returns `kDone` or `kDamaged`, or throws.
ExitStatus denoise_file(const media::Request& request, const Arguments& arguments, ShareListener batch = {});

/// A command line with one input: its previews, and then its output.
ExitStatus run_one(const Arguments& arguments);

}  // namespace avdenoise::cli
