#include "src/motion/motion.hpp"

#include "kernels/common/pyramid.hpp"

namespace avdenoise {

void build_pyramid(Backend& backend, Queue queue, const Plan& plan, Plane<const Sample> luma, const Picture& picture) {
  const auto& levels = picture.levels;
  backend.run(queue, GuideJob{luma, levels[0].guide});
  for (int level = 1; level < plan.pyramid_levels; ++level) {
    backend.run(queue, ReduceJob{levels[level - 1].guide, levels[level].guide});
  }
  if (has_own_chroma_guide(plan)) {
    backend.run(queue,
                ReduceJob{levels[0].guide, picture.chroma_guide, plan.chroma_scale.shift_x, plan.chroma_scale.shift_y});
  }
}

void estimate_motion(Backend& backend, Queue queue, const Plan& plan, const Picture& previous, const Picture& current) {
  Picture::Level parent{};
  for (int index = plan.pyramid_levels - 1; index >= 0; --index) {
    const Picture::Level& level = current.levels[index];
    const GuidePlane before = previous.levels[index].guide;
    backend.run(queue, MotionJob{.directions = {{{level.guide, before, parent.to_previous, level.to_previous},
                                                 {before, level.guide, parent.from_previous, level.from_previous}}},
                                 .block_size = plan.options.motion.block_size,
                                 .coarsest_radius = plan.options.motion.search_radius});
    parent = level;
  }
}

}  // namespace avdenoise
