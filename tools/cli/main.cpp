#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "arguments.hpp"
#include "console.hpp"
#include "report.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/files/standard_streams.hpp"
#include "src/media/jobs/batch.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/jobs/preview.hpp"
#include "src/media/jobs/transcode.hpp"

namespace avdenoise::cli {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDamaged = 3 };

void print_error(const std::exception& error) {
  print_line(std::string("avdenoise: error: ") + media::cause_of(error));
}

bool skips(const media::Request& request, const Arguments& arguments) {
  std::error_code ignored;
  if (!arguments.skip_existing || !std::filesystem::is_regular_file(request.output, ignored)) return false;
  if (!arguments.quiet) print_line(request.output + " exists: skipped");
  return true;
}

ExitStatus denoise_file(const media::Request& request, const Arguments& arguments) {
  std::optional<Report> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  Console console(request, arguments.quiet, report ? &*report : nullptr);
  const media::Outcome outcome = media::transcode(request, console);
  if (report) report->commit();
  console.print_summary();
  return outcome.damage > 0 ? kDamaged : kDone;
}

ExitStatus run_one(const Arguments& arguments) {
  const media::Request& request = arguments.job;
  if (request.output == media::kStandardStream && isatty(STDOUT_FILENO) != 0) {
    throw media::UsageError("stdout is a terminal; send the video to a pipe or a file");
  }
  media::Request checked = request;
  checked.overwrite = request.overwrite || arguments.skip_existing;
  std::vector<std::string> other_outputs{arguments.report, arguments.preview};
  std::erase(other_outputs, "");
  media::check_files(checked, other_outputs);
  if (skips(request, arguments)) return kDone;
  if (!request.overwrite) {
    for (const std::string& path : {arguments.report, arguments.preview, request.grain_table}) {
      media::refuse_to_replace_media(path);
    }
  }

  if (!arguments.preview.empty()) {
    Console console(request, arguments.quiet, nullptr);
    const std::int64_t frame = media::write_preview(request, arguments.preview, arguments.preview_frame, console);
    if (!arguments.quiet) print_line(fmt::format("{} shows frame {}", arguments.preview, frame));
  }
  return request.output.empty() ? kDone : denoise_file(request, arguments);
}

ExitStatus run_batch(const Arguments& arguments) {
  const std::string& directory = arguments.output_directory;
  const std::vector<media::Request> requests = media::plan_batch(arguments.job, arguments.batch_inputs, directory);
  media::open_device(arguments.job);  // A missing device is one error, not one for each file.
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw media::FileError(directory, "cannot create the directory: " + error.message());

  using enum media::FileResult;
  const auto run_file = [&](const media::Request& request) {
    if (skips(request, arguments)) return skipped;
    return denoise_file(request, arguments) == kDamaged ? damaged : done;
  };
  const std::vector<media::FileResult> results = media::run_batch(requests, run_file, print_error);
  const auto count = [&](media::FileResult result) { return std::count(results.begin(), results.end(), result); };

  if (!arguments.quiet || count(failed) + count(damaged) + count(not_done) > 0) {
    print_line(fmt::format("{} done ({} from damaged input), {} skipped, {} failed", count(done) + count(damaged),
                           count(damaged), count(skipped), count(failed)));
  }
  for (const auto& [result, label] : {std::pair{damaged, "  damaged: "}, std::pair{failed, "  failed: "}}) {
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (results[index] == result) print_line(label + requests[index].input);
    }
  }
  if (count(not_done) > 0) {
    print_line(
        fmt::format("{} not done, since the device failed; --skip-existing goes on from there", count(not_done)));
  }
  if (count(failed) + count(not_done) > 0) return kFailed;
  return count(damaged) > 0 ? kDamaged : kDone;
}

ExitStatus run(int argc, const char* const* argv) {
  media::reserve_standard_streams();
  const std::optional<Arguments> arguments = parse_arguments(argc, argv);
  if (!arguments) return kDone;
  if (arguments->list_devices) {
    for (const DeviceInfo& each : list_devices()) {
      fmt::print("{:<8} {}\n", to_string(each.device), each.name);
      if (!each.warning.empty()) print_line("avdenoise: warning: " + each.warning);
    }
    return kDone;
  }
  for (const std::string& warning : arguments->warnings) print_line("avdenoise: warning: " + warning);
  media::remove_pending_files_on_signals();
  return arguments->output_directory.empty() ? run_one(*arguments) : run_batch(*arguments);
}

}  // namespace
}  // namespace avdenoise::cli

int main(int argc, char** argv) {
  namespace cli = avdenoise::cli;
  try {
    return cli::run(argc, argv);
  } catch (const avdenoise::media::UsageError& error) {
    cli::print_error(error);
    cli::print_line("See avdenoise --help.");
    return cli::kWrongUsage;
  } catch (const std::exception& error) {
    cli::print_error(error);
    return cli::kFailed;
  }
}
