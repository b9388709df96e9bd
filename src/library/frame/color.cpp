#include "src/library/frame/color.hpp"

#include "src/library/frame/format.hpp"

namespace avdenoise {
namespace {

using Matrix = std::array<std::array<float, kColorPlanes>, kColorPlanes>;

// The rows are orthogonal, so independent noise stays independent, and each spans 255 levels.
constexpr Matrix kToOpponent{{{1 / 3.F, 1 / 3.F, 1 / 3.F}, {0.5F, 0, -0.5F}, {0.25F, -0.5F, 0.25F}}};
constexpr Matrix kFromOpponent{{{1, 1, 2 / 3.F}, {1, 0, -4 / 3.F}, {1, -1, 2 / 3.F}}};
constexpr Matrix kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
constexpr float kNeutralLevel = 128;

/// A sample `s` stands for `s * scale + offset` levels.
struct Coding {
  float scale;
  float offset;
};

/// Of the samples before any shift into the high bits.
Coding coding_of(const VideoFormat& format, int component) {
  if (format.bit_depth == kFloatDepth) return {255, is_chroma(format, component) ? kNeutralLevel : 0};
  if (component == color_count(format)) return {255.F / static_cast<float>((1 << format.bit_depth) - 1), 0};
  return {1.F / static_cast<float>(1 << (format.bit_depth - 8)), 0};
}

Coding stored_coding_of(const VideoFormat& format, int component) {
  Coding coding = coding_of(format, component);
  coding.scale /= static_cast<float>(1 << storage_shift(format));
  return coding;
}

/// The output's coding, which for full range takes the input's white to the output's, and neutral chroma to neutral.
Coding output_coding_of(const VideoFormat& input, const VideoFormat& output, int component) {
  if (!input.full_range || !output.full_range) return coding_of(output, component);
  const auto white = [](const VideoFormat& format) {
    return format.bit_depth == kFloatDepth ? 1.F : static_cast<float>((1 << format.bit_depth) - 1);
  };
  const float scale = coding_of(input, component).scale * (white(input) / white(output));
  const float neutral = output.bit_depth == kFloatDepth ? 0 : (white(output) + 1) / 2;
  return {scale, is_chroma(output, component) ? kNeutralLevel - neutral * scale : 0};
}

bool is_rgb(const VideoFormat& format) { return format.color_model == ColorModel::rgb; }

}  // namespace

IngestJob make_ingest_job(const VideoFormat& format, const FrameView& frame, int field, const SamplePlanes& planes) {
  const Matrix& matrix = is_rgb(format) ? kToOpponent : kIdentity;
  IngestJob job{.type = sample_type(format), .target_count = color_count(format)};
  for (int plane = 0; plane < job.target_count; ++plane) {
    IngestJob::Target& target = job.targets[plane];
    target.plane = planes[plane];
    target.bias = (is_rgb(format) && plane > 0 ? kNeutralLevel : coding_of(format, plane).offset) * kSamplesPerLevel;
    for (int component = 0; component < job.target_count; ++component) {
      if (matrix[plane][component] == 0) continue;
      target.terms[target.term_count++] = {
          channel_of(format, frame, component, field),
          matrix[plane][component] * stored_coding_of(format, component).scale * kSamplesPerLevel,
          float_low(format, component)};
    }
  }
  return job;
}

EgressJob make_egress_job(const VideoFormat& input_format, const FrameView& input, const VideoFormat& output_format,
                          const FrameView& output, int field, const Corrections& corrections) {
  const Matrix& matrix = is_rgb(input_format) ? kFromOpponent : kIdentity;
  EgressJob job{.input_type = sample_type(input_format),
                .output_type = sample_type(output_format),
                .max_code = std::exp2(static_cast<float>(output_format.bit_depth)) - 1,
                .output_shift = storage_shift(output_format),
                .target_count = component_count(input_format)};
  for (int component = 0; component < job.target_count; ++component) {
    const Coding from = stored_coding_of(input_format, component);
    const Coding to = output_coding_of(input_format, output_format, component);
    EgressJob::Target& target = job.targets[component];
    target.input = channel_of(input_format, input, component, field);
    target.output = channel_of(output_format, output, component, field);
    target.float_low = float_low(input_format, component);
    target.gain = from.scale / to.scale;
    target.bias = (from.offset - to.offset) / to.scale;
    for (int plane = 0; plane < kColorPlanes && component < color_count(input_format); ++plane) {
      if (matrix[component][plane] == 0 || corrections[plane].data == nullptr) continue;
      target.terms[target.term_count++] = {corrections[plane], matrix[component][plane] / to.scale};
    }
  }
  return job;
}

float float_low(const VideoFormat& format, int component) { return is_chroma(format, component) ? -0.5F : 0; }

std::array<float, kColorPlanes> float_steps(const VideoFormat& format, int component) {
  std::array<float, kColorPlanes> steps = (is_rgb(format) ? kFromOpponent : kIdentity)[component];
  for (float& step : steps) step /= coding_of(format, component).scale * kSamplesPerLevel;
  return steps;
}

bool survives_ingest(const VideoFormat& format) {
  return !is_rgb(format) && !format.has_alpha && format.bit_depth != kFloatDepth;
}

void read_working_planes(EgressJob& job, const VideoFormat& input_format, const SamplePlanes& planes) {
  job.input_type = SampleType::uint16;
  for (int plane = 0; plane < job.target_count; ++plane) {
    EgressJob::Target& target = job.targets[plane];
    target.input.data = reinterpret_cast<std::byte*>(planes[plane].data);
    target.input.stride_bytes = planes[plane].stride * static_cast<std::ptrdiff_t>(sizeof(Sample));
    target.input.step = 1;
    // Ingest multiplied by this power of two, so nothing is rounded.
    target.gain /= stored_coding_of(input_format, plane).scale * kSamplesPerLevel;
  }
}

void add_dither(EgressJob& job, std::int64_t frame, int field) {
  // Components share the pattern, so that gray RGB stays gray. 17 steps move it by almost exactly half its range.
  for (EgressJob::Target& target : job.targets)
    target.rounding = {true, static_cast<std::uint32_t>(frame + 17 * field)};
}

float noise_gain(const VideoFormat& format, int plane) {
  const auto& row = (is_rgb(format) ? kToOpponent : kIdentity)[plane];
  return std::hypot(row[0], row[1], row[2]);
}

}  // namespace avdenoise
