#include "report.hpp"

#include "avdenoise/named_options.hpp"
#include "json.hpp"
#include "values.hpp"

namespace avdenoise::cli {
namespace {

Json to_json(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<int>(&value)) return *integer;
  if (const auto* number = std::get_if<float>(&value)) return rounded(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return nullptr;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json describe_sigmas(const std::array<float, 3>& sigma_8bit) {
  Json sigma = Json::array();
  for (const float level : sigma_8bit) sigma.push_back(rounded(level));
  return sigma;
}

Json describe_options(const media::Request& request, const media::Plan& plan) {
  Json options;
  for (const OptionInfo& row : option_list()) {
    if (row.is_shorthand || row.section == OptionSection::library) continue;
    options[row.name] = to_json(option_value(request.options, row.name));
  }
  options["reference"] = text_or_null(request.reference);
  options["mask"] = text_or_null(request.mask);
  options["zone"] = Json::array();
  for (const media::Zone& zone : request.zones) options["zone"].push_back(zone.text);
  options["field_order"] = word_for(kFieldOrders, request.field_order);
  options["hwdec"] = request.hardware_decoding;
  options["crop"] = plan.crop ? Json(plan.crop->text()) : Json();
  options["vf_before"] = text_or_null(request.graph_before);
  options["vf_after"] = text_or_null(request.graph_after);
  options["keep_grain"] = request.keeps_grain;
  return options;
}

Json describe_frame(const media::FrameRecord& frame, int scene, bool has_image_number) {
  constexpr double kShareSteps = 1e9;  // One pixel of the largest frame still shows.
  Json json{{"index", frame.index},
            {"scene", scene},
            {"sigma", describe_sigmas(frame.sigma_8bit)},
            {"codec_sigma", describe_sigmas(frame.codec_sigma_8bit)},
            {"repeat", frame.is_repeat},
            {"repaired_share", rounded(frame.repaired_share, kShareSteps)},
            {"exposure_change", rounded(frame.exposure_change, 1e4)}};
  if (has_image_number) json["image_number"] = frame.image_number;
  return json;
}

}  // namespace

std::string analysis_line(const std::string& input, const media::Analysis& analysis) {
  constexpr std::array kCombings{"none", "interlaced", "telecined"};
  const Json line{
      {"input", input},
      {"sigma", describe_sigmas(analysis.sigma_8bit)},
      {"crop", analysis.crop.text()},
      {"width", analysis.width},
      {"height", analysis.height},
      {"pixel_format", analysis.pixel_format},
      {"frame_rate", rounded(analysis.frame_rate)},
      {"frames", analysis.frames ? Json(*analysis.frames) : Json()},
      {"field_order", word_for(kFieldOrders, std::optional(analysis.field_order))},
      {"combing", kCombings[static_cast<std::size_t>(analysis.combing)]},
      {"shown_field_order",
       analysis.shown_field_order ? Json(word_for(kFieldOrders, analysis.shown_field_order)) : Json()},
  };
  return dump(line) + '\n';
}

Report::Report(const std::string& path, bool may_be_killed) : path_(path) {
  media::blaming(path, [&] { file_.emplace(path, true); });
  if (may_be_killed && !file_->temporary_path().empty()) file_.reset();
}

void Report::write(const media::Request& request, const media::Plan& plan, const media::Outcome& outcome,
                   double seconds) {
  const Json summary{
      {"version", version()},
      {"input", request.input},
      {"output", request.output},
      {"device", to_string(plan.device.device)},
      {"device_name", plan.device.name},
      {"options", describe_options(request, plan)},
      {"width", plan.format.width},
      {"height", plan.format.height},
      {"pixel_format", plan.pixel_format},
      {"encoder", plan.encoder},
      {"seconds", rounded(seconds)},
      {"fps", rounded(static_cast<double>(outcome.frames - plan.kept_frames) / seconds)},
      {"damage", outcome.damage},
      {"warnings", warnings_},
      {"frames", Json::array()},
  };
  // Frames go in one a line, and one at a time: as one JSON value, a film's would take a hundred megabytes.
  std::string text = dump(summary, 2);
  text.erase(text.rfind(']'));
  media::blaming(path_, [&] {
    if (!file_) file_.emplace(path_, true);
    file_->write(text);
    int scene = 0;
    for (const media::FrameRecord& frame : frames_) {
      const bool is_first = &frame == frames_.data();
      if (frame.starts_scene && !is_first) ++scene;
      file_->write((is_first ? "\n    " : ",\n    ") + dump(describe_frame(frame, scene, plan.has_image_numbers)));
    }
    file_->write("\n  ]\n}\n");
    file_->sync();
  });
}

void Report::commit() {
  media::blaming(path_, [&] { file_->commit(); });
}

}  // namespace avdenoise::cli
