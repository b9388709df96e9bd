#include "src/library/pipeline/restoration.hpp"

#include <deque>

#include "kernels/repair/floats.hpp"
#include "src/library/frame/format.hpp"
#include "src/library/pipeline/repair_pass.hpp"

namespace avdenoise {
namespace {

/// Magenta in the working planes. Gray has white on a dark picture, and black on a bright one.
std::array<float, 2> mark_levels(const Setup& setup, int plane) {
  if (setup.plane_count == 1) return {white_level(setup), black_level(setup)};
  constexpr std::array<float, kColorPlanes> kInYuv{106, 202, 222};
  constexpr std::array<float, kColorPlanes> kInOpponentColors{170, 128, 255.5};
  const float level = (setup.format.color_model == ColorModel::rgb ? kInOpponentColors : kInYuv)[plane];
  return {level, level};
}

float share_of(std::uint32_t count, int columns, int rows) {
  return static_cast<float>(count) / static_cast<float>(columns * rows);
}

/// The working planes are the repairs' results, and the output gets their difference from the input.
class IntegerRestoration final : public Restoration {
 public:
  IntegerRestoration(const StageContext& context, const Ring<FrameView>& frames)
      : Restoration(context), frames_(frames), pass_(context, frames) {}

  [[nodiscard]] Needs needs() const override { return pass_.needs(); }
  void start() override { pass_.start(context_.bases, context_.estimator); }
  void reset() override { pass_.reset(context_.first); }
  void process(std::int64_t frame) override { pass_.process(frame, context_.end); }

  void lay_out(Arenas& arenas, int kept) override {
    Ring<SamplePlanes> planes(setup_.ring_size(greater(kept, 2)));
    SampleStage::lay_out(arenas, planes.size());
    for (int i = 0; i < planes.size(); ++i) planes[i] = (*this)[i];
    for (int plane = 0; plane < plane_count_; ++plane)
      totals_[plane] = arenas.device.plane<float>(setup_.extents[plane]);
    pass_.lay_out(arenas, planes, setup_.options.mark_repairs);
  }

  [[nodiscard]] Corrections with_repairs(std::int64_t frame, const Corrections& corrections) const override {
    const RepairedFrame& result = pass_[frame];
    const IngestJob input = make_ingest_job(setup_.format, frames_[frame], setup_.field, result.planes);
    for (int plane = 0; plane < plane_count_; ++plane) {
      context_.backend.run(context_.queues.filter,
                           TotalJob{input.type, input.targets[plane], result.planes[plane], corrections[plane],
                                    result.marks, setup_.scale_of(plane), mark_levels(setup_, plane), totals_[plane]});
    }
    return {totals_[0], totals_[1], totals_[2]};
  }

  void describe(FrameInfo& info) const override {
    const RepairedFrame& result = pass_[info.index];
    info.repaired_share = share_of(*result.host_count, setup_.extents[0].width, setup_.extents[0].height);
    info.exposure_change = std::exp(result.light.terms[0]);
  }

 private:
  const Ring<FrameView>& frames_;
  RepairPass pass_;
  std::array<Plane<float>, kColorPlanes> totals_;
};

/// Repairs the input frames themselves, as kernels/repair/floats.hpp says, and then ingests them.
class FloatRestoration final : public Restoration {
 public:
  FloatRestoration(const StageContext& context, const Ports& ports) : Restoration(context), ports_(ports) {
    passes_.emplace_back(context, ports.inputs, wide::Curve::clipped);
    if (!setup_.options.unit_range) passes_.emplace_back(context, ports.inputs, wide::Curve::root);
  }

  [[nodiscard]] Needs needs() const override { return passes_.front().needs(); }
  void start() override {
    for (RepairPass& pass : passes_) pass.start(context_.bases, context_.estimator);
  }
  void reset() override {
    for (RepairPass& pass : passes_) pass.reset(context_.first);
  }

