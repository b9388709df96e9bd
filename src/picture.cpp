#include "src/picture.hpp"

namespace avdenoise {

Picture carve_picture(Carver& carver, const Plan& plan) {
  Picture picture{};
  for (int plane = 0; plane < plan.plane_count; ++plane)
    picture.samples[plane] = carver.plane<Sample>(plan.extents[plane]);
  for (int plane = 0; plane < plan.matched_plane_count(); ++plane) {
    picture.matched[plane] =
        plan.options.guide == Guide::input ? picture.samples[plane] : carver.plane<Sample>(plan.extents[plane]);
  }
  for (int index = 0; index < plan.pyramid_levels; ++index) {
    Picture::Level& level = picture.levels[index];
    level.guide =
        carver.guide(divide_up(plan.extents[0].width, 1 << index), divide_up(plan.extents[0].height, 1 << index));
    const int columns = divide_up(level.guide.width, kCellSide);
    const Extent cells{columns, divide_up(level.guide.height, kCellSide), columns};
    level.to_previous = carver.plane<Match>(cells);
    level.from_previous = carver.plane<Match>(cells);
  }
  picture.chroma_guide = has_own_chroma_guide(plan) ? carver.guide(plan.extents[1].width, plan.extents[1].height)
                                                    : picture.levels[chroma_level(plan)].guide;
  return picture;
}

}  // namespace avdenoise
