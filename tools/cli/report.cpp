#include "report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "src/library/options/table.hpp"
#include "src/library/options/text.hpp"

namespace avdenoise::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A float has more digits as a double than it means.
double rounded(double value) { return std::round(value * 1000) / 1000; }

Json to_json(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<int>(&value)) return *integer;
  if (const auto* number = std::get_if<float>(&value)) return rounded(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return nullptr;
}

/// File names need not be UTF-8, but JSON must.
std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json describe_options(const media::Request& job) {
  Json options;
  for (const OptionRow& row : option_table()) {
    if (!row.field.is_shorthand) options[std::string(row.name)] = to_json(row.field.get(job.options));
  }
  options["reference"] = job.reference.empty() ? Json() : Json(job.reference);
  options["field_order"] = word_for(kFieldOrders, job.field_order);
  options["hwdec"] = job.hardware_decoding;
  return options;
}

Json describe_frame(const media::FrameRecord& frame, int scene) {
  Json sigma = Json::array();
  for (const float level : frame.sigma_8bit) sigma.push_back(rounded(level));
  return {{"index", frame.index}, {"scene", scene}, {"sigma", sigma}, {"repeat", frame.is_repeat}};
}

}  // namespace

Report::Report(const std::string& path)
    : path_(path), file_(media::blaming(path, [&] { return media::PendingFile(path, true); })) {}

void Report::write(const media::Request& job, const media::Plan& plan, const media::Outcome& outcome, double seconds) {
  const Json summary{
      {"version", version()},
      {"input", job.input},
      {"output", job.output},
      {"device", to_string(plan.device.device)},
      {"device_name", plan.device.name},
      {"options", describe_options(job)},
      {"width", plan.format.width},
      {"height", plan.format.height},
      {"pixel_format", plan.pixel_format},
      {"encoder", plan.encoder},
      {"seconds", rounded(seconds)},
      {"fps", rounded(static_cast<double>(outcome.frames) / seconds)},
      {"damage", outcome.damage},
      {"warnings", warnings_},
      {"frames", Json::array()},
  };
  // Frames go in one a line, and one at a time: as one JSON value, a film's would take a hundred megabytes.
  std::string text = dump(summary, 2);
  text.erase(text.rfind(']'));
  media::blaming(path_, [&] {
    file_.write(text);
    int scene = 0;
    for (const media::FrameRecord& frame : frames_) {
      const bool is_first = &frame == frames_.data();
      if (frame.starts_scene && !is_first) ++scene;
      file_.write((is_first ? "\n    " : ",\n    ") + dump(describe_frame(frame, scene), -1));
    }
    file_.write("\n  ]\n}\n");
    file_.sync();
  });
}

void Report::commit() {
  media::blaming(path_, [&] { file_.commit(); });
}

}  // namespace avdenoise::cli
