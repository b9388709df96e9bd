#include "src/library/analysis/motion/pyramid.hpp"

#include "kernels/common/pyramid.hpp"

namespace avdenoise {

Pyramid carve_pyramid(Carver& carver, const Setup& setup) {
  const Extent& luma = setup.extents[0];
  Pyramid pyramid{};
  for (int level = 0; level < setup.pyramid_levels; ++level) {
    pyramid.levels[level] = carver.proxy(divide_up(luma.width, 1 << level), divide_up(luma.height, 1 << level));
  }
  pyramid.at_chroma_size = has_own_chroma_proxy(setup) ? carver.proxy(setup.extents[1].width, setup.extents[1].height)
                                                       : pyramid.levels[chroma_level(setup)];
  return pyramid;
}

void build_pyramid(const StageContext& context, Plane<const Sample> luma, const Pyramid& pyramid) {
  const Setup& setup = context.setup;
  const auto run = [&](const auto& job) { context.backend.run(context.queues.analysis, job); };
  const auto& levels = pyramid.levels;
  run(ProxyJob{luma, levels[0]});
  for (int level = 1; level < setup.pyramid_levels; ++level) run(ReduceJob{levels[level - 1], levels[level]});
  if (has_own_chroma_proxy(setup)) {
    run(ReduceJob{levels[0], pyramid.at_chroma_size, setup.chroma_scale.shift_x, setup.chroma_scale.shift_y});
  }
}

void PyramidStage::lay_out(Arenas& arenas, int kept) {
  pyramids_.resize(kept);
  for (Pyramid& pyramid : pyramids_) pyramid = carve_pyramid(arenas.device, setup_);
}

}  // namespace avdenoise
