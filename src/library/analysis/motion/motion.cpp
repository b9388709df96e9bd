#include "src/library/analysis/motion/motion.hpp"

#include "kernels/common/pyramid.hpp"

namespace avdenoise {

void build_pyramid(Backend& backend, Queue queue, const Setup& setup, Plane<const Sample> luma,
                   const WorkingFrame& picture) {
  const auto& levels = picture.levels;
  backend.run(queue, ProxyJob{luma, levels[0].proxy});
  for (int level = 1; level < setup.pyramid_levels; ++level) {
    backend.run(queue, ReduceJob{levels[level - 1].proxy, levels[level].proxy});
  }
  if (has_own_chroma_proxy(setup)) {
    backend.run(queue, ReduceJob{levels[0].proxy, picture.chroma_proxy, setup.chroma_scale.shift_x,
                                 setup.chroma_scale.shift_y});
  }
}

void estimate_motion(Backend& backend, Queue queue, const Setup& setup, const WorkingFrame& previous,
                     const WorkingFrame& current) {
  WorkingFrame::Level parent{};
  for (int index = setup.pyramid_levels - 1; index >= 0; --index) {
    const WorkingFrame::Level& level = current.levels[index];
    const ProxyPlane before = previous.levels[index].proxy;
    backend.run(queue, MotionJob{.directions = {{{level.proxy, before, parent.to_previous, level.to_previous},
                                                 {before, level.proxy, parent.from_previous, level.from_previous}}},
                                 .block_size = setup.options.motion.block_size,
                                 .coarsest_radius = setup.options.motion.search_radius});
    parent = level;
  }
}

}  // namespace avdenoise
