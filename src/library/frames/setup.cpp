#include "src/library/frames/setup.hpp"

#include "src/library/frames/color.hpp"
#include "src/library/frames/format.hpp"

namespace avdenoise {
namespace {

int temporal_radius_for(const Options& options) {
  if (options.algorithm == Algorithm::bilateral) return 0;
  if (options.algorithm == Algorithm::nl4d || options.preset == Preset::slow)
    return options.temporal_radius.value_or(4);
  return options.temporal_radius.value_or(options.preset == Preset::medium ? 2 : 0);
}

/// Four up to 1024 pixels a side and one more for each doubling, so that motion of about 5% of the width is found.
int default_pyramid_levels(const VideoFormat& format) {
  return 4 + top_bit(greater((greater(format.width, format.height) - 1) / 512, 1));
}

}  // namespace

Setup::Setup(const VideoFormat& video_format, const Options& given, int field_index)
    : format(video_format),
      options(given),
      field(field_index),
      plane_count(color_count(format)),
      chroma_scale(avdenoise::chroma_scale(format)),
      temporal_radius(temporal_radius_for(options)),
      pyramid_levels(is_temporal() ? options.motion.pyramid_levels.value_or(default_pyramid_levels(format)) : 2),
      confidence_threshold_cost(static_cast<std::uint32_t>(options.motion.confidence_threshold_8bit * kCostPerLevel)),
      // Video in which every frame is shown three times still fills its groups, and shown twice, loses nothing.
      read_reach(3 * temporal_radius),
      write_reach(options.algorithm == Algorithm::nl4d ? 2 * temporal_radius : 0) {
  for (int plane = 0; plane < plane_count; ++plane) {
    const Channel channel = channel_of(format, {}, plane, field);
    extents[plane] = aligned_extent(greater(channel.width, kMinPlaneSide), greater(channel.height, kMinPlaneSide));
    strengths[plane] = plane == 0 ? options.luma_strength : options.chroma_strength;
    fixed_sigmas[plane] =
        (plane == 0 ? options.luma_sigma_8bit : options.chroma_sigma_8bit).value_or(0) * noise_gain(format, plane);
  }
}

}  // namespace avdenoise
