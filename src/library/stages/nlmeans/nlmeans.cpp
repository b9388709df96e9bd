#include "src/library/stages/nlmeans/nlmeans.hpp"

#include "kernels/nlmeans/nlmeans.hpp"
#include "src/library/options/presets.hpp"
#include "src/library/stages/filter/passes.hpp"
#include "src/library/stages/noise/still_noise.hpp"

namespace avdenoise {
namespace {

using namespace nlmeans_tuning;

/// The part of a job that is the same for every frame.
NlMeansJob settings_for(const Setup& setup, int pass) {
  const Options& options = setup.options;
  const PresetValues::NlMeans& preset = preset_values(options.preset).nlmeans;
  const int patch_radius = options.nlmeans.patch_radius.value_or(preset.patch_radius);
  const int search_radius = options.nlmeans.search_radius.value_or(preset.search_radius);
  const float widening = std::pow(kTolerancePatchSide / static_cast<float>(2 * patch_radius + 1), kTolerancePower);
  return {.patch_radius = patch_radius,
          .search_radius = search_radius,
          .noisy_tolerance = kNoisyTolerance * widening,
          .clean_tolerance = kCleanTolerance * widening,
          .offset_cost = kOffsetCostsAtRadius[pass] / static_cast<float>(square(search_radius)),
          .least_own_weight = kLeastOwnWeight};
}

/// Each frame gathers from its window and writes only itself, so nothing is kept from one to the next.
class NlMeans final : public Filter {
 public:
  NlMeans(const StageContext& context, const Analysis& analysis) : Filter(context, analysis) {
    if (setup_.options.guide == Guide::input) return;
    guide_noise_.emplace(context);
    value_noise_.emplace(context);
  }

  [[nodiscard]] Needs needs() const override {
    return {.reads = analysis_.reads(setup_.read_reach.before, setup_.read_reach.after), .writes_in_order = true};
  }

 private:
  void lay_out_scratch(Arena& arena) override {
    const Tracks luma = tracks_for(0);
    tracks_ = arena.take<Track>(static_cast<std::size_t>(luma.columns) * luma.rows * (2 * setup_.temporal_radius + 1));
    if (guide_noise_) guide_noise_->lay_out(arena);
    if (value_noise_) value_noise_->lay_out(arena);
  }

  void correct(std::int64_t frame, const CorrectionPlanes& corrections) override {
    const Queue queue = context_.queues.filter;
    const Pyramid& pyramid = analysis_.pyramids[frame];
    const Window window =
        analysis_.timeline().window(frame, setup_.temporal_radius, setup_.read_reach, Timeline::Ends::slide);
    const NoiseModel* models = analysis_.noise.models(frame, queue);
    // One frame understates coarse noise, so the guide is compared with the input as one frame shows that too.
    const ProxyPlane luma = pyramid.levels[0];
    const NoiseModel* in_guides = guide_noise_ ? guide_noise_->measure(queue, analysis_.guides[frame], luma) : nullptr;
    const NoiseModel* in_values = value_noise_ ? value_noise_->measure(queue, analysis_.samples[frame], luma) : nullptr;

    for (int pass = 0; pass < pass_count(setup_); ++pass) {
      if (setup_.strengths[pass] == 0) continue;
      NlMeansJob job = settings_for(setup_, pass);
      job.strength = analysis_.demand.filter_strength(frame, pass);
      job.pass = make_pass(setup_, pass, pyramid, models);
      for (int place = 0; place < window.count; ++place) {
        const std::int64_t other = window.frames[place];
        job.frames[place] = {pass_data<const Sample*>(analysis_.guides[other], pass),
                             pass_data<const Sample*>(analysis_.samples[other], pass)};
      }
      job.frame_count = window.count;
      job.center = window.center;
      job.tracks = tracks_for(pass);
      if (guide_noise_) {
        job.guide_noise = in_guides + pass;
        job.value_noise = in_values + pass;
      }
      job.corrections = pass_data<float*>(corrections, pass);
      context_.backend.run(queue, make_track_job(window, pass));
      context_.backend.run(queue, job);
    }
  }

  /// The passes take turns with one buffer.
  [[nodiscard]] Tracks tracks_for(int pass) const {
    const Extent& extent = setup_.extents[pass];
    return {divide_up(extent.width, kCellSide), divide_up(extent.height, kCellSide), tracks_};
  }

  [[nodiscard]] TrackJob make_track_job(const Window& window, int pass) const {
    const int level = pass == 0 ? 0 : chroma_pyramid_level(setup_);
    TrackJob job{.frame_count = window.count,
                 .center = window.center,
                 .field_scale = pass == 0 ? Subsampling{} : chroma_field_scale(setup_),
                 .confidence_threshold_cost = setup_.confidence_threshold_cost,
                 .hop_cost = kHopCosts[pass],
                 .tracks = tracks_for(pass)};
    for (int place = 0; place < window.count; ++place) {
      if (place == window.center) continue;
      const float noise = analysis_.timeline().summary(window.motion_frame(place)).match_noise[level];
      job.hops[place] = {analysis_.motion.into(window, place, level),
                         static_cast<std::uint32_t>(noise * kCostPerLevel)};
    }
    return job;
  }

  std::optional<StillNoise> guide_noise_;
  std::optional<StillNoise> value_noise_;
  Track* tracks_ = nullptr;
};

}  // namespace

std::unique_ptr<Filter> make_nlmeans(const StageContext& context, const Analysis& analysis) {
  return std::make_unique<NlMeans>(context, analysis);
}

}  // namespace avdenoise
