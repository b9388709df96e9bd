#include "src/bilateral/bilateral.hpp"

#include "kernels/common/bilateral.hpp"
#include "src/motion/motion.hpp"
#include "src/passes.hpp"

namespace avdenoise {
namespace {

/// What is used where the options are empty.
struct Defaults {
  float spatial_sigma;
  float range_in_noise_sigmas;
};
// For luma and chroma. They gave the best PSNR on camera clips under white noise of sigma 4 and 20 and under film
// grain. Matching needs luma's detail, so the prefilter is far gentler with it.
constexpr std::array<Defaults, 2> kFilterDefaults{{{1.3F, 2.2F}, {2, 3.5F}}};
constexpr std::array<Defaults, 2> kPrefilterDefaults{{{0.5F, 3}, {2, 3.5F}}};

BilateralJob make_job(const Plan& plan, int pass, const Picture& picture, const NoiseEstimate* models,
                      const Defaults& defaults) {
  const BilateralOptions& options = plan.options.bilateral;
  return {.pass = make_pass(plan, pass, picture, models),
          .inputs = pass_data<const Sample*>(picture.samples, pass),
          .spatial_sigma = options.spatial_sigma.value_or(defaults.spatial_sigma),
          .range_sigma = options.range_sigma_8bit.value_or(defaults.range_in_noise_sigmas),
          .follows_noise = !options.range_sigma_8bit};
}

class Bilateral final : public Corrector {
 public:
  Bilateral(const Stream& stream, NoiseMeter& noise)
      : stream_(stream), noise_(noise), memory_(carve(stream.backend, Memory::device, [&](Carver& carver) {
          corrections_.lay_out(carver, stream.plan);
        })) {}

  void reset(std::int64_t /*first*/) override {}

  Corrections correct(std::int64_t frame) override {
    const Plan& plan = stream_.plan;
    const NoiseEstimate* models = noise_.models(frame, stream_.queues.filter);
    for (int pass = 0; pass < pass_count(plan); ++pass) {
      if (plan.strengths[pass] == 0) continue;
      BilateralJob job = make_job(plan, pass, stream_.pictures[frame], models, kFilterDefaults[pass]);
      job.range_sigma *= plan.strengths[pass];
      job.corrections = pass_data<float*>(corrections_.planes, pass);
      stream_.backend.run(stream_.queues.filter, job);
    }
    return corrections_.view();
  }

 private:
  const Stream& stream_;
  NoiseMeter& noise_;
  CorrectionPlanes corrections_;
  Buffer memory_;
};

}  // namespace

std::unique_ptr<Corrector> make_bilateral(const Stream& stream, NoiseMeter& noise) {
  return std::make_unique<Bilateral>(stream, noise);
}

void Prefilter::apply(const Picture& picture) {
  const Plan& plan = stream_.plan;
  const Queue queue = stream_.queues.analysis;
  const NoiseEstimate* models = nullptr;
  if (!plan.options.bilateral.range_sigma_8bit) {
    build_pyramid(stream_.backend, queue, plan, picture.samples[0], picture);
    models = noise_.measure(queue, picture.samples, picture.levels[0].guide, plan.fixed_sigmas);
  }
  for (int pass = 0; pass < lesser(plan.matched_plane_count(), pass_count(plan)); ++pass) {
    BilateralJob job = make_job(plan, pass, picture, models, kPrefilterDefaults[pass]);
    job.outputs = pass_data<Sample*>(picture.matched, pass);
    stream_.backend.run(queue, job);
  }
}

}  // namespace avdenoise
