#include "kernels/repair/scratch_fill.hpp"
#include "tests/library/stages/repair/repair_jobs.hpp"

namespace avdenoise::test {
namespace {

constexpr int kWidth = 75;
constexpr int kCells = divide_up(kWidth, kCellSide);
constexpr int kHeight = kZones * kStripeRows;
constexpr Veils kVeils{16, 235};

class ScratchJobs : public RepairJobTest {
 protected:
  /// Profiles that are zero but for `levels` in one column.
  Plane<float> ridge_at(int column, float levels) {
    return filled<float>(kWidth, kZones, [&](int x, int) { return x == column ? levels : 0; });
  }
  /// The zones of the lines that are found in column 30 of these novelties.
  template <class Novelty>
  LineZones lines_in(Novelty novelty) {
    const LineJob job{filled<float>(kWidth, kZones, novelty), 1, 4, buffer<LineZones>(kWidth)};
    run(job);
    return job.lines[30];
  }
  /// A scratch of this sign on `count` columns from `first`.
  ScratchMask mask_of(int first, int count, int sign) {
    return filled<std::int8_t>(kWidth, kZones, [&](int x, int) { return x >= first && x < first + count ? sign : 0; });
  }
  /// Terms so heavy that they fix the opacity.
  Plane<OpacityTerms> terms_of(float opacity) { return uniform(kWidth, kZones, OpacityTerms{opacity * 1e9F, 1e9F}); }
};

TEST_P(ScratchJobs, ColumnMeansRepeatTheLastRowOfARaggedBand) {
  const Plane<Sample> luma = random_picture(kWidth, 21);
  const ColumnMeanJob job{luma, zeros<float>(kWidth, 3)};
  run(job);
  for_each_pixel(job.means, [&](int x, int band) {
    double sum = 0;
    for (int y = 0; y < kStripeRows; ++y) sum += level_at(luma, x, band * kStripeRows + y);
    ASSERT_NEAR(job.means.row(band)[x], sum / kStripeRows, 1e-3);
  });
}

TEST_P(ScratchJobs, ARidgeIsWhatStandsOutFromBothSidesUpToACap) {
  for (const auto& [bands, unit] : {std::pair{31, 1}, {5, 2}}) {
    const Plane<float> means = filled<float>(kWidth, bands, [&](int, int) { return 100 + gaussian(15); });
    const RidgeJob job{means, unit, zeros<float>(kWidth, kZones)};
    run(job);
    for_each_pixel(job.ridges, [&, bands = bands](int x, int zone) {
      const int first = zone * bands / kZones;
      const int count = std::max((zone + 1) * bands / kZones - first, 1);
      double sum = 0;
      for (int band = first; band < first + count; ++band) {
        const auto at = [&](int steps) { return clamped_at(means, x + steps * job.unit, band); };
        const double ridge = at(0) - median_of_three(at(0), (at(-2) + 2 * at(-3)) / 3, (at(2) + 2 * at(3)) / 3);
        sum += std::clamp<double>(ridge, -scratch_tuning::kMostRidgeLevels, scratch_tuning::kMostRidgeLevels);
      }
      ASSERT_NEAR(job.ridges.row(zone)[x], sum / count, 1e-3) << x << " " << zone;
    });
  }
}

TEST_P(ScratchJobs, DriftFollowsEachZoneAndIgnoresAColumnThatWasDragged) {
  const auto field = [&](float sign) {
    return filled<Shift>(20, 4 * kZones, [=](int x, int y) {
      const int zone = y / 4;
      return Shift{x == 9 ? 50 : sign * static_cast<float>(zone), 7};
    });
  };
  const DriftJob job{{field(1), field(-1)}, 1, {zeros<float>(20, kZones), zeros<float>(20, kZones)}};
  run(job);
  for_each_pixel(job.drifts[0], [&](int x, int zone) {
    ASSERT_EQ(job.drifts[0].row(zone)[x], zone) << x;
    ASSERT_EQ(job.drifts[1].row(zone)[x], -zone) << x;
  });
}

TEST_P(ScratchJobs, ARidgeIsNewUnlessTheOtherFramesShowItWhereTheDriftLeads) {
  // The picture drifts 3 pixels a frame. There are two frames on each side, the nearer first.
  const auto novelty = [&](int column, float levels, int ridge_speed, int other_count) {
    NoveltyJob job{
        .ridges = ridge_at(column, levels), .other_count = other_count, .novelty = zeros<float>(kWidth, kZones)};
    for (int i = 0; const int distance : {-1, -2, 1, 2}) {
      job.others[i++] = {ridge_at(column + ridge_speed * distance, levels),
                         uniform(kCells, kZones, distance < 0 ? -3.F : 3.F), std::abs(distance) == 1};
    }
    run(job);
    EXPECT_EQ(job.novelty.row(5)[column + 1], 0);
    return job.novelty.row(5)[column];
  };
  EXPECT_EQ(novelty(30, 9, 3, 4), 0);
  EXPECT_EQ(novelty(30, 9, 0, 4), 9);
  EXPECT_EQ(novelty(30, -9, 0, 4), -9);
  EXPECT_EQ(novelty(30, 9, 0, 1), 0) << "one other frame is too few";
  EXPECT_EQ(novelty(1, 9, 0, 2), 0) << "the other frames do not show that place";
}

TEST_P(ScratchJobs, ALineIsLongOrElseStrongAndAlone) {
  const auto line = [](float levels, int zones, float beside = 0) {
    return [=](int x, int zone) { return x == 30 ? (zone < zones ? levels : 0) : std::abs(x - 30) > 3 ? beside : 0; };
  };
  constexpr int kAll = (1 << kZones) - 1;
  EXPECT_EQ(lines_in(line(5, 9)).bright & kAll, kAll);
  EXPECT_EQ(lines_in(line(5, 9)).dark, 0);
  EXPECT_EQ(lines_in(line(-5, 9)).dark & kAll, kAll);
  EXPECT_EQ(lines_in(line(3.9F, 12)).bright, 0);
  EXPECT_EQ(lines_in(line(5, 8)).bright, 0);
  EXPECT_EQ(lines_in(line(11, 5)).bright, (1 << 9) - 1) << "a run of six zones, and three in which it may fade";
  EXPECT_EQ(lines_in(line(11, 4)).bright, 0);
  EXPECT_EQ(lines_in(line(11, 5, 1)).bright, 0);
}

TEST_P(ScratchJobs, TheMaskWidensEachLineByAUnit) {
  auto* lines = buffer<LineZones>(kWidth);
  lines[0].bright = lines[40].bright = 0b0110;
  lines[42].dark = lines[kWidth - 1].dark = 0b1100;
  const LineMaskJob job{lines, 2, zeros<std::int8_t>(kWidth, kZones)};
  run(job);
  for_each_pixel(job.mask, [&](int x, int zone) {
    const bool is_bright = (zone == 1 || zone == 2) && (x <= 2 || std::abs(x - 40) <= 2);
    const bool is_dark = (zone == 2 || zone == 3) && (x >= kWidth - 3 || std::abs(x - 42) <= 2);
    // Where two lines overlap, each keeps its own column.
    ASSERT_EQ(job.mask.row(zone)[x], is_bright && is_dark ? 41 - x : is_bright - is_dark) << x << " " << zone;
  });
}

TEST_P(ScratchJobs, AFaintLineCountsOnlyNearPlainOnesOfItsSignInTwoOtherFrames) {
  const LineZones faint = lines_in([](int x, int zone) { return x == 30 && zone % 2 == 0 ? 3.5F : 0; });
  EXPECT_TRUE(faint.bright == 0 && faint.may_be_bright && !faint.may_be_dark);
  auto* lines = buffer<LineZones>(kWidth);
  auto* others = buffer<LineZones>(kWidth);
  lines[10] = lines[30] = lines[50] = lines[kWidth - 1] = faint;
  others[14].bright = others[35].bright = others[50].dark = others[60].bright = 0b11;
  auto* lone = buffer<LineZones>(kWidth);
  lone[kWidth - 1].bright = 0b11;
  const LineMaskJob job{lines, 1, zeros<std::int8_t>(kWidth, kZones), {others, lone, others}, 3};
  run(job);
  for_each_pixel(job.mask, [&](int x, int zone) {
    ASSERT_EQ(job.mask.row(zone)[x], std::abs(x - 10) <= 1 && zone < 2) << x << " " << zone;
  });
}

TEST_P(ScratchJobs, ALineAmongOtherNewRidgesCountsOnlyWhereAnotherFrameHasOne) {
  const auto line_among = [&](float beside) {
    return lines_in([=](int x, int) { return x == 30 ? 9 : std::abs(x - 30) > 3 ? beside : 0; });
  };
  auto* lines = buffer<LineZones>(kWidth);
  auto* other = buffer<LineZones>(kWidth);
  lines[10] = lines[30] = line_among(1);
  lines[50] = line_among(0.3F);
  other[13].bright = other[30].dark = 1;
  const LineMaskJob job{lines, 1, zeros<std::int8_t>(kWidth, kZones), {other}, 1};
  run(job);
  for_each_pixel(job.mask, [&](int x, int zone) {
    ASSERT_EQ(job.mask.row(zone)[x], std::abs(x - 10) <= 1 || std::abs(x - 50) <= 1) << x << " " << zone;
  });
}

TEST_P(ScratchJobs, TheOpacityIsFittedAgainstWhatTheOtherFramesShowBehindTheLine) {
  // The scratch lies on a pole, which the other frames show two pixels to the right.
  const auto scene = [](int x, int y) { return 90 + 0.5 * x + 0.2 * y + (x == 30 ? 40 : 0); };
  OpacityJob job{
      .luma = picture(kWidth, kHeight, [&](int x, int y) { return std::lerp(scene(x, y), 16, x == 30 ? 0.4 : 0); }),
      .mask = mask_of(29, 3, -1),
      .other_count = OpacityJob::kMostOthers,
      .veils = kVeils,
      .terms = uniform(kWidth, kZones, OpacityTerms{1, 1})};
  job.others.fill({picture(kWidth, kHeight, [&](int x, int y) { return scene(x - 2, y); }),
                   mask_of(0, 0, 0),
                   {{uniform(kCells, kZones, Shift{2, 0})}, 1}});
  run(job);
  for_each_pixel(job.terms, [&](int x, int band) {
    const OpacityTerms terms = job.terms.row(band)[x];
    ASSERT_EQ(terms.weight > 0, std::abs(x - 30) <= 1) << x << " " << band;
    ASSERT_NEAR(terms.pull, x == 30 ? 0.4 * terms.weight : 0, 0.015 * terms.weight) << x << " " << band;
  });
}

TEST_P(ScratchJobs, AThinVeilIsLiftedFromTheGrainAndTheRestIsCopied) {
  const Plane<Sample> film = picture(kWidth, kHeight, [&](int, int) { return random(60, 160); });
  for (const int sign : {-1, 1}) {
    const Plane<Sample> source = picture(kWidth, kHeight, [&](int x, int y) {
      return std::lerp(level_at(film, x, y), sign > 0 ? 235 : 16, x == 31 || x == 32 ? 0.3 : 0);
    });
    const DescratchJob job{
        source, true, {}, mask_of(31, 2, sign), terms_of(0.3F), kVeils, zeros<Sample>(kWidth, kHeight)};
    run(job);
    for_each_pixel(film, [&](int x, int y) {
      ASSERT_NEAR(job.target.row(y)[x], film.row(y)[x], x == 31 || x == 32 ? 2 : 0) << x << " " << y;
    });
  }
}

TEST_P(ScratchJobs, ADenseVeilAndChromaAreBridgedFromTheFlanks) {
  for (const int shift : {0, 1}) {
    const auto slope = [](int x, int y) { return 40.0 + x + y; };
    const Plane<Sample> source = picture(divide_up(kWidth, 1 << shift), kHeight >> shift,
                                         [&](int x, int y) { return (x << shift) / 2 == 15 ? 250 : slope(x, y); });
    const DescratchJob job{source,         shift == 0, {shift, shift},       mask_of(30, 2, 1),
                           terms_of(0.9F), kVeils,     plane<Sample>(source)};
    run(job);
    for_each_pixel(source,
                   [&](int x, int y) { ASSERT_NEAR(level_at(job.target, x, y), slope(x, y), 0.01 + 0.7 * shift); });
  }
}

AVD_ON_EACH_DEVICE(ScratchJobs);

}  // namespace
}  // namespace avdenoise::test
