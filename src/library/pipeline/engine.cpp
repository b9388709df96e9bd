#include "src/library/pipeline/engine.hpp"

#include <utility>

#include "avdenoise/error.hpp"
#include "src/library/frame/bases.hpp"
#include "src/library/frame/format.hpp"
#include "src/library/options/presets.hpp"
#include "src/library/pipeline/memory_plan.hpp"
#include "src/library/pipeline/stages.hpp"
#include "src/library/pipeline/wide_range.hpp"
#include "src/library/stages/noise/network.hpp"

namespace avdenoise {
namespace {

/// With this many, an upload need not wait for the analysis, which the host lets fall two frames behind.
constexpr int kUploadSlots = kMotionLatency + 1;

VideoFormat as_floats(VideoFormat format) {
  format.bit_depth = kFloatDepth;
  format.layout = Layout::planar;
  return widened(format);
}

}  // namespace

Engine::Engine(const VideoFormat& format, const Options& options, std::unique_ptr<Backend> backend, DeviceInfo device)
    : Pipeline(format, options, std::move(device)),
      backend_(std::move(backend)),
      queues_(*backend_, has_refiner(options)),
      ports_{.output_format = options.resize ? as_floats(format) : widened(output_format()),
             .demand = {options, color_count(format)}},
      uploaded_(backend_->make_fence()),
      left_host_(backend_->make_fence()) {
  // A limit that the ordinary chain meets changes nothing in the picture.
  Options unlimited = options;
  unlimited.max_delay.reset();
  build_chains(widened(format), unlimited);
  if (options.max_delay && delay() > *options.max_delay) build_chains(widened(format), options);
  // Two frames hide both copies behind the work. A filter that needs no later frame keeps its promise of no delay.
  in_flight_ = options.frames_in_flight.value_or(setup().is_temporal() ? 2 : 0);
  if (options.max_delay) in_flight_ = lesser(in_flight_, *options.max_delay - chains_.front().lookahead());
  tags_.resize(delay() + 1);
  ports_.demand.remember(reach() + delay() + 1, chains_.front().reaches());
  ingested_.resize(setup().ring_size(lesser(kUploadSlots, delay() + 1)));
}

Engine::Engine(const VideoFormat& format, const Options& options, DeviceInfo device, std::unique_ptr<Backend> backend)
    : Engine(format, options, std::move(backend), std::move(device)) {
  if (options.resize) {
    scaler_.emplace(*backend_, queues_.upload, ports_.output_format, widened(output_format()),
                    ResampleOptions{.filter = options.resize->filter});
  }
  allocate(savings_for(this->device().device));
  Arenas arenas{Arena(device_memory_.get()), Arena(host_memory_.get()), Arena(device_memory_.get() + lasting_bytes_)};
  lay_out(arenas);

  for (Output& output : outputs_) {
    output.finished = backend_->make_fence();
    output.downloaded = backend_->make_fence();
  }
  for (std::unique_ptr<Fence>& fence : ingested_) fence = backend_->make_fence();
  const Bases bases = make_bases();
  backend_->copy_bytes(queues_.upload, bases_, &bases, sizeof(bases));
  backend_->copy_bytes(queues_.upload, estimator_, &trained_noise_network(), sizeof(NoiseNetwork));
  for (Chain& chain : chains_) chain.start(bases_, estimator_);
  backend_->drain();
}

MemoryNeeds Engine::memory_needs(const VideoFormat& format, const Options& options) {
  Engine engine(format, options, make_backend({DeviceKind::cpu}, 1), {});
  return engine.rebuild(engine.savings_for(options.device).front());
}

int Engine::reach_with(const VideoFormat& format, const Options& options) {
  return Engine(format, options, make_backend({DeviceKind::cpu}, 1), {}).reach();
}

void Engine::build_chains(const VideoFormat& format, const Options& options, Saving saving) {
  chains_.clear();
  egresses_.clear();
  for (int field = 0; field < field_count(format); ++field) {
    Chain& chain = chains_.emplace_back(StageContext{*backend_, queues_, Setup(format, options, field, saving)});
    egresses_.push_back(&add_stages(chain, ports_));
  }
  if (options.unit_range || !keeps_wide_range(format, options)) return;
  for (int field = 0; field < field_count(format); ++field) {
    const StageContext context{*backend_, queues_, Setup(format, wide_range_options(options), field, saving)};
    // It is held back to end each step on the same frame as the first chain.
    Chain prompt(context);
    add_wide_range_stages(prompt, ports_, 0);
    add_wide_range_stages(chains_.emplace_back(context), ports_, chains_.front().lookahead() - prompt.lookahead());
  }
}

std::vector<Saving> Engine::savings_for(Device device) {
  if (device.kind == DeviceKind::cpu) return {Saving::none};
  const std::optional<int> limit_mib = setup().options.gpu_memory_mib;
  return plan_savings([this](Saving saving) { return rebuild(saving); }, limit_mib, backend_->free_bytes());
}

void Engine::allocate(const std::vector<Saving>& savings) {
  for (const Saving saving : savings) {
    const MemoryNeeds needs = rebuild(saving);
    try {
      Buffer on_device = backend_->allocate(needs.device_bytes, Memory::device);
      host_memory_ = backend_->allocate(needs.host_bytes, Memory::host);
      device_memory_ = std::move(on_device);
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || saving == savings.back()) throw;
    }
  }
}

