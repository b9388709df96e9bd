#include "tools/vapoursynth/arguments.hpp"

#include <VSConstants4.h>
#include <VSHelper4.h>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "tools/cli/choices.hpp"
#include "tools/cli/values.hpp"

namespace avdenoise::vapoursynth {
namespace {

constexpr const char* kFieldBased = "_FieldBased";

void require(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument(message);
}

/// Gives nothing for an argument that was left out. VapourSynth has checked the types.
struct Reader {
  const VSMap* in;
  const VSAPI* api;

  [[nodiscard]] bool has(const char* name) const { return api->mapNumElements(in, name) > 0; }

  [[nodiscard]] Node node(const char* name) const {
    return {has(name) ? api->mapGetNode(in, name, 0, nullptr) : nullptr, {api}};
  }
  [[nodiscard]] std::optional<int> integer(const char* name) const {
    if (!has(name)) return std::nullopt;
    return api->mapGetIntSaturated(in, name, 0, nullptr);
  }
  [[nodiscard]] std::optional<float> number(const char* name) const {
    if (!has(name)) return std::nullopt;
    return static_cast<float>(api->mapGetFloat(in, name, 0, nullptr));
  }
  [[nodiscard]] std::optional<std::string> text(const char* name) const {
    if (!has(name)) return std::nullopt;
    return std::string(api->mapGetData(in, name, 0, nullptr), api->mapGetDataSize(in, name, 0, nullptr));
  }

  template <class Choices, class Value>
  void choose(const char* name, const Choices& choices, Value& target) const {
    const std::optional<std::string> word = text(name);
    try {
      if (word) target = cli::read_choice(choices, *word);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(name + (" '" + *word + "': ") + error.what());
    }
  }
};

void refuse_ignored_arguments(const Reader& reader, Algorithm algorithm) {
  for (const char* option : cli::options_ignored_by(algorithm)) {
    std::string name = std::string(option).substr(2);
    std::ranges::replace(name, '-', '_');
    require(!reader.has(name.c_str()),
            name + " has no effect with algorithm " + std::string(word_for(cli::kAlgorithms, algorithm)));
  }
  require(!reader.has("prefilter") || !reader.has("reference"), "give prefilter or reference, not both");
}

Options read_options(const Reader& reader) {
  Options options;
  options.luma_sigma_8bit = reader.number("sigma");
  options.chroma_sigma_8bit = reader.number(reader.has("chroma_sigma") ? "chroma_sigma" : "sigma");
  const std::optional<float> strength = reader.number("strength");
  options.luma_strength = reader.number("luma_strength").value_or(strength.value_or(options.luma_strength));
  options.chroma_strength = reader.number("chroma_strength").value_or(strength.value_or(options.chroma_strength));
  reader.choose("preset", cli::kPresets, options.preset);
  reader.choose("algorithm", cli::kAlgorithms, options.algorithm);
  options.temporal_radius = reader.integer("temporal_radius");
  options.spatial_radius = reader.integer("spatial_radius");
  reader.choose("prefilter", cli::kPrefilters, options.guide);
  if (reader.has("reference")) options.guide = Guide::reference;
  options.output_bit_depth = reader.integer("depth");
  options.threads = reader.integer("threads").value_or(options.threads);
  refuse_ignored_arguments(reader, options.algorithm);
  validate(options);
  options.device = select_device(parse_device(reader.text("device").value_or("auto"))).device;
  return options;
}

VideoFormat format_of(const VSVideoInfo& video) {
  require(vsh::isConstantVideoFormat(&video), "the clip must have a constant format and size");
  const VSVideoFormat& samples = video.format;
  require(samples.sampleType == stFloat ? samples.bitsPerSample == kFloatDepth : samples.bitsPerSample <= 16,
          "the clip's samples must be 8 to 16-bit integers or 32-bit floats; convert it with resize");
  VideoFormat format{.width = video.width,
                     .height = video.height,
                     .chroma_shift_x = samples.subSamplingW,
                     .chroma_shift_y = samples.subSamplingH,
                     .bit_depth = samples.bitsPerSample};
  if (samples.colorFamily == cfGray) format.color_model = ColorModel::gray;
  if (samples.colorFamily == cfRGB) format.color_model = ColorModel::rgb;
  validate(format);
  return format;
}

FieldOrder first_field_order(VSNode* clip, const VSAPI* api) {
  std::array<char, 1024> error{};
  const Frame frame(api->getFrame(0, clip, error.data(), error.size()), {api});
  require(frame != nullptr, std::string("the clip's first frame cannot be read: ") + error.data());
  return field_order_of(api->getFramePropertiesRO(frame.get()), api);
}

}  // namespace

Arguments read_arguments(const VSMap* in, const VSAPI* api) {
  const Reader reader{in, api};
  Arguments arguments{.clip = reader.node("clip"), .reference = reader.node("reference")};
  const VSVideoInfo* video = api->getVideoInfo(arguments.clip.get());
  arguments.format = format_of(*video);
  if (arguments.reference) {
    const VSVideoInfo* reference = api->getVideoInfo(arguments.reference.get());
    require(vsh::isSameVideoInfo(video, reference) && video->numFrames == reference->numFrames,
            "reference must have the clip's format, size and length");
  }
  // VapourSynth stretches limited range to 0..1 on the way to float, and the library does not.
  const int depth = reader.integer("depth").value_or(arguments.format.bit_depth);
  require((depth == kFloatDepth) == (arguments.format.bit_depth == kFloatDepth),
          "depth does not convert between integers and floats; use resize");
  arguments.options = read_options(reader);

  std::optional<FieldOrder> field_order;
  reader.choose("field_order", cli::kFieldOrders, field_order);
  arguments.field_order_is_given = field_order.has_value();
  arguments.format.field_order = field_order ? *field_order : first_field_order(arguments.clip.get(), api);
  return arguments;
}

FieldOrder field_order_of(const VSMap* properties, const VSAPI* api) {
  int absent = 0;
  const std::int64_t value = api->mapGetInt(properties, kFieldBased, 0, &absent);
  if (value == VSC_FIELD_TOP) return FieldOrder::top_first;
  return value == VSC_FIELD_BOTTOM ? FieldOrder::bottom_first : FieldOrder::progressive;
}

void set_field_order(VSMap* properties, FieldOrder order, const VSAPI* api) {
  const VSFieldBased first_field = order == FieldOrder::top_first ? VSC_FIELD_TOP : VSC_FIELD_BOTTOM;
  api->mapSetInt(properties, kFieldBased, order == FieldOrder::progressive ? VSC_FIELD_PROGRESSIVE : first_field,
                 maReplace);
}

}  // namespace avdenoise::vapoursynth
