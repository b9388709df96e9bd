#include "src/library/pipeline/ends.hpp"

#include "src/library/options/presets.hpp"
#include "src/library/pipeline/restoration.hpp"
#include "src/library/stages/repair/alignment.hpp"

namespace avdenoise {
namespace {

Tones tone_levels_of(const Setup& setup) {
  Tones levels = kTonePlaces;
  for (float& level : levels) level = mixed(black_level(setup), white_level(setup), level);
  return levels;
}

}  // namespace

bool needs_inputs(const Setup& setup) { return has_repairs(setup.options) || !survives_ingest(setup.format); }

void Ingest::process(std::int64_t frame) {
  IngestJob job = make_ingest_job(setup_.format, frames_[frame], setup_.field, (*this)[frame]);
  job.target_count = plane_count_;
  context_.backend.run(context_.queues.analysis, job);
}

Egress::Egress(const StageContext& context, const Ports& ports, const Analysis& analysis, const Filter* filter,
               const Restoration* restoration)
    : Egress(context, ports, analysis, filter, restoration, tone_levels_of(context.setup)) {}

Egress::Egress(const StageContext& context, const Ports& ports, const Analysis& analysis, const Filter* filter,
               const Restoration* restoration, const Tones& tone_levels)
    : Stage(context),
      ports_(ports),
      analysis_(analysis),
      filter_(filter),
      restoration_(restoration),
      shares_(context, analysis, tone_levels) {}

Needs Egress::needs() const {
  // A repeat has the corrections and the noise of the frame that it repeats.
  const int repeat_reach = setup_.is_temporal() ? Timeline::kRepeatReach : 0;
  Needs needs{.reads = {{&analysis_.samples}, {&analysis_.scenes}, {&analysis_.noise, repeat_reach}},
              .recall = repeat_reach};
  if (filter_ != nullptr) needs.reads.push_back({filter_});
  return needs;
}

void Egress::process(std::int64_t frame) {
  const Queue queue = context_.queues.filter;
  // A finished frame then implies that the host's copy of its noise model has arrived.
  if (analysis_.timeline().source(frame) == frame) analysis_.noise.models(frame, queue);
  if (!ports_.demand.wanted().contains(frame)) return;
  Corrections corrections = filter_ != nullptr ? shares_.by_settings(frame, (*filter_)[frame]) : Corrections{};
  if (restoration_ != nullptr) corrections = restoration_->with_repairs(frame, corrections);
  if (setup_.options.mask) corrections = shares_.by_mask(ports_.masks[frame], corrections);
  EgressJob job = make_egress_job(setup_.format, ports_.inputs[frame], ports_.output_format, ports_.outputs[frame],
                                  setup_.field, corrections);
  if (!needs_inputs(setup_)) read_working_planes(job, setup_.format, analysis_.samples[frame]);
  if (setup_.options.dither) add_dither(job, frame, setup_.field);
  write(job);
}

FrameInfo Egress::describe(std::int64_t frame) const {
  FrameInfo info{.index = frame, .starts_scene = frame == 0};
  if (restoration_ != nullptr) restoration_->describe(info);
  if (ports_.demand.is_idle(frame)) return info;
  const Timeline& timeline = analysis_.timeline();
  info.starts_scene |= frame > context_.first && timeline.link(frame) == Link::cut;
  info.is_repeat = timeline.link(frame) == Link::repeat;
  for (int plane = 0; plane < setup_.plane_count; ++plane) {
    const NoiseModel& model = analysis_.noise.host_models(timeline.source(frame))[plane];
    info.noise[plane] = {model.noise_sigma_8bit / noise_gain(setup_.format, plane), model.spectrum,
                         even_knots(model.brightness_curve), model.temporal_correlation,
                         model.codec_sigma_8bit / noise_gain(setup_.format, plane)};
  }
  return info;
}

}  // namespace avdenoise