  void lay_out(Arenas& arenas, int kept) override {
    SampleStage::lay_out(arenas, kept);
    counts_ = arenas.device.take<FloatRepairCounts>(1);
    records_.resize(kept);
    for (Record& record : records_) record.counts = arenas.host.take<FloatRepairCounts>(1);
    for (RepairPass& pass : passes_) {
      Ring<SamplePlanes> results(setup_.ring_size(2));
      for (SamplePlanes& planes : results) {
        for (int plane = 0; plane < plane_count_; ++plane)
          planes[plane] = arenas.device.plane<Sample>(setup_.extents[plane]);
      }
      pass.lay_out(arenas, results, true);
    }
  }

  void process(std::int64_t frame) override {
    for (RepairPass& pass : passes_) pass.process(frame, context_.end);
    Record& record = records_[frame];
    record.log_gains = {passes_.front()[frame].light.terms[0], 2 * passes_.back()[frame].light.terms[0]};
    Backend& backend = context_.backend;
    const Queue queue = context_.queues.analysis;
    backend.clear(queue, counts_, sizeof(*counts_));
    backend.run(queue, job_for(frame));
    backend.copy_bytes(queue, record.counts, counts_, sizeof(*counts_));
    backend.run(queue, make_ingest_job(setup_.format, ports_.inputs[frame], setup_.field, (*this)[frame]));
  }

  [[nodiscard]] Corrections with_repairs(std::int64_t /*frame*/, const Corrections& corrections) const override {
    return corrections;
  }

  void describe(FrameInfo& info) const override {
    constexpr int kStep = FloatRepairCounts::kProbeStep;
    const Record& record = records_[info.index];
    const Extent& luma = setup_.extents[0];
    const float bright =
        share_of(record.counts->bright_probes, divide_up(luma.width, kStep), divide_up(luma.height, kStep));
    info.repaired_share = share_of(record.counts->retouched, luma.width, luma.height);
    info.exposure_change = std::exp(mixed(record.log_gains[0], record.log_gains[1], bright));
  }

 private:
  struct Record {
    FloatRepairCounts* counts = nullptr;  ///< On the host.
    std::array<float, 2> log_gains{};     ///< Of the light, in each pass.
  };

  [[nodiscard]] FloatRepairJob job_for(std::int64_t frame) const {
    const auto result_of = [&](const RepairPass& pass) {
      FloatRepairJob::Pass result{.marks = pass[frame].marks};
      std::ranges::copy(pass.original(frame), result.before.begin());
      std::ranges::copy(pass[frame].planes, result.after.begin());
      return result;
    };
    FloatRepairJob job{.component_count = plane_count_,
                       .clipped = result_of(passes_.front()),
                       .paints_marks = setup_.options.mark_repairs,
                       .counts = counts_};
    if (passes_.size() > 1) job.root = result_of(passes_.back());
    if (setup_.options.mask) job.mask = mask_channel(setup_, ports_.masks[frame]);
    for (int i = 0; i < plane_count_; ++i) {
      FloatRepairJob::Component& component = job.components[i];
      component = {channel_of(setup_.format, ports_.inputs[frame], i, setup_.field), float_low(setup_.format, i),
                   float_steps(setup_.format, i), setup_.scale_of(i)};
      for (int plane = 0; plane < plane_count_; ++plane) {
        for (int tone = 0; tone < 2; ++tone) {
          const float level = mark_levels(setup_, plane)[tone] - (plane > 0 ? 128.F : 0);
          component.mark_values[tone] += component.gains[plane] * level * kSamplesPerLevel;
        }
      }
    }
    return job;
  }

  const Ports& ports_;
  std::deque<RepairPass> passes_;
  FloatRepairCounts* counts_ = nullptr;
  Ring<Record> records_;
};

}  // namespace

std::unique_ptr<Restoration> make_restoration(const StageContext& context, const Ports& ports) {
  if (context.setup.format.bit_depth == kFloatDepth) return std::make_unique<FloatRestoration>(context, ports);
  return std::make_unique<IntegerRestoration>(context, ports.inputs);
}

}  // namespace avdenoise
