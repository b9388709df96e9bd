#include "avdenoise/options.hpp"

#include "kernels/common/bilateral.hpp"
#include "kernels/common/group.hpp"
#include "kernels/common/nlmeans.hpp"
#include "kernels/common/scene.hpp"
#include "src/library/options/require.hpp"

namespace avdenoise {
namespace {

void require_sigma(std::string_view name, std::optional<float> sigma) {
  if (!sigma || (*sigma > 0 && *sigma <= 255)) return;
  throw Error(ErrorCode::invalid_argument, fmt::format("{} must be above 0 and at most 255, not {}", name, *sigma));
}

}  // namespace

void validate(const Options& options) {
  require_sigma("sigma", options.luma_sigma_8bit);
  require_sigma("chroma sigma", options.chroma_sigma_8bit);
  require_range("luma strength", options.luma_strength, 0.F, 16.F);
  require_range("chroma strength", options.chroma_strength, 0.F, 16.F);
  require_range("temporal radius", options.temporal_radius, 0, kMaxTemporalRadius);
  require_range("spatial radius", options.spatial_radius, 1, 16);

  require(options.algorithm != Algorithm::bilateral || options.guide == Guide::input,
          "the bilateral algorithm takes no prefilter or reference");

  const MotionOptions& motion = options.motion;
  require(motion.block_size == 8 || motion.block_size == 16 || motion.block_size == 32,
          "motion block size must be 8, 16 or 32");
  require_range("motion search radius", motion.search_radius, 1, 16);
  require_range("pyramid levels", motion.pyramid_levels, kCutLevel + 1, kMaxPyramidLevels);
  require_range("confidence threshold", motion.confidence_threshold_8bit, 0.1F, 255.F);

  require_range("NLMeans patch radius", options.nlmeans.patch_radius, 1, kMaxNlMeansRadius);
  require_range("NLMeans search radius", options.nlmeans.search_radius, 1, kMaxNlMeansRadius);
  require_range("bilateral spatial sigma", options.bilateral.spatial_sigma, 0.5F, kMaxBilateralRadius / 2.F);
  require_range("bilateral range sigma", options.bilateral.range_sigma_8bit, 0.1F, 255.F);

  if (options.output_bit_depth) require_depth("output bit depth", *options.output_bit_depth);
  if (options.resize) {
    require_range("output width", options.resize->width, 1, kMaxFrameSide);
    require_range("output height", options.resize->height, 1, kMaxFrameSide);
  }
  require_range("frames in flight", options.frames_in_flight, 0, 8);
  require_range("threads", options.threads, 0, 1024);
}

}  // namespace avdenoise
