#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <iostream>

#include "avdenoise/error.hpp"
#include "choices.hpp"
#include "values.hpp"

namespace avdenoise::cli {
namespace {

using media::UsageError;
using Text = const std::string&;

constexpr const char* kExpertGroup = "Expert";
constexpr const char* kUsage = R"(Usage: avdenoise IN OUT [options]
       avdenoise --output-dir DIR IN... [options]

OUT's extension picks the container. - is Y4M on stdin or stdout.
avdenoise-farm spreads one film over several GPUs or machines.
)";
constexpr const char* kExamples = R"(Examples:
  avdenoise in.mkv out.mkv                        measure the noise and remove it
  avdenoise in.mkv --preview p.png --strength 1.3 judge a setting on one frame
  avdenoise --output-dir clean *.mp4              a whole folder
  avdenoise in.mp4 - | x265 --y4m - -o out.hevc   feed another encoder

Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but the input was damaged.)";

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App*, std::string) const override { return kUsage; }
  std::string make_positionals(const CLI::App*) const override { return ""; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

class Parser {
 public:
  Parser() {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.get_formatter()->column_width(28);
    app_.footer(kExamples);
    app_.set_help_flag();
    app_.add_option("files", files_);
    add_denoising_options();
    add_judging_options();
    add_output_options();
    add_running_options();
    add_expert_options();
  }

  std::optional<Arguments> parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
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
    }
    if (result_.list_devices) return result_;
    assign_files();
    refuse_ignored_options();
    check_ranges();
    return result_;
  }

 private:
  static std::nullopt_t print(Text text) {
    std::cout << text;
    return std::nullopt;
  }

  /// Values are stored in the order in which the options are added here, whatever their order on the command line.
  CLI::Option* add(const char* name, Text value_name, const char* help, const std::function<void(Text)>& store) {
    const auto store_all = [=](const CLI::results_t& values) {
      for (Text value : values) {
        try {
          store(value);
        } catch (const std::exception& error) {
          throw UsageError(std::string(name) + " '" + value + "': " + error.what());
        }
      }
      return true;
    };
    return app_.add_option(name, store_all, help)->type_name(value_name)->group(group_)->take_all();
  }

  template <class Number, class Target>
  CLI::Option* add_number(const char* name, Target& target, const char* help) {
    return add(name, std::is_integral_v<Number> ? "N" : "X", help,
               [&](Text text) { target = read_number<Number>(text); });
  }

  template <class Choices, class Target>
  CLI::Option* add_choice(const char* name, const Choices& choices, Target& target, const char* help) {
    return add(name, list_words(choices), help, [&](Text text) { target = read_choice(choices, text); });
  }

  CLI::Option* add_name(const char* name, Text value_name, std::string& target, const char* help) {
    return add(name, value_name, help, [&](Text text) {
      expect(!text.empty(), "a name");
      target = text;
    });
  }

  CLI::Option* add_flag(const char* name, const char* help, const std::function<void()>& store) {
    return app_.add_flag_callback(name, store, help)->group(group_);
  }

  void add_denoising_options() {
    group_ = "Denoising";
    add("--strength", "X", "Under 1 (default) keeps grain, over 1 is smoother",
        [this](Text text) { options_.luma_strength = options_.chroma_strength = read_number<float>(text); });
    add_number<float>("--luma-strength", options_.luma_strength, "For luma alone; 0 leaves it bit for bit");
    add_number<float>("--chroma-strength", options_.chroma_strength, "For chroma alone");
    add_choice("--preset", kPresets, options_.preset, "Speed against quality (medium)");
    add("--sigma", "N|auto", "Noise's standard deviation in 8-bit levels (auto)",
        [this](Text text) { options_.luma_sigma_8bit = options_.chroma_sigma_8bit = read_sigma(text); });
    add("--chroma-sigma", "N|auto", "For chroma alone",
        [this](Text text) { options_.chroma_sigma_8bit = read_sigma(text); });
    add_choice("--algorithm", kAlgorithms, options_.algorithm, "nl4d (default) gives the best picture");
    add_number<int>("--temporal-radius", options_.temporal_radius, "Frames used on each side, 0 to 8 (4 for nl4d)");
    add_number<int>("--spatial-radius", options_.spatial_radius, "nl4d's search within a frame, 1 to 16 pixels (5)");
    auto* prefilter = add_choice("--prefilter", kPrefilters, options_.guide, "Match on a smoothed picture (none)");
    add_name("--reference", "FILE", job_.reference, "Match on this clip of the same size and length")
        ->excludes(prefilter);
    add_choice("--field-order", kFieldOrders, job_.field_order, "Override the source's flag (auto)");
  }

  void add_judging_options() {
    group_ = "Judging a setting";
    auto* preview = add("--preview", "FILE.png", "Before, after and difference; OUT is optional",
                        [this](Text text) { result_.preview = read_file_name(text, ".png"); });
    add("--preview-frame", "N", "The frame to preview (the middle one)", [this](Text text) {
      result_.preview_frame = read_frame_index(text);
    })->needs(preview);
    add("--frames", "FIRST:END", "Only these frames, from 0, END excluded",
        [this](Text text) { job_.frames = read_frame_range(text); });
    add("--report", "FILE.json", "Write each frame's noise level and scene",
        [this](Text text) { result_.report = read_file_name(text, ".json"); });
  }

  void add_output_options() {
    group_ = "Output";
    add_name("--codec", "NAME", job_.encoder.codec, "Any FFmpeg encoder (chosen to suit the source)");
    add("--crf", "N", "The encoder's quality; lower is better",
        [this](Text text) { job_.encoder.crf = read_number<double>(text); });
    add("--encoder-option", "KEY=VALUE", "Any option of the encoder; may be repeated",
        [this](Text text) { job_.encoder.options.push_back(split(text, "=", "KEY=VALUE")); });
    add("--depth", "N", "Bits a sample (the source's)",
        [this](Text text) { options_.output_bit_depth = read_depth(text); });
    auto* resize = add("--resize", "WxH", "Resize after denoising; -1 keeps the shape",
                       [this](Text text) { options_.resize = read_size(text); });
    add_choice("--resize-filter", kResizeFilters, resize_filter_, "The filter for --resize (lanczos3)")->needs(resize);
    auto* grain_table =
        add_name("--grain-table", "FILE", job_.grain_table, "Describe the removed noise for an AV1 encoder");
    add_choice("--grain-table-mode", kGrainTableModes, job_.grain_table_mode, "By scene, or one for all (timed)")
        ->needs(grain_table);
    add_flag("--drop-unsupported", "Leave out streams that OUT cannot hold",
             [this] { job_.tracks = media::TrackPolicy::drop_unsupported; });
    add_flag("--video-only", "Leave out all other streams", [this] { job_.tracks = media::TrackPolicy::video_only; });
    add_name("--output-dir", "DIR", result_.output_directory, "Write each IN to a file of its name in DIR");
    auto* overwrite = add_flag("--overwrite", "Replace an existing OUT", [this] { job_.overwrite = true; });
    add_flag("--skip-existing", "Do nothing if OUT exists", [this] {
      result_.skip_existing = true;
    })->excludes(overwrite);
  }

  void add_running_options() {
    group_ = "Running";
    add("--device", "auto|cpu|cuda[:N]", "auto takes a GPU if one works",
        [this](Text text) { options_.device = parse_device(text); });
    add_flag("--hwdec", "Decode with NVDEC and keep frames on the GPU", [this] { job_.hardware_decoding = true; });
    add_flag("--list-devices", "Show the devices that can be used", [this] { result_.list_devices = true; });
    add_number<int>("--threads", options_.threads, "Threads for denoising on the CPU (all cores)");
    add_flag("--quiet", "Print only warnings and errors", [this] { result_.quiet = true; });
    app_.set_version_flag("--version", std::string("avdenoise ") + version(), "Show the version")->group(group_);
    app_.set_help_flag("-h,--help", "Show this help")->group(group_);
    app_.set_help_all_flag("--help-all", "Show the expert options too")->group(group_);
  }

  void add_expert_options() {
    group_ = kExpertGroup;
    MotionOptions& motion = options_.motion;
    add_number<int>("--motion-block-size", motion.block_size, "8, 16 or 32 pixels (16)");
    add_number<int>("--motion-search-radius", motion.search_radius, "At the coarsest level, 1 to 16 (4)");
    add_number<int>("--motion-pyramid-levels", motion.pyramid_levels, "3 to 8 (by frame size)");
    add_number<float>("--motion-confidence-threshold", motion.confidence_threshold_8bit,
                      "Mismatch in 8-bit levels that voids a match (5)");
    add_number<int>("--nlmeans-patch-radius", options_.nlmeans.patch_radius, "1 to 8 (by preset)");
    add_number<int>("--nlmeans-search-radius", options_.nlmeans.search_radius, "1 to 8 (by preset)");
    add_number<float>("--bilateral-spatial-sigma", options_.bilateral.spatial_sigma, "0.5 to 8 pixels");
    add_number<float>("--bilateral-range-sigma", options_.bilateral.range_sigma_8bit, "In 8-bit levels (by the noise)");
  }

  void assign_files() {
    for (Text file : files_) {
      if (file.empty()) throw UsageError("a file name is empty");
    }
    if (!result_.output_directory.empty()) {
      if (files_.empty()) throw UsageError("--output-dir needs at least one input");
      if (std::count(files_.begin(), files_.end(), media::kStandardStream) > 0) {
        throw UsageError("--output-dir cannot read stdin, which has no name");
      }
      refuse({"--reference", "--preview", "--report", "--grain-table"},
             "is about one file, so it cannot be used with --output-dir");
      result_.batch_inputs = files_;
      return;
    }
    if (files_.size() > 2) throw UsageError("too many files; --output-dir takes many inputs");
    if (files_.size() < (result_.preview.empty() ? 2U : 1U)) throw UsageError("expected an input and an output");
    job_.input = files_[0];
    if (files_.size() == 2) job_.output = files_[1];
    const int stdin_readers = (job_.input == media::kStandardStream) + (job_.reference == media::kStandardStream);
    if (stdin_readers * (!job_.output.empty() + !result_.preview.empty()) > 1)
      throw UsageError("stdin can be read only once");
    if (job_.output.empty()) refuse({"--report", "--grain-table"}, "needs an output");
  }

  /// Throws if an option whose name starts with one of `prefixes` was given.
  void refuse(const std::vector<const char*>& prefixes, Text reason) const {
    for (const CLI::Option* option : app_.get_options()) {
      for (const char* prefix : prefixes) {
        if (option->count() > 0 && option->get_name().starts_with(prefix))
          throw UsageError(option->get_name() + " " + reason);
      }
    }
  }

  void refuse_ignored_options() const {
    const Algorithm algorithm = options_.algorithm;
    const std::string ignored = "has no effect with --algorithm " + std::string(word_for(kAlgorithms, algorithm));
    refuse(options_ignored_by(algorithm), ignored);
    if (algorithm != Algorithm::bilateral && options_.guide != Guide::bilateral) {
      refuse({"--bilateral-"}, ignored + " and no --prefilter bilateral");
    }
    if (options_.temporal_radius == 0) refuse({"--motion-"}, "has no effect with --temporal-radius 0");
    if (options_.device.kind == DeviceKind::cpu) refuse({"--hwdec"}, "needs a GPU, not --device cpu");
    if (job_.hardware_decoding) refuse({"--grain-table"}, "reads the noisy frames, which --hwdec keeps on the GPU");
  }

  void check_ranges() {
    if (!job_.reference.empty()) options_.guide = Guide::reference;
    if (options_.resize) options_.resize->filter = resize_filter_;
    Options without_size = options_;  // A side of -1 is not known until the input is.
    without_size.resize.reset();
    try {
      validate(without_size);
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  }

  CLI::App app_{"Removes noise from video. Only the picture changes.\n", "avdenoise"};
  const char* group_ = "";
  std::vector<std::string> files_;
  ResampleFilter resize_filter_ = Resize{}.filter;
  Arguments result_;
  media::Request& job_ = result_.job;
  Options& options_ = job_.options;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) { return Parser().parse(argc, argv); }

}  // namespace avdenoise::cli
