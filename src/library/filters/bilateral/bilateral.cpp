#include "src/library/filters/bilateral/bilateral.hpp"

#include "kernels/common/bilateral.hpp"
#include "src/library/analysis/motion/motion.hpp"
#include "src/library/filters/passes.hpp"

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

BilateralJob make_job(const Setup& setup, int pass, const WorkingFrame& picture, const NoiseModel* models,
                      const Defaults& defaults) {
  const BilateralOptions& options = setup.options.bilateral;
  return {.pass = make_pass(setup, pass, picture, models),
          .inputs = pass_data<const Sample*>(picture.samples, pass),
          .spatial_sigma = options.spatial_sigma.value_or(defaults.spatial_sigma),
          .range_sigma = options.range_sigma_8bit.value_or(defaults.range_in_noise_sigmas),
          .follows_noise = !options.range_sigma_8bit};
}

class Bilateral final : public Corrector {
 public:
  Bilateral(const Stream& stream, NoiseMeter& noise)
      : stream_(stream), noise_(noise), memory_(carve(stream.backend, Memory::device, [&](Carver& carver) {
          corrections_.lay_out(carver, stream.setup);
        })) {}

  void reset(std::int64_t /*first*/) override {}

  Corrections correct(std::int64_t frame) override {
    const Setup& setup = stream_.setup;
    const NoiseModel* models = noise_.models(frame, stream_.queues.filter);
    for (int pass = 0; pass < pass_count(setup); ++pass) {
      if (setup.strengths[pass] == 0) continue;
      BilateralJob job = make_job(setup, pass, stream_.pictures[frame], models, kFilterDefaults[pass]);
      job.range_sigma *= setup.strengths[pass];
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

void Prefilter::apply(const WorkingFrame& picture) {
  const Setup& setup = stream_.setup;
  const Queue queue = stream_.queues.analysis;
  const NoiseModel* models = nullptr;
  if (!setup.options.bilateral.range_sigma_8bit) {
    build_pyramid(stream_.backend, queue, setup, picture.samples[0], picture);
    models = noise_.measure(queue, picture.samples, picture.levels[0].proxy, setup.fixed_sigmas);
  }
  for (int pass = 0; pass < lesser(setup.matched_plane_count(), pass_count(setup)); ++pass) {
    BilateralJob job = make_job(setup, pass, picture, models, kPrefilterDefaults[pass]);
    job.outputs = pass_data<Sample*>(picture.matched, pass);
    stream_.backend.run(queue, job);
  }
}

}  // namespace avdenoise
