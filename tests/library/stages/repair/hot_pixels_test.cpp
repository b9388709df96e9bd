#include "kernels/repair/hot_pixels.hpp"

#include "tests/library/stages/repair/repair_jobs.hpp"

namespace avdenoise::test {
namespace {

constexpr int kWidth = 45;
constexpr int kHeight = 19;
constexpr int kFrames = 9;

class HotPixelJobs : public RepairJobTest {
 protected:
  /// What is stuck in the middle one of some noisy frames that show `level(frame, x, y)`.
  template <class Level>
  Plane<StuckRun> stuck_in(Level level, double sigma = 3) {
    FrameStack stack;
    for (int frame = 0; frame < kFrames; ++frame)
      stack.frames[stack.count++] =
          picture(kWidth, kHeight, [&](int x, int y) { return level(frame, x, y) + gaussian(sigma); }).data;
    const Plane<Sample> mean = zeros<Sample>(kWidth, kHeight);
    run(TemporalMeanJob{stack, mean});
    const StuckPixelJob job{stack, kFrames / 2, mean, uniform(runs_of(mean).width, kHeight, StuckRun{255, 255})};
    run(job);
    return job.stuck;
  }
  /// 1 for a single stuck pixel, 2 for one that has spilled, and otherwise 0.
  static int kind_at(const Plane<StuckRun>& stuck, int x, int y) {
    const StuckRun run = stuck.row(y)[x / kRun];
    return (run.single >> x % kRun & 1) + 2 * (run.spilled >> x % kRun & 1);
  }
};

TEST_P(HotPixelJobs, TheMeanIsRoundedToTheNearestSample) {
  const std::array frames{random_picture(kWidth, kHeight), random_picture(kWidth, kHeight),
                          random_picture(kWidth, kHeight)};
  const TemporalMeanJob job{{{frames[0].data, frames[1].data, frames[2].data}, 3}, zeros<Sample>(kWidth, kHeight)};
  run(job);
  for_each_pixel(job.mean, [&](int x, int y) {
    ASSERT_EQ(job.mean.row(y)[x], std::lround((frames[0].row(y)[x] + frames[1].row(y)[x] + frames[2].row(y)[x]) / 3.0));
  });
}

TEST_P(HotPixelJobs, HotDeadAndSpilledPixelsAreFoundUpToTheEdges) {
  const auto is_hot = [](int x, int y) {
    return (x == 0 && y == 0) || (x == kWidth - 1 && y == 9) || (x == 15 && y == 7);
  };
  const Plane<StuckRun> stuck = stuck_in([&](int frame, int x, int y) {
    const int distance = std::max(std::abs(x - 32), std::abs(y - 12));
    const double ground = 100 + 20 * std::sin(x / 2.0 + frame);
    return is_hot(x, y) || distance == 0 ? 240 : x == 24 && y == 4 ? 15 : distance == 1 ? ground + 30 : ground;
  });
  for_each_pixel({stuck.width * kRun, kHeight}, [&](int x, int y) {
    ASSERT_EQ(kind_at(stuck, x, y), x == 32 && y == 12 ? 2 : is_hot(x, y) || (x == 24 && y == 4)) << x << " " << y;
  });
}

TEST_P(HotPixelJobs, TheyAreFoundInASensorsRawCountsToo) {
  const auto counts = [](int x, int y) { return x == 20 && y == 9 ? 900 : x == 11 && y == 5 ? 30 : 112; };
  const Plane<StuckRun> stuck = stuck_in([&](int, int x, int y) { return counts(x, y) / 256.0; }, 7 / 256.0);
  for_each_pixel({kWidth, kHeight},
                 [&](int x, int y) { ASSERT_EQ(kind_at(stuck, x, y), counts(x, y) != 112) << x << " " << y; });
}

TEST_P(HotPixelJobs, AGlintADriftingStarAndAThinLineAreNotStuck) {
  const Plane<StuckRun> stuck = stuck_in([](int frame, int x, int y) {
    const bool is_glint = x == 10 && y == 10 && std::abs(frame - kFrames / 2) <= 1;
    return is_glint || (x == 20 + frame / 3 && y == 5) || x == 35 ? 240 : 30;
  });
  for_each_pixel({kWidth, kHeight}, [&](int x, int y) { ASSERT_EQ(kind_at(stuck, x, y), 0) << x << " " << y; });
}

TEST_P(HotPixelJobs, TheFillRestoresASlopeFollowsAnEdgeAndCopiesTheRest) {
  const auto scene = [](int x, int y) { return 30 + x + 2 * y + (y >= 15 ? 100 : 0); };
  // The spilled pixels lie at the first and the last place of a run.
  const auto is_spilled = [](int x, int y, int reach) {
    return std::abs(y - 5) <= reach && (std::abs(x - 8) <= reach || std::abs(x - 23) <= reach);
  };
  const auto is_single = [](int x, int y) { return x == 33 && (y == 3 || y == 15); };
  const Plane<Sample> source = picture(
      kWidth, kHeight, [&](int x, int y) { return is_spilled(x, y, 1) || is_single(x, y) ? 255 : scene(x, y); });
  const Plane<StuckRun> stuck = plane<StuckRun>(runs_of(source));
  for_each_pixel(source, [&](int x, int y) {
    stuck.row(y)[x / kRun].single |= is_single(x, y) << x % kRun;
    stuck.row(y)[x / kRun].spilled |= is_spilled(x, y, 0) << x % kRun;
  });
  const StuckFillJob job{source, stuck, plane<Sample>(source)};
  run(job);
  for_each_pixel(source, [&](int x, int y) {
    ASSERT_NEAR(level_at(job.target, x, y), scene(x, y), x == 33 && y == 15 ? 0.5 : 0) << x << " " << y;
  });
}

AVD_ON_EACH_DEVICE(HotPixelJobs);

}  // namespace
}  // namespace avdenoise::test
