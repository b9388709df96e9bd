#include "src/library/stages/nl4d/nl4d.hpp"

#include <numbers>

#include "src/library/options/presets.hpp"
#include "src/library/stages/nl4d/group_ring.hpp"
#include "src/library/stages/nl4d/layout.hpp"
#include "src/library/stages/nl4d/schedule.hpp"
#include "src/library/stages/nl4d/shrinkage.hpp"
#include "src/library/stages/nl4d/window_cache.hpp"

namespace avdenoise {
namespace {

int schedule_parts(const Setup& setup) {
  if (setup.saving >= Saving::schedule) return 1;
  return lesser(preset_values(setup.options.preset).nl4d.schedule_parts, setup.temporal_radius + 1);
}

/// A frame's correction is complete once every source frame within the temporal radius has been the reference. Source
/// frames are numbered in order, and hold an accumulator only from their first writer until then.
class Nl4d final : public Filter {
 public:
  Nl4d(const StageContext& context, const Analysis& analysis)
      : Filter(context, analysis, refiner_count(context.setup.options)),
        densest_step_(reference_step(setup_.options.preset, 1)),
        scale_(accumulator_scale(densest_step_, setup_.temporal_radius)),
        parts_(schedule_parts(setup_)),
        accumulators_(setup_.ring_size(2 * setup_.temporal_radius + parts_)),
        filtered_(setup_.ring_size(parts_ + 1)),
        handed_over_(context.backend.make_fence()),
        schedule_(parts_, {}, {}) {}

  /// The frame being corrected is written by references up to `write_reach` away, and those read further still. The
  /// earlier references have done their work by then, so their frames need not be kept.
  [[nodiscard]] Needs needs() const override {
    const Reach writers = writers_reach();
    Needs needs{.reads = analysis_.reads(kept_before(), writers.after + setup_.read_reach.after, writers.after),
                .recall = writers.before,
                .writes_in_order = true};
    needs.reads.push_back({&analysis_.scenes, setup_.read_reach.before});
    return needs;
  }

  void start() override {
    schedule_ = {parts_, blank_job(),
                 [this](const FilterJob& job) { context_.backend.run(context_.queues.shrinking, job); }};
    for (std::unique_ptr<Fence>& fence : filtered_) fence = context_.backend.make_fence();
    if (network_ != nullptr) {
      context_.backend.copy_bytes(context_.queues.filter, network_, &trained().network, sizeof(ShrinkageNetwork));
    }
  }

  void reset() override {
    if (schedule_.added_count() > 0) {
      for (const Accumulators& slot : accumulators_) {
        for_filtered_planes([&](int plane) { clear(slot.planes[plane].sums, plane); });
        clear_weights(slot);
      }
      hand_over(context_.queues.filter, context_.queues.shrinking);
    }
    next_reference_ = context_.first;
    released_count_ = corrected_count_ = 0;
    schedule_.reset();
    for (WindowCache& cache : caches_) cache.reset();
  }

 private:
  /// How far before and after a frame the references lie that write to it.
  [[nodiscard]] Reach writers_reach() const { return {setup_.write_reach.after, setup_.write_reach.before}; }

  /// A reference may be filtered as soon as it could be a writer, and then reads no further back than this.
  [[nodiscard]] int kept_before() const { return setup_.read_reach.before - writers_reach().after; }
  /// One past the last frame that may already be a reference while `frame` is processed.
  [[nodiscard]] std::int64_t references_end(std::int64_t frame) const {
    return lesser(frame + writers_reach().after + 1, analysis_.timeline().decided_end());
  }
  [[nodiscard]] Window window_of(std::int64_t reference) const {
    return analysis_.timeline().window(reference, setup_.temporal_radius, setup_.read_reach, Timeline::Ends::slide);
  }

  /// How many references must be finished at this frame, because one of them reads the oldest frame that is kept. All
  /// the frames that they write lie in that one's window, so the accumulators suffice.
  [[nodiscard]] std::int64_t due_count(std::int64_t frame) const {
    std::int64_t due = schedule_.finished_count();
    std::int64_t count = corrected_count_;
    for (std::int64_t reference = frame; reference < references_end(frame); ++reference) {
      if (analysis_.timeline().source(reference) != reference) continue;
      ++count;
      if (count > due && window_of(reference).frames[0] <= frame - kept_before()) due = count;
    }
    return due;
  }

