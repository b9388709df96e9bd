#include "src/library/analysis/noise/noise.hpp"

#include "kernels/common/noise_fit.hpp"

namespace avdenoise {
namespace {

/// Up to three successive frames with different noise, as near to `frame` as can be, with the middle one as center.
Window frames_to_compare(const Stream& stream, std::int64_t frame) {
  const Window wide = stream.timeline.window(frame, 1, stream.setup.noise_reach, Timeline::Ends::slide);
  const auto is_fresh = [&](int place) {
    return stream.timeline.is_fresh_between(wide.frames[place], wide.frames[place + 1]);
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

NoiseMeter::NoiseMeter(const Stream& stream, int length)
    : stream_(stream),
      slots_(length),
      device_memory_(carve(stream.backend, Memory::device,
                           [&](Carver& carver) {
                             for (Lane& lane : lanes_)
                               lane.samples = carver.take<NoiseSamples>(stream.setup.plane_count);
                             for (Slot& slot : slots_) {
                               slot.measurements = carver.take<NoiseMeasurement>(kColorPlanes);
                               slot.models = carver.take<NoiseModel>(kColorPlanes);
                             }
                           })),
      host_memory_(carve(stream.backend, Memory::host, [&](Carver& carver) {
        for (Slot& slot : slots_) slot.host_models = carver.take<NoiseModel>(kColorPlanes);
      })) {
  for (Slot& slot : slots_) slot.modeled = stream.backend.make_fence();
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].queue = stream.queues.noise[i];
    lanes_[i].fitted = stream.backend.make_fence();
  }
}

void NoiseMeter::reset(std::int64_t first) { measured_end_ = modeled_end_ = first; }

void NoiseMeter::advance(bool is_complete) {
  const Timeline& timeline = stream_.timeline;
  for (; measured_end_ + (is_complete ? 0 : stream_.setup.noise_reach) < timeline.decided_end(); ++measured_end_) {
    if (timeline.source(measured_end_) == measured_end_) measure(measured_end_);
  }
  for (; modeled_end_ + (is_complete ? 0 : stream_.setup.noise_window_radius) < measured_end_; ++modeled_end_) {
    if (timeline.source(modeled_end_) == modeled_end_) model(modeled_end_);
  }
}

const NoiseModel* NoiseMeter::models(std::int64_t frame, Queue queue) {
  slots_[frame].modeled->hold(queue);
  return slots_[frame].models;
}

void NoiseMeter::measure(std::int64_t frame) {
  const Setup& setup = stream_.setup;
  const Window window = frames_to_compare(stream_, frame);
  const WorkingFrame& center = stream_.pictures[window.frames[window.center]];
  std::swap(lanes_[0], lanes_[1]);
  const Lane& lane = lanes_[0];
  NoiseSampleJob job{.plane_count = setup.plane_count,
                     .luma = center.levels[0].proxy,
                     .seed = window.count > 1 ? static_cast<std::uint32_t>(frame) : 0,
                     .bases = stream_.bases,
                     .samples = lane.samples};
  for (int plane = 0; plane < setup.plane_count; ++plane) {
    job.targets[plane] = {setup.extents[plane], plane == 0 ? Subsampling{} : setup.chroma_scale,
                          center.samples[plane].data};
  }
  for (int place = 0; place < window.count; ++place) {
    if (place == window.center) continue;
    for (int plane = 0; plane < setup.plane_count; ++plane) {
      job.targets[plane].others[job.other_count] = stream_.pictures[window.frames[place]].samples[plane].data;
    }
    job.fields[job.other_count++] = stream_.motion_into(window, place, 0);
  }
  slots_[frame].is_temporal = job.other_count > 0;

  stream_.backend.run(lane.queue, job);
  stream_.backend.run(lane.queue,
                      NoiseFitJob{lane.samples, setup.plane_count, job.other_count, slots_[frame].measurements});
  lane.fitted->signal(lane.queue);
}

void NoiseMeter::model(std::int64_t frame) {
  const Setup& setup = stream_.setup;
  const int radius = setup.noise_window_radius;
  const Window window = stream_.timeline.window(frame, radius, radius, Timeline::Ends::stop);
  Slot& slot = slots_[frame];
  NoiseModelJob job{.plane_count = setup.plane_count, .fixed_sigma = setup.fixed_sigmas, .models = slot.models};
  // A single frame can mistake texture for noise, so it is heard only where nothing better was measured.
  for (const bool is_temporal : {true, false}) {
    for (int place = 0; place < window.count; ++place) {
      const Slot& other = slots_[window.frames[place]];
      if (other.is_temporal == is_temporal) job.measurements[job.measurement_count++] = other.measurements;
    }
    if (job.measurement_count > 0) break;
  }
  const Queue queue = lanes_[0].queue;
  lanes_[1].fitted->hold(queue);
  stream_.backend.run(queue, job);
  stream_.backend.copy_bytes(queue, slot.host_models, slot.models, sizeof(NoiseModel) * kColorPlanes);
  slot.modeled->signal(queue);
}

}  // namespace avdenoise
