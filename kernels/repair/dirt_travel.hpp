#pragma once

#include "kernels/repair/dirt_company.hpp"
#include "kernels/repair/dirt_flight.hpp"

namespace avdenoise {

/// Gives the blobs that were judged to be dirt a second hearing. It doubts those that their neighbours do not support.
/// It looks for each in the other frames, and spares it if both show it at places on one line through it. An item is
/// a cell. Teams share the runs of 64 places in its search, and those that write to one place all write the same value.
struct TravelJob {
  using Candidate = DirtCandidate;
  static constexpr int kTeams = 128;

  Unwarped unwarped;
  /// The second frame's distance in time, as a multiple of the first's. It is -1 where they lie on both sides.
  float time_ratio = -1;
  int reach = 32;  ///< In pixels a frame. It is a multiple of 32.
  Plane<Suspect> suspects;
  Plane<Verdict> verdicts;
  CandidateList<Candidate> candidates;
  float sensitivity = 1;

  [[nodiscard]] AVD_SHARED Extent items() const { return suspects; }

  AVD_SHARED bool screen(int cell_x, int cell_y, Candidate& candidate) const {
    using namespace dirt_tuning;
    candidate = {cell_x, cell_y};
    Suspect& suspect = suspects.row(cell_y)[cell_x];
    if (suspect.blob.pixels == 0) return false;
    const float support = sensitivity * dirt_support(suspects, cell_x, cell_y);
    suspect.is_confined = support < kSpreadingSupport;
    // Only a fat blob has a wider step.
    if (suspect.blob.step == 1 || support >= kFatSupport) return true;
    verdicts.row(cell_y)[cell_x].dirt = 0;
    return false;
  }

  template <SearchTeam Team>
  AVD_SHARED void examine(const Team& team, const Candidate& candidate) const {
    Suspect& suspect = suspects.row(candidate.cell_y)[candidate.cell_x];
    Verdict& verdict = verdicts.row(candidate.cell_y)[candidate.cell_x];
    const Blob blob = suspect.blob;
    // Another team may have spared it already. One member looks, so that all agree.
    if (team.any(1, [&](int) { return verdict.spared != 0; })) return;

    const MovedFrame first(unwarped, 0, candidate.cell_x, candidate.cell_y);
    const MovedFrame second(unwarped, 1, candidate.cell_x, candidate.cell_y);
    const auto shown_near = [&](float x, float y) {
      const int next_x = Split(x + 0.5F).whole;
      const int next_y = Split(y + 0.5F).whole;
      const int slack = dirt_tuning::kLeastBend + (magnitude(next_x) + magnitude(next_y)) / dirt_tuning::kSpeedPerBend;
      const int side = 2 * slack + 1;
      return team.any(square(side), [&](int i) {
        return shows(second, first, blob, next_x + i % side - slack, next_y + i / side - slack);
      });
    };
    Flight flight(unwarped.own, first, second, blob, time_ratio);
    bool is_spared = false;
    bool is_measured = false;
    bool may_fly = true;
    const int runs_across = 2 * reach / kRunPlaces;
    for (int run = team.number; run < 2 * reach * runs_across && !is_spared; run += team.team_count) {
      const int left = run % runs_across * kRunPlaces - reach;
      const int down = run / runs_across - reach;
      CellBits places = team.which(kWholeCell, [&](int i) { return shows(first, second, blob, left + i, down); });
      if (blob.is_large()) {
        const CellBits in_second =
            team.which(kWholeCell, [&](int i) { return shows(second, first, blob, left + i, down); });
        if (places != 0) suspect.is_shown[0] = true;
        if (in_second != 0) suspect.is_shown[1] = true;
        // Dirt is seldom both large and long. For a post or a limb, one frame is enough if the track leaves the other.
        is_spared =
            blob.is_long() &&
            (team.which(places, [&](int i) { return leaves(second, blob, time_ratio, left + i, down); }) |
             team.which(in_second, [&](int i) { return leaves(first, blob, 1 / time_ratio, left + i, down); })) != 0;
      }
      for (; places != 0 && !is_spared; places &= places - 1) {
        const int right = left + first_of(places);
        // The track may be straight against the background, or on the screen.
        is_spared = shown_near(time_ratio * right, time_ratio * down) ||
                    shown_near(time_ratio * (right + first.dx) - second.dx, time_ratio * (down + first.dy) - second.dy);
      }
      if (is_spared || !may_fly) continue;
      places = team.which(kWholeCell, [&](int i) { return flight.has_peak(left + i, down); });
      if (places != 0 && !is_measured) {
        const float crowd = like_blobs(team, suspects, candidate.cell_x, candidate.cell_y);
        may_fly = flight.measure(team, dirt_tuning::kCrowdedBend / (sensitivity * greater(crowd, 0.1F)));
        is_measured = true;
      }
      for (; places != 0 && may_fly && !is_spared; places &= places - 1)
        is_spared = flight.passes(team, left + first_of(places), down);
    }
    if (!is_spared) return;
    verdict.spared = verdict.dirt;
    // The search ends here, and how far other teams have got with it must not show.
    if (blob.is_large()) suspect.is_shown = {true, true};
  }

 private:
  static constexpr int kRunPlaces = square(kCellSide);

  /// Whether a blob that has gone `ratio` times that far would lie outside `frame`, or be cut by its edge.
  [[nodiscard]] AVD_SHARED bool leaves(const MovedFrame& frame, const Blob& blob, float ratio, int right,
                                       int down) const {
    const int x = blob.x + frame.dx + Split(ratio * right + 0.5F).whole;
    const int y = blob.y + frame.dy + Split(ratio * down + 0.5F).whole;
    const int margin = Blob::kPeak * blob.step;
    return lesser(x, y) < margin || x >= unwarped.own.width - margin || y >= unwarped.own.height - margin;
  }

  /// Whether `frame` has a blob like this one that far away, and is alone of the three in having it there.
  [[nodiscard]] AVD_SHARED bool shows(const MovedFrame& frame, const MovedFrame& third, const Blob& blob, int right,
                                      int down) const {
    using namespace dirt_tuning;
    const int x = blob.x + right;
    const int y = blob.y + down;
    const Overlay::Pixel there{frame.at(x, y), nearest_in(unwarped.own, x, y) * kLevelsPerSample, third.at(x, y)};
    // A large blob may turn back to where it was, so only the center need lack it.
    const float novelty = blob.is_large() ? there.own - there.first : there.outside();
    if (novelty * blob.peak < kShownPeakShare * square(blob.peak)) return false;
    // What lies behind a moving thing changes, so the rim counts above all where it is more like the blob than before.
    const float cap = kRimCap * blob.energy / static_cast<float>(count_of(blob.pixels));
    return frame.matches(
        blob, with_rim(blob.pixels) & ~blob.pixels, right, down, kShownError * blob.energy,
        [&](float gap) { return kRimWeight * (gap * blob.peak > 0 ? square(gap) : lesser(square(gap), cap)); });
  }
};

}  // namespace avdenoise
