#include "src/library/stages/repair/dirt.hpp"

#include "kernels/repair/dirt_judge.hpp"
#include "kernels/repair/dirt_mask.hpp"
#include "kernels/repair/dirt_travel.hpp"
#include "tests/library/stages/repair/repair_jobs.hpp"

namespace avdenoise::test {
namespace {

constexpr int kWidth = 93;
constexpr int kHeight = 61;
constexpr int kColumns = divide_up(kWidth, kCellSide);
constexpr int kRows = divide_up(kHeight, kCellSide);

bool has_pixel(CellBits cell, int x, int y) { return (cell & bit_at(x % kCellSide, y % kCellSide)) != 0; }
double waves(double x, double y) { return 110 + 40 * std::sin(x / 4) + 40 * std::cos(y / 5); }

/// The top left corner of a bright square of 3x3 pixels.
struct Speck {
  int x = -9;
  int y = -9;

  [[nodiscard]] bool covers(int at_x, int at_y) const { return at_x >= x && at_x < x + 3 && at_y >= y && at_y < y + 3; }
};

class DirtJobs : public RepairJobTest {
 protected:
  Plane<Misfit> misfits_of(const Overlay& overlay) {
    const MisfitJob job{overlay, zeros<Misfit>(divide_up(kWidth, kSpotSide), divide_up(kHeight, kSpotSide))};
    run(job);
    return job.spots;
  }
  Plane<Misfit> broad_misfits_of(const Plane<Misfit>& spots) {
    const BroadMisfitJob job{spots, zeros<Misfit>(divide_up(spots.width, 4), divide_up(spots.height, 4))};
    run(job);
    return job.tiles;
  }
  Spikes spikes_of(const Overlay& overlay) {
    SpikeJob job{overlay, {.top = zeros<TopSpike>(kColumns, kRows)}};
    for (auto& signs : job.spikes.of) signs = {zeros<float>(kColumns, kRows), zeros<float>(kColumns, kRows)};
    run(job);
    return job.spikes;
  }

