#include "src/library/stages/noise/still_noise.hpp"

namespace avdenoise {

void StillNoise::lay_out(Arena& arena) {
  samples_ = arena.take<NoiseSamples>(context_.setup.matched_plane_count());
  scratch_ = arena.take<NoiseMeasureJob::Scratch>(context_.setup.matched_plane_count());
  measurements_ = arena.take<NoiseMeasurement>(kColorPlanes);
  models_ = arena.take<NoiseModel>(kColorPlanes);
}

const NoiseModel* StillNoise::measure(Queue queue, const SamplePlanes& planes, ProxyPlane luma,
                                      const std::array<float, kColorPlanes>& fixed_sigmas) {
  const Setup& setup = context_.setup;
  const int count = setup.matched_plane_count();
  // The seed is the same for every frame, so that a repeated frame gets the same result.
  NoiseSampleJob job{.plane_count = count, .luma = luma, .bases = context_.bases, .samples = samples_};
  for (int plane = 0; plane < count; ++plane) {
    job.targets[plane] = {setup.extents[plane], plane == 0 ? Subsampling{} : setup.chroma_scale, planes[plane].data};
  }
  context_.backend.run(queue, job);
  context_.backend.run(queue, NoiseMeasureJob{samples_, count, context_.estimator, scratch_, measurements_});
  context_.backend.run(queue, NoiseModelJob{.measurements = {measurements_},
                                            .measurement_count = 1,
                                            .plane_count = count,
                                            .chroma_scale = setup.chroma_scale,
                                            .fixed_sigma = fixed_sigmas,
                                            .network = context_.estimator,
                                            .models = models_});
  return models_;
}

}  // namespace avdenoise