  /// Schedules the source frames that may already be references at `frame`, until `most` have been scheduled in all.
  void add_references(std::int64_t frame, std::int64_t most) {
    for (; next_reference_ < references_end(frame) && schedule_.added_count() < most; ++next_reference_) {
      if (analysis_.timeline().source(next_reference_) == next_reference_) add_reference(next_reference_);
    }
  }

  void pass_repeat(std::int64_t frame) override {
    const std::int64_t due = due_count(frame);
    add_references(frame, due);
    schedule_.finish(due);
    release_groups();
    hand_over(context_.queues.shrinking, context_.queues.filter);
  }

  /// The accumulators take their turns all the same. `add_reference` saves the work.
  void pass_unneeded(std::int64_t frame, const CorrectionPlanes& corrections) override { correct(frame, corrections); }

  /// Whether a reference writes to a frame that an output needs.
  [[nodiscard]] bool is_useful(const Window& window) const {
    int first = 0;
    int last = window.count - 1;
    while (!is_written(window, first)) ++first;
    while (!is_written(window, last)) --last;
    return is_needed(window.frames[first], window.frames[last]);
  }

  void correct(std::int64_t frame, const CorrectionPlanes& corrections) override {
    const std::int64_t due = due_count(frame);
    // References beyond the frame's writers are taken early, as far as the setup's reach and the accumulators allow.
    add_references(frame, greater(due, corrected_count_ + setup_.temporal_radius + parts_));
    const Window writers =
        analysis_.timeline().window(frame, setup_.temporal_radius, writers_reach(), Timeline::Ends::stop);
    schedule_.take_turn(greater(due, corrected_count_ + writers.count - writers.center));
    release_groups();

    const Accumulators& slot = accumulators_[corrected_count_++];
    NormalizeJob job{.scale = scale_};
    for_filtered_planes([&](int plane) { job.targets[job.target_count++] = {slot.planes[plane], corrections[plane]}; });
    const Queues& queues = context_.queues;
    hand_over(queues.shrinking, queues.filter);
    context_.backend.run(queues.filter, job);
    clear_weights(slot);
    hand_over(queues.filter, queues.shrinking);  // The next reference writes to this slot.
  }

  struct Accumulators {
    std::array<Accumulator, kColorPlanes> planes;
    std::uint16_t* weights = nullptr;  ///< Those of all planes, which lie together.
  };

  template <class Visit>
  void for_filtered_planes(Visit visit) const {
    for (int plane = 0; plane < setup_.plane_count; ++plane) {
      if (strengths_[plane] > 0) visit(plane);
    }
  }

  /// Which set of groups a plane uses. U and V share one, which is luma's where they have its size.
  [[nodiscard]] int group_set(int plane) const {
    return plane > 0 && setup_.chroma_scale.shift_x + setup_.chroma_scale.shift_y > 0;
  }

  /// Whether samples are kept on the host, with a copy of the window on the device. The schedule then has one part, so
  /// each reference is filtered before the next one's window is fetched.
  [[nodiscard]] bool caches_window() const {
    return setup_.saving >= Saving::samples && setup_.saving < Saving::window;
  }

  void lay_out_scratch(Arena& arena) override {
    if (caches_window()) {
      const int frames = setup_.ring_size(2 * setup_.temporal_radius + 1);
      for_filtered_planes([&](int plane) { caches_[plane].lay_out(arena, setup_.extents[plane], frames); });
    }
    if (preset_values(setup_.options.preset).nl4d.has_learned_shrinkage) network_ = arena.take<ShrinkageNetwork>(1);
    for (Accumulators& slot : accumulators_) {
      for_filtered_planes(
          [&](int plane) { slot.planes[plane].sums = arena.plane<std::uint32_t>(setup_.extents[plane]).data; });
      const std::size_t start = arena.bytes();
      slot.weights = arena.take<std::uint16_t>(0);
      for_filtered_planes([&](int plane) {
        slot.planes[plane].weights = arena.take<std::uint16_t>(Accumulator::weight_count(setup_.extents[plane]));
      });
      weight_bytes_ = arena.bytes() - start;
    }
    const int usual_step = reference_step(setup_.options.preset, setup_.ring_size(2 * setup_.temporal_radius + 1));
    groups_.lay_out(arena, filtered_.size(), most_groups(usual_step), most_groups(densest_step_));
  }