MemoryNeeds Engine::rebuild(Saving saving) {
  const Setup given = setup();
  build_chains(given.format, given.options, saving);
  Arenas measured{Arena(nullptr), Arena(nullptr)};
  lay_out(measured);
  lasting_bytes_ = measured.device.bytes();
  return {lasting_bytes_ + measured.transient.bytes(), measured.host.bytes()};
}

void Engine::lay_out(Arenas& arenas) {
  const auto take_ring = [](Arena& arena, Ring<FrameView>& ring, int size, const VideoFormat& format) {
    ring.resize(size);
    for (FrameView& frame : ring) frame = take_frame(arena, format);
  };
  const Options& options = setup().options;
  const VideoFormat& format = setup().format;
  const int whole_delay = setup().ring_size(delay() + 1);
  if (needs_inputs(setup())) {
    take_ring(arenas.at(setup(), Saving::inputs), ports_.inputs, whole_delay, format);
  } else {
    take_ring(arenas.device, ports_.inputs, ingested_.size(), format);
  }
  if (options.guide == Guide::reference) take_ring(arenas.device, ports_.references, ingested_.size(), format);
  if (options.mask) take_ring(arenas.at(setup(), Saving::inputs), ports_.masks, whole_delay, mask_format_for(format));
  if (has_halves(input_format())) {
    take_ring(arenas.device, half_inputs_, ingested_.size(), input_format());
    take_ring(arenas.device, half_references_, ports_.references.size(), input_format());
  }
  outputs_.resize(setup().ring_size(in_flight_ + 1));
  for (Output& output : outputs_) output.frame = take_frame(arenas.at(setup(), Saving::outputs), output_format());
  // A conversion follows at once on the same queue, so one frame is enough to feed it.
  const bool is_converted = options.resize || has_halves(output_format());
  ports_.outputs.resize(is_converted ? 1 : outputs_.size());
  for (int i = 0; i < ports_.outputs.size(); ++i) {
    ports_.outputs[i] = is_converted ? take_frame(arenas.device, ports_.output_format) : outputs_[i].frame;
  }
  if (options.resize && has_halves(output_format())) resized_ = take_frame(arenas.device, widened(output_format()));
  bases_ = arenas.device.take<Bases>(1);
  estimator_ = arenas.device.take<NoiseNetwork>(1);
  for (Chain& chain : chains_) chain.lay_out(arenas, in_flight_);
}

Engine::~Engine() { backend_->drain(); }

void Engine::upload(const VideoFormat& format, const Ring<FrameView>& slots, std::int64_t index,
                    const ConstFrameView& from) {
  const Queue queue = queue_for(from.location, queues_.upload);
  // In a ring that spans the delay, the frame that last used the slot has been pulled.
  if (slots.size() <= delay()) ingested_[index]->hold(queue);
  copy_frame(*backend_, queue, format, slots[index], from);
  Fence& copied = from.location.on_device ? *uploaded_ : *left_host_;
  copied.signal(queue);
  copied.hold(queues_.analysis);
}

void Engine::upload_input(const Ring<FrameView>& slots, const Ring<FrameView>& halves, std::int64_t index,
                          const ConstFrameView& from) {
  if (!has_halves(input_format())) return upload(input_format(), slots, index, from);
  upload(input_format(), halves, index, from);
  widen_frame(*backend_, queues_.analysis, input_format(), slots[index], halves[index]);
}

