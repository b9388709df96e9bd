#include <fmt/core.h>

#include <optional>

#include "avdenoise/denoiser.hpp"
#include "batch_run.hpp"
#include "messages.hpp"
#include "src/media/jobs/parts/parted_job.hpp"
#include "src/media/system/paths.hpp"
#include "src/media/system/process.hpp"
#include "src/media/system/temporary_files.hpp"

namespace avdenoise::cli {
namespace {

ExitStatus run(int argc, const char* const* argv) {
  media::prepare_standard_streams();
  media::allow_long_paths();
  const std::optional<Arguments> arguments = parse_arguments(media::program_arguments(argc, argv));
  if (!arguments) return kDone;
  if (arguments->list_devices) {
    for (const DeviceInfo& each : list_devices()) {
      fmt::print("{:<8} {}\n", to_string(each.device), each.name);
      if (!each.warning.empty()) print_warning(each.warning);
    }
    return kDone;
  }
  if (arguments->farm_step == FarmStep::cores) {
    fmt::print("{}\n", default_threads());
    return kDone;
  }
  for (const std::string& warning : arguments->warnings) print_warning(warning);
  media::remove_temporary_files_on_signals();
  if (arguments->farm_step == FarmStep::part) {
    Console console(arguments->request, true);
    media::make_parts_as_worker(arguments->request, arguments->farm_frames, console);
    return kDone;
  }
  if (arguments->analyzes) return run_analysis(*arguments);
  return arguments->output_directory.empty() ? run_one(*arguments) : run_batch(*arguments);
}

}  // namespace
}  // namespace avdenoise::cli

int main(int argc, char** argv) {
  namespace cli = avdenoise::cli;
  try {
    return cli::run(argc, argv);
  } catch (const std::exception& error) {
    cli::print_error(error);
    if (cli::status_of(error) == cli::kWrongUsage) cli::print_note(cli::kHelpHint);
    return cli::status_of(error);
  }
}
