#include "src/library/stages/noise/noise.hpp"

namespace avdenoise {
namespace {

/// Up to three successive frames with different noise, as near to `frame` as can be, with the middle one as center.
Window frames_to_compare(const Timeline& timeline, std::int64_t frame, Reach reach) {
  const Window wide = timeline.window(frame, 1, reach, Timeline::Ends::slide);
  const auto is_fresh = [&](int place) {
    return timeline.is_fresh_between(wide.frames[place], wide.frames[place + 1]);
  };
  int first = wide.center;
  int last = wide.center;
  while (first > 0 && is_fresh(first - 1)) --first;
  while (last + 1 < wide.count && is_fresh(last)) ++last;

  Window window{.count = last - first + 1, .center = (last - first) / 2};
  std::copy_n(wide.frames.begin() + first, window.count, window.frames.begin());
  return window;
}

}  // namespace

Needs NoiseMeter::needs() const {
  const auto [before, after] = reach();
  return {.reads = {{&samples_, before, after},
                    {&pyramids_, before, after},
                    {&motion_, before, after},
                    {&scenes_, before, after}},
          .awaited_within = kAwaitedWithin};
}

void NoiseMeter::lay_out(Arenas& arenas, int kept) {
  for (QueueState& state : queue_states_) {
    state.samples = arenas.device.take<NoiseSamples>(setup_.plane_count);
    state.scratch = arenas.device.take<NoiseMeasureJob::Scratch>(setup_.plane_count);
  }
  results_.resize(kept);
  for (NoiseMeasurement*& result : results_) result = arenas.device.take<NoiseMeasurement>(kColorPlanes);
}

void NoiseMeter::start() {
  for (std::unique_ptr<Fence>& fence : sampled_) fence = context_.backend.make_fence();
  for (std::size_t i = 0; i < queue_states_.size(); ++i) {
    queue_states_[i].queue = context_.queues.noise[i];
    queue_states_[i].measured = context_.backend.make_fence();
  }
}

Queue NoiseMeter::join() const {
  queue_states_[1].measured->hold(queue_states_[0].queue);
  return queue_states_[0].queue;
}

void NoiseMeter::process(std::int64_t frame) {
  Fence& sampled = *sampled_[frame];
  sampled.hold(context_.queues.filter);
  if (scenes_.timeline().source(frame) != frame) return;
  const Window window = frames_to_compare(scenes_.timeline(), frame, reach());
  const std::int64_t center = window.frames[window.center];
  std::swap(queue_states_[0], queue_states_[1]);
  const QueueState& state = queue_states_[0];
  NoiseSampleJob job{.plane_count = setup_.plane_count,
                     .luma = pyramids_[center].levels[0],
                     .seed = window.count > 1 ? static_cast<std::uint32_t>(frame) : 0,
                     .bases = context_.bases,
                     .samples = state.samples};
  for (int plane = 0; plane < setup_.plane_count; ++plane) {
    job.targets[plane] = {setup_.extents[plane], setup_.scale_of(plane), samples_[center][plane].data};
  }
  for (int place = 0; place < window.count; ++place) {
    if (place == window.center) continue;
    for (int plane = 0; plane < setup_.plane_count; ++plane) {
      job.targets[plane].others[job.other_count] = samples_[window.frames[place]][plane].data;
    }
    job.fields[job.other_count++] = motion_.into(window, place, 0);
  }

  context_.backend.run(state.queue, job);
  sampled.signal(state.queue);
  context_.backend.run(state.queue, NoiseMeasureJob{state.samples, setup_.plane_count, context_.estimator,
                                                    state.scratch, results_[frame]});
  state.measured->signal(state.queue);
}

Needs NoiseStage::needs() const {
  return {.reads = {{&meter_, reach().before, reach().after}, {&scenes_, reach().before, reach().after}}};
}

void NoiseStage::lay_out(Arenas& arenas, int kept) {
  slots_.resize(kept);
  for (Slot& slot : slots_) {
    slot.models = arenas.device.take<NoiseModel>(kColorPlanes);
    slot.host_models = arenas.host.take<NoiseModel>(kColorPlanes);
  }
}

void NoiseStage::start() {
  for (Slot& slot : slots_) slot.modeled = context_.backend.make_fence();
}

const NoiseModel* NoiseStage::models(std::int64_t frame, Queue queue) const {
  slots_[frame].modeled->hold(queue);
  return slots_[frame].models;
}

void NoiseStage::process(std::int64_t frame) {
  if (scenes_.timeline().source(frame) != frame) return;
  const Window window = scenes_.timeline().window(frame, reach().before, reach(), Timeline::Ends::stop);
  Slot& slot = slots_[frame];
  NoiseModelJob job{.measurement_count = window.count,
                    .center = window.center,
                    .plane_count = setup_.plane_count,
                    .chroma_scale = setup_.chroma_scale,
                    .fixed_sigma = setup_.fixed_sigmas,
                    .network = context_.estimator,
                    .models = slot.models};
  for (int place = 0; place < window.count; ++place) job.measurements[place] = meter_[window.frames[place]];
  const Queue queue = meter_.join();
  context_.backend.run(queue, job);
  context_.backend.copy_bytes(queue, slot.host_models, slot.models, sizeof(NoiseModel) * kColorPlanes);
  slot.modeled->signal(queue);
}

}  // namespace avdenoise
