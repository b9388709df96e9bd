#include "kernels/device/cuda/launch.hpp"

#include "kernels/scene/cuda/geometry.hpp"
#include "kernels/scene/scene.hpp"

namespace avdenoise::cuda {

void launch(const SceneJob& job, CUstream stream) {
  using namespace scene;
  static const Kernel kernel("scene", "count_pair");
  const Extent& cells = job.to_previous[0];
  kernel.launch(early({blocks_for(kThreads, cells.width * cells.height), kThreads}), stream, job);
}

}  // namespace avdenoise::cuda
