#include "src/library/chain/setup.hpp"

#include <bit>

#include "kernels/refiner/flow.hpp"
#include "src/library/frame/color.hpp"
#include "src/library/frame/format.hpp"
#include "src/library/options/presets.hpp"

namespace avdenoise {
namespace {

/// Four up to 1024 pixels a side and one more for each doubling, so that motion of about 5% of the width is found.
int default_pyramid_levels(const VideoFormat& format) {
  return 4 + top_bit(greater((greater(format.width, format.height) - 1) / 512, 1));
}

/// Cuts the filters' view of later frames down to a total of `delay`, keeping what gains the most.
void share_delay(Setup& setup, int delay) {
  const auto grant = [&](int wanted) {
    const int granted = lesser(wanted, delay);
    delay -= granted;
    return granted;
  };
  // Without one later frame, dirt is hard to tell from something that has just come into view.
  setup.dirt_reach.after = setup.options.dirt > 0 ? grant(1) : 0;
  // The refiners get up to half, the first one first. Their neighbours lie at powers of two.
  const int reserved = delay - delay / 2;
  for (Reach& reach : setup.refiner_reaches) {
    reach.after = grant(static_cast<int>(std::bit_floor(static_cast<unsigned>(lesser(reach.after, delay - reserved)))));
  }
  const int ahead = grant(setup.temporal_radius);
  // A frame waits for the later references that write to it.
  setup.write_reach.before = grant(setup.write_reach.before);
  setup.read_reach.after = ahead + grant(setup.read_reach.after - ahead);
}

}  // namespace

Setup::Setup(const VideoFormat& video_format, const Options& given, int field_index, Saving wanted)
    : format(video_format),
      options(given),
      field(field_index),
      // The other algorithms read each sample many times, and have no copy of their window.
      saving(options.algorithm == Algorithm::nl4d ? wanted : lesser(wanted, Saving::originals)),
      plane_count(color_count(format)),
      chroma_scale(avdenoise::chroma_scale(format)),
      temporal_radius(temporal_radius_for(options)),
      pyramid_levels(is_temporal() ? options.motion.pyramid_levels.value_or(default_pyramid_levels(format)) : 2),
      confidence_threshold_cost(static_cast<std::uint32_t>(options.motion.confidence_threshold_8bit * kCostPerLevel)),
      // Video in which every frame is shown three times still has seven others to fill a group.
      read_reach{3 * temporal_radius - temporal_radius / 4, 3 * temporal_radius} {
  if (options.algorithm == Algorithm::nl4d) write_reach = {2 * temporal_radius, 2 * temporal_radius};
  refiner_reaches.assign(refiner_count(options), is_temporal() ? Reach{kFlowReach, kFlowReach} : Reach{});
  if (options.max_delay) share_delay(*this, *options.max_delay);
  for (int plane = 0; plane < plane_count; ++plane) {
    const Channel channel = channel_of(format, {}, plane, field);
    extents[plane] = aligned_extent(greater(channel.width, kMinPlaneSide), greater(channel.height, kMinPlaneSide));
    strengths[plane] = usual_strength(options, plane);
    fixed_sigmas[plane] =
        (plane == 0 ? options.luma_sigma_8bit : options.chroma_sigma_8bit).value_or(0) * noise_gain(format, plane);
  }
}

}  // namespace avdenoise
