#include "src/library/frames/working_frame.hpp"

namespace avdenoise {

WorkingFrame carve_working_frame(Carver& carver, const Setup& setup) {
  WorkingFrame picture{};
  for (int plane = 0; plane < setup.plane_count; ++plane)
    picture.samples[plane] = carver.plane<Sample>(setup.extents[plane]);
  for (int plane = 0; plane < setup.matched_plane_count(); ++plane) {
    picture.matched[plane] =
        setup.options.guide == Guide::input ? picture.samples[plane] : carver.plane<Sample>(setup.extents[plane]);
  }
  for (int index = 0; index < setup.pyramid_levels; ++index) {
    WorkingFrame::Level& level = picture.levels[index];
    level.proxy =
        carver.proxy(divide_up(setup.extents[0].width, 1 << index), divide_up(setup.extents[0].height, 1 << index));
    const int columns = divide_up(level.proxy.width, kCellSide);
    const Extent cells{columns, divide_up(level.proxy.height, kCellSide), columns};
    level.to_previous = carver.plane<Match>(cells);
    level.from_previous = carver.plane<Match>(cells);
  }
  picture.chroma_proxy = has_own_chroma_proxy(setup) ? carver.proxy(setup.extents[1].width, setup.extents[1].height)
                                                     : picture.levels[chroma_level(setup)].proxy;
  return picture;
}

}  // namespace avdenoise