  /// Of a reference frame, in luma's set and chroma's.
  [[nodiscard]] std::size_t most_groups(int step) const {
    std::size_t count = 0;
    for (int set = 0; set <= group_set(setup_.plane_count - 1); ++set) {
      count += most_references(setup_.extents[set], step);
    }
    return count;
  }

  void clear(std::uint32_t* data, int plane) const {
    context_.backend.clear(context_.queues.filter, data, Arena::element_count(setup_.extents[plane]) * sizeof(*data));
  }
  void clear_weights(const Accumulators& slot) const {
    context_.backend.clear(context_.queues.filter, slot.weights, weight_bytes_);
  }

  [[nodiscard]] bool is_written(const Window& window, int place) const {
    const int reach = place < window.center ? setup_.write_reach.before : setup_.write_reach.after;
    return magnitude(place - window.center) <= setup_.temporal_radius &&
           magnitude(window.frames[place] - window.frames[window.center]) <= reach;
  }

  [[nodiscard]] ReferenceGrid grid_for(const Window& window, int set) const {
    int different_frames = 1;
    for (int place = 1; place < window.count; ++place) {
      different_frames += is_written(window, place - 1) && is_written(window, place) &&
                          analysis_.timeline().is_fresh_between(window.frames[place - 1], window.frames[place]);
    }
    // Where frames come in twos or threes, the grid still goes through all its shifts.
    const std::int64_t frame = window.frames[window.center];
    const std::int64_t hold = window.center > 0 ? frame - window.frames[window.center - 1] : 1;
    // A frame on its own keeps one shift, or a long hold would flicker each time it is filtered anew.
    const std::int64_t phase = window.count > 1 ? frame / hold : 0;
    return reference_grid(setup_.extents[set], reference_step(setup_.options.preset, different_frames), phase);
  }

  /// The provisional noise of the pairs near the reference, in levels: the highest, since some may be frozen.
  [[nodiscard]] float match_noise(const Window& window, int level) const {
    float noise = 0;
    for (int place = 0; place < window.count; ++place) {
      if (place == window.center || magnitude(place - window.center) > 2) continue;
      noise = greater(noise, analysis_.timeline().summary(window.motion_frame(place)).match_noise[level]);
    }
    return noise;
  }

  [[nodiscard]] GroupJob make_group_job(const Window& window, int set, Group* groups) const {
    const int level = set == 0 ? 0 : chroma_pyramid_level(setup_);
    const float noise = match_noise(window, level);
    // Shrinking one axis takes out about half as much noise, in dB, as shrinking both.
    const float proxy_noise =
        set == 1 && has_own_chroma_proxy(setup_) ? std::sqrt(noise * match_noise(window, 1)) : noise;
    // A Gaussian's variance is pi / 2 times the square of its mean magnitude.
    const double variance = square(proxy_noise) * std::numbers::pi / 2;
    GroupJob job{.plane = setup_.extents[set],
                 .field_scale = set == 0 ? Subsampling{} : chroma_field_scale(setup_),
                 .frame_count = window.count,
                 .reference = window.center,
                 .grid = grid_for(window, set),
                 .spatial_radius = setup_.options.spatial_radius.value_or(nl4d_tuning::kDefaultSpatialRadius),
                 // The proxy's rounding alone can cost a level at each pixel.
                 .noise_patch_cost = static_cast<std::uint32_t>(kPatchArea * greater(variance, 1.0)),
                 .noise_match_cost = static_cast<std::uint32_t>(noise * kCostPerLevel),
                 .confidence_threshold_cost = setup_.confidence_threshold_cost,
                 // Noise that the proxy hardly shows may differ where the proxy does not.
                 .skips_copies = setup_.options.guide != Guide::reference && variance >= 1,
                 .follows_spatial_matches = set == 0,
                 .groups = groups};
    for (int place = 0; place < window.count; ++place) {
      const Pyramid& pyramid = analysis_.pyramids[window.frames[place]];
      const ProxyPlane proxy = set == 0 ? pyramid.levels[0] : pyramid.at_chroma_size;
      const MotionField field = analysis_.motion.into(window, place, level);
      job.plane.stride = proxy.stride;
      job.field = field;
      const Exposure light = analysis_.timeline().exposure(window, place);
      job.frames[place] = {proxy.data, field.data, static_cast<int>(std::lround(GroupJob::kLightUnit * light.gain)),
                           static_cast<int>(std::lround(GroupJob::kLightUnit * light.offset))};
    }
    job.poor_patch_cost = job.noise_patch_cost * nl4d_tuning::kPoorMatch / 16;
    return job;
  }

