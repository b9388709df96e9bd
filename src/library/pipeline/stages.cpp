#include "src/library/pipeline/stages.hpp"

#include "src/library/options/presets.hpp"
#include "src/library/pipeline/restoration.hpp"
#include "src/library/pipeline/wide_range.hpp"
#include "src/library/stages/bilateral/bilateral.hpp"
#include "src/library/stages/nl4d/nl4d.hpp"
#include "src/library/stages/nlmeans/nlmeans.hpp"
#include "src/library/stages/refiner/refiner.hpp"

namespace avdenoise {
namespace {

template <class ReferenceIngest>
const SampleStage& add_guide(Chain& chain, const Ports& ports, const SampleStage& samples) {
  const Setup& setup = chain.context().setup;
  if (setup.options.guide == Guide::bilateral) return chain.add<Prefilter>(samples);
  if (setup.options.guide == Guide::reference)
    return chain.add<ReferenceIngest>(ports.references, setup.matched_plane_count());
  return samples;
}

Analysis add_analysis(Chain& chain, const Ports& ports, const SampleStage& samples, const SampleStage& guides) {
  const auto& pyramids = chain.add<PyramidStage>(guides);
  const auto is_unread = [&demand = ports.demand](std::int64_t frame) { return demand.is_unread(frame); };
  const auto& motion = chain.add<MotionStage>(samples, pyramids, MotionStage::Search::quick, is_unread);
  const auto& scenes = chain.add<SceneStage>(motion);
  const auto& measurements = chain.add<NoiseMeter>(samples, pyramids, motion, scenes);
  const auto& noise = chain.add<NoiseStage>(measurements, scenes);
  return {samples, guides, pyramids, motion, scenes, noise, ports.demand};
}

const Filter* add_filters(Chain& chain, const Analysis& analysis) {
  const StageContext& context = chain.context();
  const Options& options = context.setup.options;
  if (context.setup.strengths == Strengths{}) return nullptr;
  if (options.algorithm == Algorithm::nlmeans) return &chain.append(make_nlmeans(context, analysis));
  if (options.algorithm == Algorithm::bilateral) return &chain.append(make_bilateral(context, analysis));
  const Filter* last = &chain.append(make_nl4d(context, analysis));
  for (int place = 0; place < refiner_count(options); ++place) {
    last = &chain.append(make_refiner(context, analysis, chain.add<Pairing>(analysis, *last), place));
  }
  return last;
}

}  // namespace

const Egress& add_stages(Chain& chain, const Ports& ports) {
  const Setup& setup = chain.context().setup;
  const Restoration* restoration =
      has_repairs(setup.options) ? &chain.append(make_restoration(chain.context(), ports)) : nullptr;
  const SampleStage& samples = restoration != nullptr ? static_cast<const SampleStage&>(*restoration)
                                                      : chain.add<Ingest>(ports.inputs, setup.plane_count);
  const Analysis analysis = add_analysis(chain, ports, samples, add_guide<Ingest>(chain, ports, samples));
  return chain.add<Egress>(ports, analysis, add_filters(chain, analysis), restoration);
}

void add_wide_range_stages(Chain& chain, const Ports& ports, int latency) {
  const auto& samples = chain.add<WideIngest>(ports.inputs, chain.context().setup.plane_count, latency);
  const Analysis analysis = add_analysis(chain, ports, samples, add_guide<WideIngest>(chain, ports, samples));
  chain.add<WideEgress>(ports, analysis, add_filters(chain, analysis));
}

}  // namespace avdenoise