  /// Judges three frames of a still, grainy picture, each with a speck.
  JudgeJob judged(Speck own, Speck first, Speck second, float sensitivity = 1) {
    const auto frame = [&](Speck speck) {
      return picture(kWidth, kHeight,
                     [&](int x, int y) { return speck.covers(x, y) ? 235 : 90 + x / 4.0 + gaussian(2); });
    };
    const Overlay overlay{frame(own), {frame(first), frame(second)}};
    const Unwarped unwarped{
        overlay.own, {{{overlay.others[0]}, {overlay.others[1]}}}, zeros<ShiftPair>(kColumns, kRows)};
    const Plane<Misfit> spots = misfits_of(overlay);
    JudgeJob job{{overlay, unwarped, spots, broad_misfits_of(spots), spikes_of(overlay)},
                 copy_of(trained_dirt_network()),
                 sensitivity};
    // The job must overwrite what an earlier frame left.
    job.suspects = uniform(kColumns, kRows, Suspect{kWholeCell, {kWholeCell}});
    job.verdicts = uniform(kColumns, kRows, Verdict{kWholeCell, kWholeCell});
    job.candidates = {buffer<DirtCandidate>(std::size_t{kColumns} * kRows), buffer<std::uint32_t>(1)};
    run(job);
    return job;
  }
  /// Whether a speck at (42, 26) is spared, once it has been taken for dirt.
  bool is_spared(Speck first, Speck second, float time_ratio) {
    const JudgeJob judge = judged({42, 26}, first, second, 4);
    run(TravelJob{judge.evidence.unwarped, time_ratio, 32, judge.suspects, judge.verdicts, judge.candidates});
    const Verdict verdict = judge.verdicts.row(3)[5];
    EXPECT_NE(verdict.dirt, 0);
    return verdict.spared == verdict.dirt;
  }
};

TEST_P(DirtJobs, ACellThatABlotchDraggedTakesTheVectorsOfItsNeighbours) {
  const auto other = [&](float dx, float dy) {
    const Plane<Shift> field = uniform(kColumns, kRows, Shift{dx, dy});
    field.row(3)[5] = {dx + 4, dy - 3};
    return ShiftChoiceJob::Other{proxy(kWidth, kHeight, [&](int x, int y) { return waves(x - dx, y - dy); }),
                                 {{field}, 1}};
  };
  const auto blotched = [](int x, int y) { return x / 8 == 5 && y / 8 == 3 ? 255 : waves(x, y); };
  const ShiftChoiceJob job{
      proxy(kWidth, kHeight, blotched), {other(1.5, -1), other(-2, 0.25)}, 16, zeros<ShiftPair>(kColumns, kRows)};
  run(job);
  for_each_pixel(job.chosen, [&](int x, int y) {
    const auto [first, second] = job.chosen.row(y)[x];
    ASSERT_TRUE(first.dx == 1.5 && first.dy == -1 && second.dx == -2 && second.dy == 0.25) << x << " " << y;
  });
}

TEST_P(DirtJobs, WarpingIsCubicInterpolationAtEachCellsVectorInTheCentersLight) {
  const auto distance = [&] { return static_cast<float>(gaussian(9)); };
  const std::array frames{random_picture(kWidth, kHeight), random_picture(kWidth, kHeight)};
  Light brighter;
  brighter.terms[Light::kGainTerms] = 5 / Light::kOffsetUnit;
  const Plane<ShiftPair> shifts = filled<ShiftPair>(
      kColumns, kRows, [&](int, int) { return ShiftPair{{{distance(), distance()}, {distance(), distance()}}}; });
  const WarpJob job{{frames[0], {{{frames[0]}, {frames[1], brighter}}}, shifts, 16},
                    {zeros<Sample>(kWidth, kHeight), zeros<Sample>(kWidth, kHeight)}};
  run(job);
  const auto catmull_rom = [](double gap) {
    const double t = std::abs(gap);
    return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((-0.5 * t + 2.5) * t - 4) * t + 2;
  };
  for (const int i : {0, 1}) {
    for_each_pixel(frames[i], [&](int x, int y) {
      const Shift shift = shifts.row(y / kCellSide)[x / kCellSide][i];
      double level = 5 * i;
      for_each_pixel({4, 4}, [&](int across, int down) {
        const int right = static_cast<int>(std::floor(shift.dx)) + across - 1;
        const int below = static_cast<int>(std::floor(shift.dy)) + down - 1;
        level += catmull_rom(double{shift.dx} - right) * catmull_rom(double{shift.dy} - below) *
                 level_at(frames[i], x + right, y + below);
      });
      ASSERT_NEAR(level_at(job.warped[i], x, y), std::clamp(level, 0.0, 256.0), 0.02) << x << " " << y;
    });
  }
}

TEST_P(DirtJobs, MisfitsAreCappedMeansOverSpotsThatSlideInAtTheEdges) {
  const auto frame = [&] { return picture(kWidth, kHeight, [&](int, int) { return 128 + gaussian(15); }); };
  const std::array frames{frame(), frame(), frame()};
  const Plane<Misfit> spots = misfits_of({frames[0], {frames[1], frames[2]}});
  for_each_pixel(spots, [&](int column, int row) {
    double between_others = 0, own = 0;
    for_each_pixel({4, 4}, [&](int x, int y) {
      const auto at = [&](int i) {
        return level_at(frames[i], std::min(4 * column, kWidth - 4) + x, std::min(4 * row, kHeight - 4) + y);
      };
      between_others += std::min(std::abs(at(1) - at(2)), 30.0) / 16;
      own += std::min(std::abs(at(0) - (at(1) + at(2)) / 2), 20.0) / 16;
    });
    ASSERT_NEAR(spots.row(row)[column].disagreement, between_others, 1e-3);
    ASSERT_NEAR(spots.row(row)[column].own, own, 1e-3);
  });
}

TEST_P(DirtJobs, BroadMisfitsAreAHarmonicAndAPlainMeanOverThreeTilesEachWay) {
  const auto drawn = [&] { return static_cast<float>(random(0, 20)); };
  const Plane<Misfit> spots = filled<Misfit>(23, 14, [&](int, int) { return Misfit{drawn(), drawn()}; });
  const Plane<Misfit> tiles = broad_misfits_of(spots);
  for_each_pixel(tiles, [&](int column, int row) {
    double count = 0, inverses = 0, own = 0;
    for_each_pixel(spots, [&](int x, int y) {
      if (std::abs(x / 4 - column) > 1 || std::abs(y / 4 - row) > 1) return;
      ++count;
      inverses += 1 / (1 + spots.row(y)[x].disagreement);
      own += spots.row(y)[x].own;
    });
    ASSERT_NEAR(tiles.row(row)[column].disagreement, count / inverses - 1, 1e-3);
    ASSERT_NEAR(tiles.row(row)[column].own, own / count, 1e-3);
  });
}

TEST_P(DirtJobs, SpikesAreNormsOfHowFarEachFrameLiesOutsideTheOtherTwo) {
  const std::array frames{random_picture(kWidth, kHeight), random_picture(kWidth, kHeight),
                          random_picture(kWidth, kHeight)};
  const Spikes spikes = spikes_of({frames[0], {frames[1], frames[2]}});
  for_each_pixel(spikes.top, [&](int column, int row) {
    const auto spike = [&](int frame, int sign) { return spikes.of[frame][sign].row(row)[column]; };
    std::array sorted{spike(0, 0), spike(0, 1), spike(1, 0), spike(1, 1), spike(2, 0), spike(2, 1)};
    std::ranges::sort(sorted);
    ASSERT_EQ(spikes.top.row(row)[column].strength, sorted[5]);
    ASSERT_NEAR(spikes.top.row(row)[column].isolation, sorted[5] / (sorted[4] + 5), 1e-5);
    for (int frame = 0; frame < 3; ++frame) {
      std::array<double, 2> sums{};
      for_each_pixel({8, 8}, [&](int x, int y) {
        const auto at = [&](int i) {
          return level_at(frames[i], std::min(8 * column, kWidth - 8) + x, std::min(8 * row, kHeight - 8) + y);
        };
        const double outside = at(frame) - median_of_three(at(0), at(1), at(2));
        sums[outside < 0] += std::pow(outside, 4);
      });
      for (const int sign : {0, 1}) ASSERT_NEAR(spike(frame, sign), std::pow(sums[sign], 0.25), 0.01);
    }
  });
}

TEST_P(DirtJobs, ASpeckInOneFrameIsDirtAndGrainIsNot) {
  // It lies in four cells.
  const Speck speck{39, 22};
  const JudgeJob job = judged(speck, {}, {});
  for_each_pixel({kWidth, kHeight}, [&](int x, int y) {
    const Verdict verdict = job.verdicts.row(y / kCellSide)[x / kCellSide];
    ASSERT_EQ(has_pixel(verdict.dirt, x, y), speck.covers(x, y)) << x << " " << y;
    ASSERT_EQ(verdict.spared, 0);
    const Suspect& suspect = job.suspects.row(y / kCellSide)[x / kCellSide];
    ASSERT_EQ(count_of(suspect.blob.pixels), verdict.dirt != 0 ? 9 : 0);
    ASSERT_EQ(verdict.dirt & ~suspect.body, 0);
  });
}

TEST_P(DirtJobs, WhatEitherOtherFrameShowsAtThatPlaceIsNoDirt) {
  for (const JudgeJob& job : {judged({42, 26}, {42, 26}, {}), judged({42, 26}, {}, {42, 26})}) {
    for_each_pixel(job.verdicts, [&](int x, int y) { ASSERT_EQ(job.verdicts.row(y)[x].dirt, 0) << x << " " << y; });
  }
}

TEST_P(DirtJobs, ABlobIsSparedOnlyOnAStraightTrackThroughBothFrames) {
  EXPECT_TRUE(is_spared({22, 36}, {62, 16}, -1));
  EXPECT_TRUE(is_spared({56, 34}, {70, 42}, 2)) << "both frames lie on one side";
  EXPECT_FALSE(is_spared({22, 36}, {62, 36}, -1));
  EXPECT_FALSE(is_spared({22, 36}, {}, -1));
}

TEST_P(DirtJobs, DirtAmongStrongerBlobsOfThePictureIsConfinedAndAFatOneIsDropped) {
  const auto heard = [&](int step, float picture_energy, int distance, float sensitivity = 1) {
    const JudgeJob judge = judged({42, 26}, {}, {});
    Suspect& suspect = judge.suspects.row(3)[5];
    suspect.blob.step = step;
    judge.suspects.row(3)[5 + distance].signed_energy = -picture_energy * suspect.signed_energy;
    run(TravelJob{judge.evidence.unwarped, -1, 32, judge.suspects, judge.verdicts, judge.candidates, sensitivity});
    return std::string(judge.verdicts.row(3)[5].dirt == 0 ? "dropped" : suspect.is_confined ? "confined" : "spreads");
  };
  EXPECT_EQ(heard(1, 1, 3), "spreads");
  EXPECT_EQ(heard(1, 5, 3), "confined");
  EXPECT_EQ(heard(2, 5, 3), "dropped");
  EXPECT_EQ(heard(2, 5, 4), "spreads");
  EXPECT_EQ(heard(2, 5, 3, 4), "spreads");
}

TEST_P(DirtJobs, AFloodFillsTheBodyOfTheNextCellAndNoMore) {
  // A line runs along row 10 from x = 0 to 39, and another along row 13 does not touch it.
  constexpr CellBits kLine = CellBits{0xFF} << 16;
  const Plane<Suspect> suspects =
      filled<Suspect>(5, 3, [](int, int y) { return Suspect{y == 1 ? kLine | kLine << 24 : 0}; });
  const Plane<Verdict> before = zeros<Verdict>(5, 3);
  before.row(1)[0] = {kLine, 0};
  before.row(1)[4] = {0, kLine};
  for (const bool spreads : {false, true}) {
    const FloodJob job{suspects, before, uniform(5, 3, Verdict{1, 1}), spreads};
    run(job);
    for_each_pixel(job.after, [&](int x, int y) {
      ASSERT_EQ(job.after.row(y)[x].dirt, y == 1 && x <= 1 ? kLine : 0) << x << " " << y;
      ASSERT_EQ(job.after.row(y)[x].spared, y == 1 && x >= 4 - spreads ? kLine : 0) << x << " " << y;
    });
  }
  suspects.row(1)[0].is_shown = {true, true};
  suspects.row(1)[0].is_confined = true;
  const FloodJob job{suspects, before, zeros<Verdict>(5, 3)};
  run(job);
  EXPECT_EQ(job.after.row(1)[0].spared, kLine) << "both other frames show the blob somewhere";
  EXPECT_TRUE(job.after.row(1)[0].dirt == kLine && job.after.row(1)[1].dirt == 0) << "it is confined";
}

TEST_P(DirtJobs, TheMaskIsTheDirtThatWasNotSparedWithASquareMargin) {
  const auto pixel = [&] { return bit_at(random(0, 7), random(0, 7)); };
  const Plane<Verdict> verdicts = filled<Verdict>(6, 5, [&](int, int) {
    const CellBits spared = pixel();
    return Verdict{spared | (random(0, 3) == 0 ? pixel() : 0), spared};
  });
  for (const int margin : {1, 3, 6}) {
    const DirtMaskJob job{verdicts, margin, zeros<CellBits>(6, 5)};
    run(job);
    for_each_pixel({48, 40}, [&](int x, int y) {
      bool is_near = false;
      for_each_pixel({2 * margin + 1, 2 * margin + 1}, [&](int across, int down) {
        const int other_x = std::clamp(x + across - margin, 0, 47);
        const int other_y = std::clamp(y + down - margin, 0, 39);
        const Verdict verdict = verdicts.row(other_y / 8)[other_x / 8];
        is_near |= has_pixel(verdict.dirt & ~verdict.spared, other_x, other_y);
      });
      ASSERT_EQ(has_pixel(job.mask.row(y / 8)[x / 8], x, y), is_near) << margin << ": " << x << " " << y;
    });
  }
}

TEST_P(DirtJobs, MaskedPixelsBecomeTheMeanOfTheOtherFramesHeldNearTheMedian) {
  const Plane<CellBits> mask = filled<CellBits>(
      kColumns, kRows, [&](int, int) { return random(0, 1) * CellBits{0x9E3779B97F4A7C15} * random(1, 9999); });
  // Luma's other frames are warped already, and chroma's are moved by the job.
  for (const int shift : {0, 1}) {
    const auto frame = [&] { return random_picture(divide_up(kWidth, 1 << shift), divide_up(kHeight, 1 << shift)); };
    const std::array frames{frame(), frame(), frame()};
    DirtFillJob job{frames[0], {frames[1], frames[2]}, {}, {shift, shift}, mask, plane<Sample>(frames[0])};
    if (shift == 1) job.shifts = uniform(kColumns, kRows, ShiftPair{{{4, 0}, {0, -1}}});
    run(job);
    for_each_pixel(job.target, [&](int x, int y) {
      const int luma_x = (x << shift) + shift;
      const int luma_y = (y << shift) + shift;
      const double own = level_at(frames[0], x, y);
      const double first = level_at(frames[1], x + 2 * shift, y);
      const double second = (level_at(frames[2], x, y) + level_at(frames[2], x, y - shift)) / 2;
      const double median = median_of_three(own, first, second);
      const bool is_dirt = has_pixel(mask.row(luma_y / 8)[luma_x / 8], luma_x, luma_y);
      ASSERT_NEAR(level_at(job.target, x, y),
                  is_dirt ? std::clamp((first + second) / 2, median - 20, median + 20) : own, is_dirt ? 0.01 : 0)
          << x << " " << y;
    });
  }
}

AVD_ON_EACH_DEVICE(DirtJobs);

}  // namespace
}  // namespace avdenoise::test
