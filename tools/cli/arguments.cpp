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
    app_.add_option("files", files_);
    for (const FlagGroup& group : flag_groups()) {
      for (const Flag& flag : group.flags) {
        CLI::Option* option = add(flag)->group(std::string(group.heading));
        if (!flag.needs.empty()) option->needs(flag.needs);
        if (!flag.excludes.empty()) option->excludes(flag.excludes);
      }
    }
    job_.given = GivenOptions(flag_name);
  }

  std::optional<Arguments> parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      if (result_.list_devices) return result_;
      assign_files();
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
    if (flag.form.empty()) return app_.add_flag_callback(names, [=, this] { flag.store(result_, ""); }, help);
    const auto store_all = [=, this](const CLI::results_t& values) {
      for (Text value : values) {
        try {
          flag.store(result_, value);
        } catch (const std::invalid_argument& error) {
          throw UsageError(flag.name + " '" + value + "': " + error.what());
        }
      }
      return true;
    };
    return app_.add_option(names, store_all, help)->type_name(flag.form)->take_all();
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
      refuse({"--reference", "--preview", "--preview-video", "--report", "--grain-table"},
             "is about one file, so it cannot be used with --output-dir");
      result_.batch_inputs = files_;
      return;
    }
    refuse({"--recursive", "--jobs"}, "needs --output-dir or --analyze");
    if (files_.size() > 2) throw UsageError("too many files; --output-dir takes many inputs");
    if (files_.size() < (result_.preview.is_wanted() ? 1U : 2U)) throw UsageError("expected an input and an output");
    job_.input = files_[0];
    if (files_.size() == 2) job_.output = files_[1];
    const int stdin_readers = (job_.input == media::kStandardStream) + (job_.reference == media::kStandardStream);
    if (stdin_readers * (!job_.output.empty() + result_.preview.is_wanted()) > 1)
      throw UsageError("stdin can be read only once");
    if (job_.output.empty()) refuse({"--report", "--grain-table", "--skip-below"}, "needs an output");
  }

  [[nodiscard]] bool has(Text flag) const { return app_.count(flag) > 0; }

  void refuse(const std::vector<std::string>& flags, Text reason) const {
    for (Text flag : flags) {
      if (has(flag)) throw UsageError(flag + " " + reason);
    }
  }

  void settle_options() {
    job_.options = job_.given.options();
    if (job_.options.device.kind == DeviceKind::cpu) refuse({"--hwdec"}, "needs a GPU, not --device cpu");
    if (job_.hardware_decoding) {
      refuse({"--grain-table", "--keep-grain", "--crop", "--vf-before"},
             "reads the noisy frames, which --hwdec keeps on the GPU");
    }
    if (job_.keeps_grain) refuse({"--grain-table"}, "is for a later encoding, and --keep-grain for this one");
    Options without_size = job_.options;  // A side of -1 is not known until the input is.
    without_size.resize.reset();
    validate(without_size);
  }

  /// The table's options are judged later, when the video's format is known.
  void warn_of_idle_flags() {
    const auto warn = [this](Text flag, const char* reason) {
      if (has(flag)) result_.warnings.push_back(flag + " has no effect " + reason);
    };
    if (result_.analyzes) {
      const std::set<std::string> used{"files",     "--analyze", "--recursive",   "--jobs",      "--device",
                                       "--threads", "--quiet",   "--field-order", "--frame-rate"};
      for (const CLI::Option* option : app_.get_options()) {
        if (!used.contains(option->get_name())) warn(option->get_name(), "with --analyze");
      }
      return;
    }
    if (!job_.output.empty() || !result_.output_directory.empty()) {
      if (has("--video-only")) warn("--drop-unsupported", "with --video-only");
      return;
    }
    for (const CLI::Option* option : app_.get_options()) {
      if (option->get_group() == kOutputGroup && (option->get_name() != "--overwrite" || !has("--preview-video")))
        warn(option->get_name(), "on a preview");
    }
    warn("--hwdec", "on a preview");
    if (result_.preview.frame) warn("--frames", "on a preview whose frame is given");
  }

  CLI::App app_{kSummary + std::string("\n"), "avdenoise"};
  std::vector<std::string> files_;
  Arguments result_;
  media::Request& job_ = result_.job;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) { return Parser().parse(argc, argv); }

}  // namespace avdenoise::cli
