#include "report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "choices.hpp"

namespace avdenoise::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A float has more digits as a double than it means.
double rounded(double value) { return std::round(value * 1000) / 1000; }

Json value_or_auto(const std::optional<int>& value) { return value ? Json(*value) : Json("auto"); }
Json value_or_auto(const std::optional<float>& value) { return value ? Json(rounded(*value)) : Json("auto"); }

/// File names need not be UTF-8, but JSON must.
std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json describe_options(const media::Request& job) {
  const Options& options = job.options;
  return {
      {"algorithm", word_for(kAlgorithms, options.algorithm)},
      {"preset", word_for(kPresets, options.preset)},
      {"sigma", value_or_auto(options.luma_sigma_8bit)},
      {"chroma_sigma", value_or_auto(options.chroma_sigma_8bit)},
      {"luma_strength", rounded(options.luma_strength)},
      {"chroma_strength", rounded(options.chroma_strength)},
      {"temporal_radius", value_or_auto(options.temporal_radius)},
      {"spatial_radius", value_or_auto(options.spatial_radius)},
      {"prefilter", word_for(kPrefilters, options.guide)},
      {"reference", job.reference.empty() ? Json() : Json(job.reference)},
      {"field_order", word_for(kFieldOrders, job.field_order)},
      {"hwdec", job.hardware_decoding},
      {"motion_block_size", options.motion.block_size},
      {"motion_search_radius", options.motion.search_radius},
      {"motion_pyramid_levels", value_or_auto(options.motion.pyramid_levels)},
      {"motion_confidence_threshold", rounded(options.motion.confidence_threshold_8bit)},
      {"nlmeans_patch_radius", value_or_auto(options.nlmeans.patch_radius)},
      {"nlmeans_search_radius", value_or_auto(options.nlmeans.search_radius)},
      {"bilateral_spatial_sigma", value_or_auto(options.bilateral.spatial_sigma)},
      {"bilateral_range_sigma", value_or_auto(options.bilateral.range_sigma_8bit)},
      {"resize_filter", options.resize ? Json(word_for(kResizeFilters, options.resize->filter)) : Json()},
  };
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
  std::string text = to_text(summary, 2);
  text.erase(text.rfind(']'));
  media::blaming(path_, [&] {
    file_.write(text);
    int scene = 0;
    for (const media::FrameRecord& frame : frames_) {
      const bool is_first = &frame == frames_.data();
      if (frame.starts_scene && !is_first) ++scene;
      file_.write((is_first ? "\n    " : ",\n    ") + to_text(describe_frame(frame, scene), -1));
    }
    file_.write("\n  ]\n}\n");
    file_.commit();
  });
}

}  // namespace avdenoise::cli
