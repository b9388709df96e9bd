#include "src/library/stages/refiner/refiner.hpp"

#include "kernels/device/require.hpp"
#include "kernels/refiner/output.hpp"
#include "src/library/options/presets.hpp"
#include "src/library/stages/refiner/strips.hpp"
#include "src/library/stages/refiner/unet.hpp"
#include "src/library/stages/refiner/weights.hpp"

namespace avdenoise {
namespace {

int padded_sites(int pixels) { return round_up(divide_up(pixels, 2), UNet::kSizeMultiple); }

/// A frame of up to a million sites is taken whole. A larger one is cut, but only so finely that the overlaps add a
/// sixth to the work.
Strips strips_for(const UNet& whole) {
  const FeatureMap map = whole.input();
  return cut_strips(map.height, whole.margin(), greater((1 << 20) / map.width, 12 * whole.margin()));
}

class Refiner final : public Filter {
 public:
  Refiner(const StageContext& context, const Analysis& analysis, const Pairing& pairs, int place)
      : Filter(context, analysis, refiner_count(context.setup.options) - 1 - place),
        pairs_(pairs),
        reach_(setup_.refiner_reaches[place]),
        radius_(lesser(setup_.temporal_radius, kFlowReach)),
        network_(refiner_weights(place), padded_sites(setup_.extents[0].width), padded_sites(setup_.extents[0].height)),
        strips_(strips_for(network_)) {
    network_.resize(network_.input().width, strips_.height);
    require(network_.input().channels == feature::kCount && network_.output_channels() == kRefinerOutputs,
            "the refiner's weights are for other features");
  }

  [[nodiscard]] Needs needs() const override {
    const auto [before, after] = reach_;
    Needs needs{.reads = {{&pairs_, before, after},
                          {&analysis_.motion, before, after},
                          {&analysis_.scenes, before, after},
                          {&analysis_.noise}},
                .writes_in_order = true};
    if (!setup_.has_chroma_of_sites()) needs.reads.push_back({&pairs_.first()});
    return needs;
  }

  void start() override { network_.upload(context_.backend, context_.queues.filter); }

 private:
  /// One element for each square of so many pixels of luma.
  [[nodiscard]] Extent grid(int side) const {
    return aligned_extent(divide_up(setup_.extents[0].width, side), divide_up(setup_.extents[0].height, side));
  }
  [[nodiscard]] Extent sites() const { return grid(2); }

  void lay_out_transients(Arena& arena) override {
    network_.lay_out_maps(arena);
    for (Plane<Flow>& flow : flows_) flow = arena.plane<Flow>(grid(kFlowBlockSide));
  }

  void lay_out_scratch(Arena& arena) override {
    network_.lay_out_weights(arena);
    units_ = arena.take<SiteUnits>(static_cast<std::size_t>(network_.input().width) * network_.input().height);
    if (setup_.has_chroma_of_sites()) return;
    for (Plane<float>& plane : chroma_refinements_) plane = arena.plane<float>(sites());
  }

  void correct(std::int64_t frame, const CorrectionPlanes& corrections) override {
    Backend& backend = context_.backend;
    const Queue queue = context_.queues.filter;
    FeatureJob features{.center = pairs_[frame],
                        .noise = analysis_.noise.models(frame, queue),
                        .plane_count = setup_.plane_count,
                        .chroma_scale = setup_.chroma_scale,
                        .features = network_.input(),
                        .units = units_,
                        .stem = network_.stem()};
    align_neighbors(frame, features);

    MixJob mix{.center = pairs_[frame], .features = network_.input(), .units = units_, .head = network_.head()};
    BlendJob blend;
    const Subsampling enlargement{1 - setup_.chroma_scale.shift_x, 1 - setup_.chroma_scale.shift_y};
    for (int plane = 0; plane < setup_.plane_count; ++plane) {
      if (strengths_[plane] == 0) continue;
      const float strength = strength_of(frame, plane);
      if (plane == 0 || setup_.has_chroma_of_sites()) {
        mix.targets[plane] = {corrections[plane], strength};
        continue;
      }
      const Plane<float>& refinement = chroma_refinements_[plane - 1];
      mix.targets[plane] = {refinement};
      blend.targets[blend.target_count++] = {pairs_.first()[frame][plane], refinement, enlargement, strength,
                                             corrections[plane]};
    }
    for (const Strips::Strip& strip : strips_.strips) refine(strip, features, mix);
    if (blend.target_count > 0) backend.run(queue, blend);
  }

  /// Enqueues the work that fills a strip's rows of the mix's targets.
  void refine(const Strips::Strip& strip, FeatureJob features, MixJob mix) const {
    Backend& backend = context_.backend;
    const Queue queue = context_.queues.filter;
    features.top = strip.top;
    backend.run(queue, features);

    mix.input = network_.run_body(backend, queue);
    mix.first_row = strip.first_kept;
    mix.end_row = lesser(strip.kept_end, sites().height);
    mix.top = strip.top;
    backend.run(queue, mix);
  }

  /// Enqueues the search for the flow to each neighbour that the frame has, and enters those in `features`.
  void align_neighbors(std::int64_t frame, FeatureJob& features) const {
    const Window window = analysis_.timeline().window(frame, radius_, reach_, Timeline::Ends::stop);
    if (window.count == 1) return;
    FlowJob job{.center = pairs_[frame].luma, .noise = features.noise};
    for (int index = 0; index < 2; ++index) {
      FlowJob::Side& side = job.sides[index];
      for (int step = 0; step < kFlowSteps; ++step) side.flows[step] = flows_[2 * step + index];
      for (int distance = 1; distance <= radius_; ++distance) {
        const int place = window.center + (index == 0 ? -distance : distance);
        if (place < 0 || place >= window.count) break;
        side.hops[distance - 1] = analysis_.motion.into(window, place, 0);
        if (distance != 1 << side.step_count) continue;
        const int step = side.step_count++;
        side.frames[step] = pairs_[window.frames[place]].luma;
        features.neighbors[2 * step + index] = {pairs_[window.frames[place]], side.flows[step],
                                                analysis_.timeline().exposure(window, place)};
      }
    }
    context_.backend.run(context_.queues.filter, job);
  }

  const Pairing& pairs_;
  Reach reach_;
  int radius_;
  UNet network_;
  Strips strips_;
  SiteUnits* units_ = nullptr;
  std::array<Plane<Flow>, kNeighbors> flows_;
  std::array<Plane<float>, 2> chroma_refinements_;  ///< Only where they are resized.
};

}  // namespace

std::unique_ptr<Filter> make_refiner(const StageContext& context, const Analysis& analysis, const Pairing& pairs,
                                     int place) {
  return std::make_unique<Refiner>(context, analysis, pairs, place);
}

}  // namespace avdenoise
