#include "src/library/pipeline/repair_pass.hpp"

#include "src/library/pipeline/wide_range.hpp"
#include "src/library/stages/repair/dirt.hpp"
#include "src/library/stages/repair/hot_pixels.hpp"
#include "src/library/stages/repair/scratches.hpp"

namespace avdenoise {
namespace {

/// The repairs get only their own options, so that the denoiser's cannot change them.
Setup setup_for_repairs(const Setup& setup) {
  const Options& given = setup.options;
  return {setup.format,
          {.max_delay = given.max_delay,
           .dirt = given.dirt,
           .scratches = given.scratches,
           .deflicker = given.deflicker,
           .hot_pixels = given.hot_pixels,
           .max_frames = given.max_frames},
          setup.field,
          setup.saving};
}

const SampleStage& add_ingest(Chain& chain, const Ring<FrameView>& frames, std::optional<wide::Curve> curve) {
  const int plane_count = chain.context().setup.plane_count;
  if (curve) return chain.add<WideIngest>(frames, plane_count, 0, *curve, Saving::originals);
  return chain.add<Ingest>(frames, plane_count, Saving::originals);
}

void add_repairs(Chain& chain, const SampleStage& originals, Ring<RepairedFrame>& results) {
  const Options& options = chain.context().setup.options;
  const SampleStage* samples = options.hot_pixels ? &chain.add<HotPixels>(originals) : &originals;
  if (options.dirt == 0 && options.scratches == 0 && options.deflicker == 0) {
    chain.add<Steadying>(std::nullopt, originals, *samples, results);
    return;
  }
  const auto& pyramids = chain.add<PyramidStage>(*samples);
  const auto& motion = chain.add<MotionStage>(*samples, pyramids, MotionStage::Search::thorough);
  const auto& alignment = chain.add<Alignment>(pyramids, motion);
  const auto& scenes = chain.add<SceneStage>(motion);
  const RepairAnalysis analysis{pyramids, scenes, alignment, chain.add<Lighting>(alignment, scenes)};
  if (options.scratches > 0) {
    const auto& masks = chain.add<ScratchSearch>(analysis, chain.add<Ridges>(analysis, *samples));
    samples = &chain.add<Descratch>(analysis, *samples, masks);
  }
  if (options.dirt > 0) samples = &chain.add<Undirt>(analysis, *samples);
  chain.add<Steadying>(analysis, originals, *samples, results);
}

}  // namespace

RepairPass::RepairPass(const StageContext& context, const Ring<FrameView>& frames, std::optional<wide::Curve> curve)
    : chain_({context.backend, context.queues, setup_for_repairs(context.setup)}),
      originals_(add_ingest(chain_, frames, curve)) {
  add_repairs(chain_, originals_, results_);
}

void RepairPass::lay_out(Arenas& arenas, const Ring<SamplePlanes>& planes, bool with_marks) {
  const Extent& luma = chain_.context().setup.extents[0];
  results_.resize(planes.size());
  for (int i = 0; i < planes.size(); ++i) {
    results_[i] = {.planes = planes[i], .host_count = arenas.host.take<std::uint32_t>(1)};
    if (!with_marks) continue;
    results_[i].marks = arenas.device.plane<std::uint8_t>(aligned_extent(divide_up(luma.width, kRun), luma.height));
  }
  // The repairs' results are all read on the analysis queue, or by work that the host has waited for.
  chain_.lay_out(arenas, 0);
}

void RepairPass::reset(std::int64_t first) {
  next_step_ = first;
  chain_.reset(first);
}

void RepairPass::process(std::int64_t frame, std::int64_t end) {
  while (next_step_ <= frame + chain_.lookahead()) chain_.step(next_step_++, end);
}

}  // namespace avdenoise
