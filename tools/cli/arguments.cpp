#include "arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <set>

#include "avdenoise/error.hpp"
#include "flags.hpp"
#include "settings.hpp"
#include "values.hpp"

namespace avdenoise::cli {
namespace {

using media::UsageError;
using Text = const std::string&;

constexpr std::size_t kHelpColumn = 28;
constexpr std::size_t kHelpWidth = 80 - kHelpColumn;

/// Breaks at spaces, into lines that fit beside the flags.
std::string wrapped(std::string text) {
  for (std::size_t start = 0; text.size() - start > kHelpWidth;) {
    const std::size_t space = text.rfind(' ', start + kHelpWidth);
    if (space == std::string::npos || space < start) break;
    text[space] = '\n';
    start = space + 1;
  }
  return text;
}

/// Flags that change no part of a job's video, so that a job goes on whatever they say. The farm's workers need these.
constexpr std::array kFlagsForWorkers{"--frames-in-flight", "--gpu-memory", "--hwdec", "--keep-dates",
                                      "--resume-every"};
/// And they do not need these.
constexpr std::array kFlagsForLeader{
    "--audio-codec",   "--config",        "--container", "--device",           "--jobs",          "--keep-smaller",
    "--output-dir",    "--overwrite",     "--preview",   "--preview-exposure", "--preview-frame", "--preview-region",
    "--preview-video", "--progress",      "--quiet",     "--recursive",        "--report",        "--resume",
    "--skip-below",    "--skip-existing", "--threads"};

void store_farm_step(Arguments& to, Text text) {
  constexpr std::array<Choice<FarmStep>, 3> kSteps{
      {{"cores", FarmStep::cores}, {"lead", FarmStep::lead}, {"lead-anew", FarmStep::lead_anew}}};
  const bool is_part = text.starts_with("part:");
  to.farm_step = is_part ? FarmStep::part : read_choice(kSteps, text);
  if (is_part) to.farm_frames = read_frame_range(split(text, ":", "part:FIRST:END").second);
}

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App*, std::string) const override {
    return fmt::format("Usage: {}\n\n{}\n", fmt::join(kUsages, "\n       "), fmt::join(kNotes, "\n"));
  }
  std::string make_positionals(const CLI::App*) const override { return ""; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

class Parser {
 public:
  Parser() {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.get_formatter()->column_width(kHelpColumn);
    app_.footer(fmt::format("Examples:\n  {}\n\nExit status: {}", fmt::join(kExamples, "\n  "), kExitStatuses));
    app_.set_help_flag();
    app_.allow_windows_style_options(false);  // A name may start with a slash there too.
    app_.add_option("files", files_);
    for (const FlagGroup& group : flag_groups()) {
      for (const Flag& flag : group.flags) {
        CLI::Option* option = add(flag)->group(std::string(group.heading));
        flags_.push_back(flag);
        if (!flag.needs.empty()) option->needs(flag.needs);
        if (!flag.excludes.empty()) option->excludes(flag.excludes);
      }
    }
    add({"--farm", "STEP", "", store_farm_step})->group("");
    request_.given = GivenOptions(flag_name);
  }

  std::optional<Arguments> parse(const std::vector<std::string>& command_line) {
    words_ = with_settings(command_line, flags_);
    try {
      std::vector<std::string> last_first(words_.all.rbegin(), words_.all.rend());
      app_.parse(last_first);
      if (result_.list_devices || result_.farm_step == FarmStep::cores) return result_;
      assign_files();
      settle_parts();
      settle_options();
    } catch (const CLI::CallForHelp&) {
      for (CLI::Option* option : app_.get_options()) {
        if (option->get_group() == kExpertGroup) option->group("");
      }
      return print(app_.help());
    } catch (const CLI::CallForAllHelp&) {
      return print(app_.help());
    } catch (const CLI::CallForVersion& answer) {
      return print(answer.what() + std::string("\n"));
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
    warn_of_idle_flags();
    return result_;
  }

 private:
  static std::nullopt_t print(Text text) {
    std::cout << text;
    return std::nullopt;
  }

  /// Values are stored in the order in which the flags are added, whatever their order on the command line.
  CLI::Option* add(const Flag& flag) {
    const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
    const std::string help = wrapped(flag.help);
    if (flag.name == "--version") return app_.set_version_flag(names, std::string("avdenoise ") + version(), help);
    if (flag.name == "--help") return app_.set_help_flag(names, help);
    if (flag.name == "--help-all") return app_.set_help_all_flag(names, help);
    if (flag.form.empty()) return app_.add_flag_callback(names, [=, this] { store(flag, ""); }, help);
    const auto store_all = [=, this](const CLI::results_t& values) {
      for (Text value : values) store(flag, value);
      return true;
    };
    return app_.add_option(names, store_all, help)->type_name(flag.form)->take_all();
  }

  void store(const Flag& flag, Text value) {
    try {
      flag.store(result_, value);
    } catch (const std::invalid_argument& error) {
      throw UsageError(place_of(flag.name) + flag.name + " '" + value + "': " + error.what());
    } catch (const Error& error) {
      throw UsageError(place_of(flag.name) + error.what());
    }
    if (std::ranges::count(kFlagsForLeader, flag.name) > 0 || flag.name == "--farm") return;
    const bool shapes_parts = std::ranges::count(kFlagsForWorkers, flag.name) == 0;
    std::vector<std::string>& words = shapes_parts ? parts_.options : result_.worker_options;
    words.push_back(flag.name);
    if (!flag.form.empty()) words.push_back(value);
    if (flag.form == "FILE" && flag.name != "--grain-table") parts_.other_inputs.push_back(value);
  }

  /// What a message about the flag starts with, if a settings file gave it.
  [[nodiscard]] std::string place_of(Text flag) const {
    return words_.places.contains(flag) ? words_.places.at(flag) + ": " : "";
  }

  void assign_files() {
    for (Text file : files_) {
      if (file.empty()) throw UsageError("a file name is empty");
    }
    if (!result_.preview.is_wanted()) {
      refuse({"--preview-frame", "--preview-region", "--preview-exposure"}, "requires --preview or --preview-video");
    }
    if (result_.analyzes) {
      if (files_.empty()) throw UsageError("--analyze needs at least one input");
      refuse({"--output-dir", "--preview", "--preview-video", "--report", "--grain-table", "--hwdec"},
             "cannot be used with --analyze, which only prints");
      result_.batch_inputs = files_;
      return;
    }
    if (!result_.output_directory.empty()) {
      if (files_.empty()) throw UsageError("--output-dir needs at least one input");
      if (std::count(files_.begin(), files_.end(), media::kStandardStream) > 0) {
        throw UsageError("--output-dir cannot read stdin, which has no name");
      }
      if (request_.mask == media::kStandardStream) throw UsageError("a batch cannot read its mask from stdin");
      refuse({"--reference", "--preview", "--preview-video", "--grain-table"},
             "is about one file, so it cannot be used with --output-dir");
      result_.batch_inputs = files_;
      return;
    }
    refuse({"--recursive", "--jobs"}, "needs --output-dir or --analyze");
    if (files_.size() > 2) throw UsageError("too many files; --output-dir takes many inputs");
    if (files_.size() < (result_.preview.is_wanted() ? 1U : 2U)) throw UsageError("expected an input and an output");
    request_.input = files_[0];
    if (files_.size() == 2) request_.output = files_[1];
    const auto stdin_readers =
        std::ranges::count(std::array{request_.input, request_.reference, request_.mask}, media::kStandardStream);
    if (stdin_readers * (!request_.output.empty() + result_.preview.is_wanted()) > 1)
      throw UsageError("stdin can be read only once");
    if (request_.output.empty()) refuse({"--report", "--grain-table", "--skip-below", "--resume"}, "needs an output");
  }

  [[nodiscard]] bool has(Text flag) const { return app_.count(flag) > 0; }

  void refuse(const std::vector<std::string>& flags, Text reason) const {
    for (Text flag : flags) {
      if (has(flag)) throw UsageError(place_of(flag) + flag + " " + reason);
    }
  }

  void settle_parts() {
    const bool is_batch = !result_.output_directory.empty();
    if (result_.farm_step != FarmStep::none) {
      refuse({"--frames"}, "cannot be used: the farm chooses the ranges");
      refuse({"--preview", "--preview-video", "--analyze"}, "cannot be used with the farm; ask avdenoise itself");
      if (result_.farm_step != FarmStep::part) refuse({"--progress"}, "cannot be used with the farm");
      result_.jobs = 1;
    } else if (!result_.resumes || result_.analyzes) {
      if (!result_.resumes) refuse({"--resume-every"}, "needs --resume");
      return;
    } else if (is_batch) {
      refuse({"--overwrite"}, "cannot be used with --resume in a batch, which keeps the outputs that exist");
    }
    if (is_batch && !request_.overwrite) request_.skip_existing = true;
    parts_.seconds = result_.part_seconds;
    parts_.keeps_frame_records = !result_.report.empty();
    parts_.saves_on_interruption = result_.farm_step == FarmStep::none;  // A worker must free its GPU at once.
    request_.parts = parts_;
  }

  void settle_options() {
    if (result_.farm_step == FarmStep::lead || result_.farm_step == FarmStep::lead_anew) {
      request_.hardware_decoding = false;  // Only the workers have GPUs.
    }
    request_.options = request_.given.options();
    if (request_.options.device.kind == DeviceKind::cpu && request_.hardware_decoding)
      refuse({"--hwdec"}, "needs a GPU, not --device cpu");
    if (has("--hwdec")) {
      refuse({"--grain-table", "--keep-grain", "--crop", "--vf-before"},
             "reads the noisy frames, which --hwdec keeps on the GPU");
    }
    if (request_.keeps_grain) refuse({"--grain-table"}, "is for a later encoding, and --keep-grain for this one");
    Options without_size = request_.options;  // A side of -1 is not known until the input is.
    without_size.resize.reset();
    validate(without_size);
  }

  /// The table's options are judged later, when the video's format is known.
  void warn_of_idle_flags() {
    const auto warn = [this](Text flag, const char* reason) {
      if (has(flag)) result_.warnings.push_back(flag + " has no effect " + reason);
    };
    if (result_.analyzes) {
      const std::set<std::string> used{"files",   "--analyze",     "--recursive",  "--jobs",   "--device",  "--threads",
                                       "--quiet", "--field-order", "--frame-rate", "--config", "--progress"};
      for (const CLI::Option* option : app_.get_options()) {
        const bool is_hidden = option->get_group().empty();
        if (!is_hidden && !used.contains(option->get_name())) warn(option->get_name(), "with --analyze");
      }
      return;
    }
    if (!request_.output.empty() || !result_.output_directory.empty()) {
      for (const char* flag : {"--drop-unsupported", "--audio-codec"}) {
        if (has("--video-only")) warn(flag, "with --video-only");
      }
      return;
    }
    for (const CLI::Option* option : app_.get_options()) {
      const std::string name = option->get_name();
      const bool is_used =
          name == "--overwrite" || (has("--vf-after") && (name == "--vf-after" || name.starts_with("--resize")));
      if (option->get_group() == kOutputGroup && !is_used) warn(name, "on a preview");
    }
    warn("--hwdec", "on a preview");
    if (result_.preview.frame) warn("--frames", "on a preview whose frame is given");
  }

  CLI::App app_{kSummary + std::string("\n"), "avdenoise"};
  std::vector<Flag> flags_;
  Words words_;
  media::Parting parts_;
  std::vector<std::string> files_;
  Arguments result_;
  media::Request& request_ = result_.request;
};

}  // namespace

std::optional<Arguments> parse_arguments(const std::vector<std::string>& words) {
  return Parser().parse({words.begin() + (words.empty() ? 0 : 1), words.end()});
}

}  // namespace avdenoise::cli
