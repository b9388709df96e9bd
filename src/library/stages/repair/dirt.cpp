#include "src/library/stages/repair/dirt.hpp"

#include "kernels/device/embedded_file.hpp"
#include "kernels/repair/dirt_judge.hpp"
#include "kernels/repair/dirt_travel.hpp"
#include "src/library/chain/dense_network.hpp"

AVD_EMBED_FILE(avdenoise_dirt_detector, "detector.bin");

namespace avdenoise {

const DirtNetwork& trained_dirt_network() {
  static const std::unique_ptr<DirtNetwork> network =
      read_dense_network<DirtNetwork>(avdenoise_dirt_detector(), "dirt");
  return *network;
}

void Undirt::lay_out(Arenas& arenas, int kept) {
  // A frame is written while the analysis queue is still at the step before.
  SampleStage::lay_out(arenas, setup_.ring_size(kept + 1));
  Arena& arena = arenas.device;
  const Extent cells = grid_of(setup_, kCellSide);
  for (Shifts& shifts : shifts_) shifts.plane = arena.plane<ShiftPair>(cells);
  for (Plane<Sample>& plane : warped_) plane = arena.plane<Sample>(setup_.extents[0]);
  spots_ = arena.plane<Misfit>(grid_of(setup_, kSpotSide));
  tiles_ = arena.plane<Misfit>(grid_of(setup_, kSpotSide * BroadMisfitJob::kTileSpots));
  for (auto& signs : spikes_.of) signs = {arena.plane<float>(cells), arena.plane<float>(cells)};
  spikes_.top = arena.plane<TopSpike>(cells);
  network_ = arena.take<DirtNetwork>(1);
  suspects_ = arena.plane<Suspect>(cells);
  for (Plane<Verdict>& plane : verdicts_) plane = arena.plane<Verdict>(cells);
  candidates_ = {arena.plane<DirtCandidate>(cells).data, arena.take<std::uint32_t>(1)};
  mask_ = arena.plane<CellBits>(cells);
}

void Undirt::start() {
  queue_ = context_.backend.make_queue(true);
  for (Shifts& shifts : shifts_) shifts.passed = context_.backend.make_fence();
  for (std::unique_ptr<Fence>& fence : turns_) fence = context_.backend.make_fence();
  context_.backend.copy_bytes(context_.queues.upload, network_, &trained_dirt_network(), sizeof(DirtNetwork));
}

void Undirt::process(std::int64_t frame) {
  turns_[frame]->signal(context_.queues.analysis);
  if (!analysis_.is_source(frame)) return;
  const Window window = analysis_.timeline().window(frame, 1, setup_.dirt_reach, Timeline::Ends::slide);
  // Most windows end before the newest frame, and need not wait for it.
  const bool starts_early = frame > context_.first && window.frames[window.count - 1] < frame + setup_.dirt_reach.after;
  turns_[starts_early ? frame - 1 : frame]->hold(queue_);
  // The nearer frame comes first.
  const Places places = window.center == 1 ? Places{0, 2} : Places{1, 2 - window.center};
  const bool has_two = window.count == 3;
  const Shifts& shifts = shifts_[frame % shifts_.size()];
  if (has_two) {
    find_dirt(window, places, align(window, places, shifts));
  } else {
    context_.backend.clear(queue_, mask_.data, sizeof(CellBits) * Arena::element_count(mask_));
  }
  for (int plane = 0; plane < plane_count_; ++plane) {
    DirtFillJob job{.source = samples_[frame][plane],
                    .others = {warped_[0], warped_[1]},
                    .scale = setup_.scale_of(plane),
                    .mask = mask_,
                    .target = (*this)[frame][plane]};
    if (plane > 0 && has_two) {
      job.others = {samples_[window.frames[places[0]]][plane], samples_[window.frames[places[1]]][plane]};
      job.shifts = shifts.plane;
    }
    run(job);
  }
  shifts.passed->signal(queue_);
  shifts.passed->hold(context_.queues.analysis);
}

Unwarped Undirt::align(const Window& window, Places places, const Shifts& shifts) const {
  ShiftChoiceJob choice{.center = analysis_.pyramids[window.frames[window.center]].levels[0],
                        .black_level = black_level(setup_),
                        .chosen = shifts.plane};
  Unwarped frames{
      .own = samples_[window.frames[window.center]][0], .shifts = shifts.plane, .black_level = choice.black_level};
  for (int i = 0; i < 2; ++i) {
    const std::int64_t other = window.frames[places[i]];
    const Light light = analysis_.lighting.towards_center(window, places[i]);
    choice.others[i] = {analysis_.pyramids[other].levels[0], analysis_.alignment.path(window, places[i]), light};
    frames.others[i] = {samples_[other][0], light};
  }
  // This job can go beside the search in the frame before, since the host has waited for all it reads.
  const Queues& queues = context_.queues;
  shifts.passed->hold(queues.matching);
  context_.backend.run(queues.matching, choice);
  shifts.passed->signal(queues.matching);
  shifts.passed->hold(queue_);
  run(WarpJob{frames, warped_});
  return frames;
}

void Undirt::find_dirt(const Window& window, Places places, const Unwarped& unwarped) const {
  const Overlay overlay{unwarped.own, {warped_[0], warped_[1]}};
  const int unit = damage_unit(setup_);
  const int time_ratio = (places[1] - window.center) * (places[0] - window.center);
  run(MisfitJob{overlay, spots_});
  run(BroadMisfitJob{spots_, tiles_});
  run(SpikeJob{overlay, spikes_});
  run(JudgeJob{{overlay, unwarped, spots_, tiles_, spikes_, time_ratio},
               network_,
               setup_.options.dirt,
               suspects_,
               verdicts_[0],
               candidates_});
  run(TravelJob{unwarped, static_cast<float>(time_ratio), 32 * lesser(unit, 2), suspects_, verdicts_[0], candidates_,
                setup_.options.dirt});
  // An even number of floods ends in the plane that it began in. Each carries a verdict at least one cell. What is
  // spared spreads less far, so that one chance likeness cannot spare a whole hair.
  // With both frames on one side, whatever comes into view looks like dirt, so a false alarm must not spread far.
  const int floods = 2 * unit + (time_ratio > 0 ? 0 : 2);
  for (int flood = 0; flood < floods; ++flood) {
    run(FloodJob{suspects_, verdicts_[flood % 2], verdicts_[1 - flood % 2], flood < 2 * unit});
  }
  run(DirtMaskJob{verdicts_[0], unit, mask_});
}

}  // namespace avdenoise
