#pragma once

#include "kernels/repair/dirt_features.hpp"

// Dirt lies outside the range of the two other frames, where those agree. So does whatever their motion failed to
// follow. Each cell's strongest such blob goes to a network, which tells the two apart.
namespace avdenoise {

/// Finds the blobs that are dirt. An item is a cell.
struct JudgeJob {
  using Candidate = DirtCandidate;
  static constexpr int kTeams = 1;

  DirtEvidence evidence;
  const DirtNetwork* network = nullptr;
  float sensitivity = 1;
  Plane<Suspect> suspects;
  Plane<Verdict> verdicts;
  CandidateList<Candidate> candidates;

  [[nodiscard]] AVD_SHARED Extent items() const { return suspects; }

  AVD_SHARED bool screen(int cell_x, int cell_y, Candidate& candidate) const {
    using namespace dirt_tuning;
    const int left = cell_x * kCellSide;
    const int top = cell_y * kCellSide;
    const Misfit broad = nearest_in(evidence.tiles, cell_x / 2, cell_y / 2);
    const float caution = 1 / std::sqrt(std::sqrt(sensitivity));
    Suspect suspect;
    CellBits strong = 0;
    AVD_NO_UNROLL
    for (int spot = 0; spot < 4; ++spot) {
      const int first_x = spot % 2 * kSpotSide;
      const int first_y = spot / 2 * kSpotSide;
      const float disagreement = greater(evidence.disagreement_round(left + first_x, top + first_y),
                                         kBroadDisagreementShare * broad.disagreement);
      const float threshold = lesser(
          caution * (kLeastThreshold + kDisagreementFactor * disagreement + kMisfitFactor * broad.own), kMostThreshold);
      const Spot outsides = outsides_of(left + first_x, top + first_y);
      AVD_UNROLL
      for (int i = 0; i < square(kSpotSide); ++i) {
        const int x = first_x + i % kSpotSide;
        const int y = first_y + i / kSpotSide;
        const float outside = outsides[i];
        if (magnitude(outside) <= threshold || left + x >= evidence.overlay.own.width ||
            top + y >= evidence.overlay.own.height)
          continue;
        suspect.body |= bit_at(x, y);
        if (magnitude(outside) <= 2 * threshold) continue;
        strong |= bit_at(x, y);
        if (magnitude(outside) <= magnitude(candidate.peak)) continue;
        candidate = {
            .cell_x = cell_x, .cell_y = cell_y, .x = left + x, .y = top + y, .peak = outside, .threshold = threshold};
      }
    }
    candidate.strong = strong;
    suspects.row(cell_y)[cell_x] = suspect;
    verdicts.row(cell_y)[cell_x] = {};
    return strong != 0;
  }

  template <SearchTeam Team>
  AVD_SHARED void examine(const Team& team, const Candidate& candidate) const {
    Blob blob{.x = candidate.x, .y = candidate.y, .peak = candidate.peak};
    outline(team, blob, candidate.threshold);
    suspects.row(candidate.cell_y)[candidate.cell_x].signed_energy = blob.peak > 0 ? blob.energy : -blob.energy;
    const Finding finding = finding_for(team, blob);
    if (finding == Finding::picture) suspects.row(candidate.cell_y)[candidate.cell_x].body = 0;
    if (finding != Finding::dirt) return;
    // A fat blob is looked for by a wider window, which takes in its edge.
    while (count_of(blob.pixels) >= dirt_tuning::kFatPixels && blob.step < 8) {
      blob.step *= 2;
      outline(team, blob, candidate.threshold);
    }
    suspects.row(candidate.cell_y)[candidate.cell_x].blob = blob;
    verdicts.row(candidate.cell_y)[candidate.cell_x].dirt = team.which(candidate.strong, [&](int bit) {
      const Overlay::Pixel pixel = evidence.overlay.inside(candidate.cell_x * kCellSide + bit % kCellSide,
                                                           candidate.cell_y * kCellSide + bit / kCellSide);
      return magnitude(pixel.outside()) > dirt_tuning::kSeedShare * magnitude(blob.peak);
    });
  }

  /// Fills in the pixels and the energy of a blob whose peak is known.
  template <SearchTeam Team>
  AVD_SHARED void outline(const Team& team, Blob& blob, float threshold) const {
    const float least = greater(threshold, dirt_tuning::kOutlineShare * magnitude(blob.peak)) * magnitude(blob.peak);
    const auto is_alike = [&](int bit) { return evidence.pixel_of(blob, bit).outside() * blob.peak > least; };
    blob.pixels = flooded(bit_at(Blob::kPeak, Blob::kPeak), team.which(kWholeCell, is_alike));
    blob.energy = team.sums(square(kCellSide), [&](int bit) {
      return std::array{(blob.pixels >> bit & 1) != 0 ? square(evidence.pixel_of(blob, bit).outside()) : 0};
    })[0];
  }

 private:
  enum class Finding {
    picture,  ///< Not even dirt in the next cell spreads into this one.
    unclear,
    dirt,
  };

  using Spot = std::array<float, square(kSpotSide)>;

  /// A GPU has all these loads in flight at once. They may reach into the planes' padding.
  [[nodiscard]] AVD_SHARED Spot outsides_of(int left, int top) const {
    Spot outsides;
    AVD_UNROLL
    for (int y = 0; y < kSpotSide; ++y) {
      AVD_VECTOR_LOOP
      for (int x = 0; x < kSpotSide; ++x)
        outsides[y * kSpotSide + x] = evidence.overlay.inside(left + x, top + y).outside();
    }
    return outsides;
  }

  [[nodiscard]] AVD_SHARED float prior_log_odds(const Blob& blob) const {
    using namespace dirt_tuning;
    const int cell_x = blob.x / kCellSide, cell_y = blob.y / kCellSide;
    const Misfit broad = nearest_in(evidence.tiles, cell_x / 2, cell_y / 2);
    const float lost = ramp(evidence.bend_of(evidence.unwarped.shifts.row(cell_y)[cell_x]), kLostBend / 2, kLostBend) *
                       ramp(broad.own / (broad.disagreement + 1), kGrainMisfit, kLostMisfit);
    return kPriorLogOdds + kSensitivityPower * std::log(sensitivity) +
           kEnergyPower * std::log(lesser(blob.energy, kMostEnergy) / kUsualEnergy) - kLostLogOdds * lost;
  }

  template <SearchTeam Team>
  [[nodiscard]] AVD_SHARED Finding finding_for(const Team& team, const Blob& blob) const {
    using namespace dirt_tuning;
    const float prior = prior_log_odds(blob);
    const DirtFeatures<Team> features(team, evidence, blob);
    const Vector<DirtNetwork::kQuickFeatures> quick = features.quick();
    if (network->quick(team, quick)[0] + prior < kQuickPictureLogOdds) return Finding::picture;
    const auto [odds, slope] = network->full(team, features.all(quick));
    if (odds + prior < kPictureLogOdds) return Finding::picture;
    // The search for the best match is slow. So this solves for the error at which the odds are even, and asks only
    // whether some match is better.
    const float tipping_error =
        std::exp(lesser(-(odds + prior) * safe_reciprocal(magnitude(slope)), 1.F)) - DirtNetwork::kErrorFloor;
    const bool is_dirt = tipping_error < 0 || (tipping_error < 1 && !features.has_match(tipping_error * blob.energy));
    return is_dirt ? Finding::dirt : Finding::unclear;
  }
};

}  // namespace avdenoise
