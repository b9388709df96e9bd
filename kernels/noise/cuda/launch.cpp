#include "kernels/device/cuda/launch.hpp"

#include "kernels/noise/cuda/geometry.hpp"
#include "kernels/noise/window.hpp"

namespace avdenoise::cuda {

using namespace noise;

void launch(const NoiseSampleJob& job, CUstream stream) {
  static const Kernel kernel("noise", "sample_blocks");
  kernel.launch(early({blocks_for(kSampleThreads, kNoiseBlocks * kPatchSide, job.plane_count), kSampleThreads}), stream,
                job);
}

void launch(const NoiseMeasureJob& job, CUstream stream) {
  static const Kernel alone("noise", "predict_alone");
  static const Kernel again("noise", "predict_again");
  static const Kernel pool("noise", "pool_predictions");
  const LaunchShape predicting = early({blocks_for(kPredictThreads, kNoiseBlocks, job.plane_count), kPredictThreads});
  for (int step = 0; step < NoiseMeasureJob::kSteps; ++step) {
    step == 0 ? alone.launch(predicting, stream, job) : again.launch(predicting, stream, job, step);
    pool.launch(early({job.plane_count, kPoolThreads}), stream, job, step);
  }
}

void launch(const NoiseModelJob& job, CUstream stream) {
  static const Kernel kernel("noise", "build_models");
  kernel.launch(early({job.plane_count, kModelThreads}), stream, job);
}

}  // namespace avdenoise::cuda
