#include "src/library/pipeline/wide_range.hpp"

#include <numbers>

#include "src/library/options/presets.hpp"

namespace avdenoise {
namespace {

/// How many components, from each one on, lie on one grid and are filtered together.
int group_size(const VideoFormat& format) { return format.color_model == ColorModel::rgb ? kColorPlanes : 1; }

Tones coded_tone_levels() {
  Tones levels = kTonePlaces;
  for (float& level : levels) level = 255 * wide::coded(level, 0);
  return levels;
}

}  // namespace

Options wide_range_options(Options options) {
  if (has_refiner(options)) options.preset = Preset::fast;
  // A level that the user gave is taken to hold at white.
  constexpr float kSlopeAtWhite = 1 / (std::numbers::sqrt2_v<float> * wide::kSpan);
  for (std::optional<float>* level :
       {&options.luma_sigma_8bit, &options.chroma_sigma_8bit, &options.bilateral.range_sigma_8bit}) {
    if (*level) **level *= kSlopeAtWhite;
  }
  return options;
}

void WideIngest::process(std::int64_t frame) {
  const IngestJob plain = make_ingest_job(setup_.format, frames_[frame], setup_.field, (*this)[frame]);
  const int group = group_size(setup_.format);
  for (int first = 0; first < plane_count_; first += group) {
    // A group's first plane has a term for each of its channels.
    const auto& terms = plain.targets[first].terms;
    WideIngestJob job{.channel_count = group, .float_low = terms[0].float_low, .curve = curve_};
    for (int i = 0; i < group; ++i) job.channels[i] = terms[i].channel;
    for (; job.plane_count < lesser(group, plane_count_); ++job.plane_count) {
      const IngestJob::Target& target = plain.targets[first + job.plane_count];
      job.planes[job.plane_count] = target.plane;
      job.biases[job.plane_count] = target.bias;
      for (int i = 0, channel = 0; i < target.term_count; ++i) {
        while (job.channels[channel].data != target.terms[i].channel.data) ++channel;
        job.gains[job.plane_count][channel] = target.terms[i].gain;
      }
    }
    context_.backend.run(context_.queues.analysis, job);
  }
}

WideEgress::WideEgress(const StageContext& context, const Ports& ports, const Analysis& analysis, const Filter* filter)
    : Egress(context, ports, analysis, filter, nullptr, coded_tone_levels()) {}

void WideEgress::write(const EgressJob& job) const {
  const int group = group_size(setup_.format);
  for (int first = 0; first < setup_.plane_count; first += group) {
    if (job.targets[first].term_count == 0) continue;
    WideEgressJob mix{.target_count = group};
    std::copy_n(job.targets.begin() + first, group, mix.targets.begin());
    context_.backend.run(context_.queues.filter, mix);
  }
}

}  // namespace avdenoise