void Engine::take(std::int64_t index, const ConstFrameView& frame, const FrameExtras& extras) {
  const auto entered = backend_->enter();
  tags_[index] = extras.tag;
  ports_.demand.add(extras);
  if (extras.mask) upload(mask_format_for(input_format()), ports_.masks, index, *extras.mask);
  if (extras.reference) upload_input(ports_.references, half_references_, index, *extras.reference);
  upload_input(ports_.inputs, half_inputs_, index, frame);
  begin_step();
  // Where a pull must come next, the rest waits for it, so that the host has work during both copies.
  const bool awaits_pull =
      in_flight_ > 0 && finished_end_ - pulled_end_ == in_flight_ && ports_.demand.wanted().contains(pulled_end_);
  if (!awaits_pull) end_step();
  // Pictures on the host share a queue, so one wait covers them all.
  const auto is_on_host = [](const std::optional<ConstFrameView>& view) { return view && !view->location.on_device; };
  if (is_on_host(frame) || is_on_host(extras.reference) || is_on_host(extras.mask)) left_host_->wait();
  advance();
}

void Engine::begin_step() {
  if (writes_output()) outputs_[finished_end_].downloaded->hold(queues_.filter);
  for (Chain& chain : chains_) chain.step(next_step_, pushed().end, Chain::Half::first);
  is_in_step_ = true;
}

void Engine::end_step() {
  if (!std::exchange(is_in_step_, false)) return;
  for (Chain& chain : chains_) chain.step(next_step_, pushed().end, Chain::Half::second);
  if (next_step_ < pushed().end) ingested_[next_step_]->signal(queues_.analysis);
  if (writes_output()) {
    if (ports_.demand.wanted().contains(finished_end_)) convert_output(finished_end_);
    outputs_[finished_end_++].finished->signal(queues_.filter);
  }
  ++next_step_;
}

void Engine::convert_output(std::int64_t index) {
  const bool narrows = has_halves(output_format());
  FrameView result = ports_.outputs[index];
  if (scaler_) {
    const FrameView& resized = narrows ? resized_ : outputs_[index].frame;
    scaler_->run(queues_.filter, result, resized, setup().options.dither ? std::optional(index) : std::nullopt);
    result = resized;
  }
  if (narrows) narrow_frame(*backend_, queues_.filter, output_format(), outputs_[index].frame, result);
}

void Engine::advance() {
  const FrameSpan& wanted = ports_.demand.wanted();
  while (true) {
    const std::int64_t last_end = lesser(wanted.end, pulled_end_ + in_flight_ + 1);
    while (is_flushed() && finished_end_ < last_end) {
      begin_step();
      end_step();
    }
    if (!has_result() || wanted.contains(pulled_end_)) return;
    outputs_[pulled_end_++].finished->wait();  // The stages' rings count on the host having seen each output.
  }
}

void Engine::finish() {
  const auto entered = backend_->enter();
  end_step();
  ports_.demand.finish();
  advance();
}

bool Engine::ready() const { return is_in_step_ || has_result(); }

FrameInfo Engine::give(const FrameView& frame) {
  const auto entered = backend_->enter();
  const Queue queue = queue_for(frame.location, queues_.download);
  const std::int64_t index = pulled_end_++;
  Output& output = outputs_[index];
  output.finished->hold(queue);
  copy_frame(*backend_, queue, output_format(), frame, output.frame);
  output.downloaded->signal(queue);
  end_step();
  (frame.location.on_device ? output.finished : output.downloaded)->wait();

  FrameInfo info = egresses_.front()->describe(index);
  if (egresses_.size() > 1) {
    const FrameInfo other_field = egresses_.back()->describe(index);
    info.repaired_share = (info.repaired_share + other_field.repaired_share) / 2;
    info.exposure_change = (info.exposure_change + other_field.exposure_change) / 2;
  }
  info.tag = tags_[index];
  advance();
  return info;
}

void Engine::restart(FrameSpan wanted) {
  backend_->drain();  // This covers uploads on the caller's streams too, since the analysis queue waits for each.
  const std::int64_t first = pushed().first;
  next_step_ = finished_end_ = pulled_end_ = first;
  is_in_step_ = false;
  ports_.demand.reset(first, wanted);
  for (Chain& chain : chains_) chain.reset(first);
}

FrameSpan Engine::reach_of(FrameSpan outputs) const {
  const Reach reach = chains_.front().reaches();
  return {outputs.first - reach.before, outputs.end + reach.after};
}

}  // namespace avdenoise
