#include "src/library/pipeline/field_pipeline.hpp"

#include "src/library/analysis/motion/motion.hpp"
#include "src/library/filters/nl4d/nl4d.hpp"
#include "src/library/filters/nlmeans/nlmeans.hpp"
#include "src/library/frames/bases.hpp"

namespace avdenoise {
namespace {

/// Pictures are needed from the furthest that the frame being finished still reads, to the newest.
int picture_count(const Setup& setup, int in_flight) {
  return greater(setup.read_reach, setup.noise_reach) + in_flight + FieldPipeline::lookahead(setup) + 1;
}

/// Whether the working planes hold all of a frame, so that output can be made from them and the input let go.
bool is_whole_in_pictures(const VideoFormat& format) {
  return format.bit_depth != kFloatDepth && format.color_model != ColorModel::rgb && !format.has_alpha &&
         format.layout == Layout::planar && format.field_order == FieldOrder::progressive;
}

/// The host's records are small, and are kept for longer than anything looks back.
int record_count(const Setup& setup, int in_flight) {
  return picture_count(setup, in_flight) + FieldPipeline::reach(setup);
}

std::unique_ptr<Corrector> make_corrector(const Stream& stream, NoiseMeter& noise) {
  const Setup& setup = stream.setup;
  if (setup.strengths == std::array<float, kColorPlanes>{}) return nullptr;
  if (setup.options.algorithm == Algorithm::nlmeans) return make_nlmeans(stream, noise);
  if (setup.options.algorithm == Algorithm::bilateral) return make_bilateral(stream, noise);
  return make_nl4d(stream, noise);
}

}  // namespace

int FieldPipeline::lookahead(const Setup& setup) {
  return setup.write_reach + setup.context_reach() + kLinkContext + kReadbackDelay;
}

int FieldPipeline::input_count(const Setup& setup, int in_flight) {
  return (is_whole_in_pictures(setup.format) ? kReadbackDelay : lookahead(setup) + in_flight) + 1;
}

int FieldPipeline::reach(const Setup& setup) {
  return setup.is_temporal() ? Timeline::kRepeatReach + setup.write_reach + setup.context_reach() + Timeline::kReach
                             : 0;
}

FieldPipeline::FieldPipeline(Backend& backend, const Queues& queues, const Setup& setup, int in_flight)
    : stream_{backend, queues, setup, Ring<WorkingFrame>(picture_count(setup, in_flight)),
              Timeline(record_count(setup, in_flight))},
      device_memory_(carve(backend, Memory::device,
                           [&](Carver& carver) {
                             for (WorkingFrame& picture : stream_.pictures)
                               picture = carve_working_frame(carver, setup);
                             for (PairSlot& slot : pairs_) slot.on_device = carver.take<PairStatistics>(1);
                             stream_.bases = carver.take<Bases>(1);
                           })),
      host_memory_(carve(backend, Memory::host,
                         [&](Carver& carver) {
                           for (PairSlot& slot : pairs_) slot.on_host = carver.take<PairStatistics>(1);
                         })),
      noise_(stream_, record_count(setup, in_flight)),
      corrector_(make_corrector(stream_, noise_)) {
  if (setup.options.guide == Guide::bilateral) prefilter_.emplace(stream_);
  for (PairSlot& slot : pairs_) slot.analyzed = backend.make_fence();
  const Bases bases = make_bases();
  backend.copy_bytes(queues.analysis, stream_.bases, &bases, sizeof(bases));
  backend.drain();
}

void FieldPipeline::reset(std::int64_t first) {
  first_ = added_end_ = read_end_ = first;
  stream_.timeline.reset(first);
  noise_.reset(first);
  if (corrector_) corrector_->reset(first);
}

void FieldPipeline::add(const FrameView& input, const FrameView& reference) {
  const Setup& setup = stream_.setup;
  const Queue queue = stream_.queues.analysis;
  const std::int64_t frame = added_end_++;
  const WorkingFrame& picture = stream_.pictures[frame];
  stream_.backend.run(queue, make_ingest_job(setup.format, input, setup.field, picture.samples));
  if (prefilter_) prefilter_->apply(picture);
  if (setup.options.guide == Guide::reference) {
    IngestJob job = make_ingest_job(setup.format, reference, setup.field, picture.matched);
    job.target_count = setup.matched_plane_count();
    stream_.backend.run(queue, job);
  }
  build_pyramid(stream_.backend, queue, setup, picture.matched[0], picture);
  Fence& analyzed = *pairs_[frame].analyzed;
  analyzed.signal(queue);
  if (setup.is_temporal() && frame > first_) {
    analyzed.hold(stream_.queues.motion);
    compare_with_previous(frame);
    analyzed.signal(stream_.queues.motion);
  }

  if (read_end_ + kReadbackDelay < added_end_) read_next_pair();
  noise_.advance(false);
}

void FieldPipeline::complete() {
  while (read_end_ < added_end_) read_next_pair();
  stream_.timeline.finish();
  noise_.advance(true);
}

void FieldPipeline::compare_with_previous(std::int64_t frame) {
  Backend& backend = stream_.backend;
  const Queue queue = stream_.queues.motion;
  const WorkingFrame& current = stream_.pictures[frame];
  const WorkingFrame& previous = stream_.pictures[frame - 1];
  estimate_motion(backend, queue, stream_.setup, previous, current);

  const PairSlot& slot = pairs_[frame];
  PairJob job{.plane_count = stream_.setup.plane_count,
              .current_proxy = current.levels[kCutLevel].proxy,
              .previous_proxy = previous.levels[kCutLevel].proxy,
              .statistics = slot.on_device};
  std::copy(current.samples.begin(), current.samples.end(), job.current.begin());
  std::copy(previous.samples.begin(), previous.samples.end(), job.previous.begin());
  for (int level = 0; level <= kCutLevel; ++level) job.to_previous[level] = current.levels[level].to_previous;
  backend.clear(queue, slot.on_device, sizeof(PairStatistics));
  backend.run(queue, job);
  backend.copy_bytes(queue, slot.on_host, slot.on_device, sizeof(PairStatistics));
}

void FieldPipeline::read_next_pair() {
  const std::int64_t frame = read_end_++;
  const PairSlot& slot = pairs_[frame];
  slot.analyzed->wait();
  if (!stream_.setup.is_temporal() || frame == first_) return stream_.timeline.add({.is_measured = false});
  const Extent& cells = stream_.pictures[frame].levels[kCutLevel].to_previous;
  stream_.timeline.add(summarize(*slot.on_host, cells.width * cells.height));
}

void FieldPipeline::finish(std::int64_t frame, const FrameView& input, const VideoFormat& output_format,
                           const FrameView& output) {
  const Queue queue = stream_.queues.filter;
  // A repeat has its source's noise, so it takes the same corrections.
  if (stream_.timeline.source(frame) == frame) {
    if (corrector_) corrections_ = corrector_->correct(frame);
    noise_.models(frame, queue);
  }
  const Setup& setup = stream_.setup;
  VideoFormat source_format = setup.format;
  FrameView source = input;
  if (is_whole_in_pictures(setup.format)) {
    source_format.bit_depth = 16;
    for (int plane = 0; plane < setup.plane_count; ++plane) {
      const Plane<Sample>& samples = stream_.pictures[frame].samples[plane];
      source.planes[plane] = {samples.data, static_cast<std::ptrdiff_t>(samples.stride * sizeof(Sample))};
    }
  }
  stream_.backend.run(queue, make_egress_job(source_format, source, output_format, output, setup.field, corrections_));
}

FrameInfo FieldPipeline::describe(std::int64_t frame) const {
  const Timeline& timeline = stream_.timeline;
  FrameInfo info{.index = frame,
                 .starts_scene = frame == 0 || (frame > first_ && timeline.link(frame) == Link::cut),
                 .is_repeat = timeline.link(frame) == Link::repeat};
  for (int plane = 0; plane < stream_.setup.plane_count; ++plane) {
    const NoiseModel& model = noise_.host_models(timeline.source(frame))[plane];
    info.noise[plane] = {model.sigma_8bit / noise_gain(stream_.setup.format, plane), model.spectrum,
                         model.brightness_curve, model.temporal_correlation};
  }
  return info;
}

}  // namespace avdenoise