  [[nodiscard]] FilterJob blank_job() const {
    FilterJob job{.scale = scale_, .bases = context_.bases, .network = network_};
    if (network_ != nullptr) job.local_weights = trained().local_weights;
    return job;
  }

  /// Later work on `to` waits for all that has been enqueued on `from`.
  void hand_over(Queue from, Queue to) const {
    if (from.handle == to.handle) return;
    handed_over_->signal(from);
    handed_over_->hold(to);
  }

  void release_groups() {
    for (; released_count_ < schedule_.finished_count(); ++released_count_) {
      filtered_[released_count_]->signal(context_.queues.shrinking);
    }
  }

  /// Finds a frame's groups, and hands them to the schedule.
  void add_reference(std::int64_t frame) {
    const Queues& queues = context_.queues;
    const std::int64_t number = schedule_.added_count();
    const Window window = window_of(frame);
    auto [groups, awaited_count] = groups_.take(number, most_groups(grid_for(window, 0).step));
    schedule_.finish(greater(number + 1 - parts_, awaited_count));
    release_groups();
    if (awaited_count > 0) filtered_[awaited_count - 1]->hold(queues.matching);

    const NoiseModel* models = analysis_.noise.models(frame, queues.shrinking);
    FilterSchedule::Reference reference;
    GroupingJob grouping{.set_count = 0};
    int grouped_set = -1;
    const bool has_groups = is_useful(window);
    for_filtered_planes([&](int plane) {
      const int set = group_set(plane);
      if (set != grouped_set) {
        grouping.sets[grouping.set_count++] = make_group_job(window, set, groups);
        groups += grouping.sets[grouping.set_count - 1].grid.count();
        grouped_set = set;
      }

      FilterJob::Target& target = reference.planes[reference.plane_count++];
      target = {.extent = setup_.extents[plane],
                .plane = plane,
                .reference = window.center,
                .number = number,
                .groups = grouping.sets[grouping.set_count - 1].groups,
                .group_count = !has_groups ? 0 : grouping.sets[grouping.set_count - 1].grid.count(),
                .noise = models + plane,
                .strength = strength_of(frame, plane)};
      for (int place = 0; place < window.count; ++place) {
        const std::int64_t other = number + place - window.center;
        const Plane<Sample>& samples = analysis_.samples[window.frames[place]][plane];
        target.frames[place].samples = caches_window() ? caches_[plane].fetch(context_, other, samples) : samples.data;
        if (plane == 0) target.frames[place].exposure = analysis_.timeline().exposure(window, place);
        if (is_written(window, place)) target.frames[place].accumulator = accumulators_[other].planes[plane];
      }
    });
    if (has_groups) context_.backend.run(queues.matching, grouping);
    hand_over(queues.matching, queues.shrinking);
    schedule_.add(reference);
  }

  int densest_step_;
  int scale_;
  int parts_;
  Ring<Accumulators> accumulators_;
  std::size_t weight_bytes_ = 0;
  GroupRing groups_;                       ///< One reference's are found while those of the others are filtered.
  Ring<std::unique_ptr<Fence>> filtered_;  ///< For each of those references.
  std::array<WindowCache, kColorPlanes> caches_;
  ShrinkageNetwork* network_ = nullptr;
  std::unique_ptr<Fence> handed_over_;
  FilterSchedule schedule_;
  std::int64_t next_reference_ = 0;
  std::int64_t released_count_ = 0;
  std::int64_t corrected_count_ = 0;
};

}  // namespace

std::unique_ptr<Filter> make_nl4d(const StageContext& context, const Analysis& analysis) {
  return std::make_unique<Nl4d>(context, analysis);
}

}  // namespace avdenoise
