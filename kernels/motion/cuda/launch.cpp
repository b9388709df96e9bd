#include "kernels/device/cuda/launch.hpp"

#include <fmt/format.h>

#include "kernels/motion/cuda/geometry.hpp"
#include "kernels/motion/motion.hpp"
#include "kernels/motion/pyramid.hpp"

namespace avdenoise::cuda {
namespace {

template <int kBlockSize>
const Kernel& matching_kernel(bool is_quick) {
  static const Kernel thorough("motion", fmt::format("match_blocks_{}", kBlockSize));
  static const Kernel quick("motion", fmt::format("match_blocks_{}_quickly", kBlockSize));
  return is_quick ? quick : thorough;
}

LaunchShape shape_for_proxy(const Extent& proxy) {
  using namespace pyramid;
  return early({blocks_for(kBlock, proxy.stride / kPixelsPerThread, proxy.height + 2 * kProxyBorder), kBlock});
}

}  // namespace

void launch(const MotionJob& job, CUstream stream) {
  using namespace motion;
  const Extent& field = job.directions[0].field;
  const auto kernel = job.block_size == 8    ? matching_kernel<8>
                      : job.block_size == 16 ? matching_kernel<16>
                                             : matching_kernel<32>;
  kernel(job.is_quick).launch(early({blocks_for(kThreads, field.width * field.height, 2), kThreads}), stream, job);
}

void launch(const ProxyJob& job, CUstream stream) {
  static const Kernel kernel("pyramid", "make_proxy");
  kernel.launch(shape_for_proxy(job.proxy), stream, job);
}

void launch(const ReduceJob& job, CUstream stream) {
  static const Kernel halve("pyramid", "halve");
  static const Kernel reduce("pyramid", "reduce");
  (job.shift_x == 1 && job.shift_y == 1 ? halve : reduce).launch(shape_for_proxy(job.proxy), stream, job);
}

}  // namespace avdenoise::cuda
