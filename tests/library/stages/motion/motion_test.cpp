#include "kernels/motion/motion.hpp"

#include "kernels/motion/pyramid.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

/// Visits a proxy's pixels, border included, with the nearest place inside.
template <class Visit>
void for_each_with_border(const ProxyPlane& proxy, Visit visit) {
  for_each_pixel({proxy.width + 2 * kProxyBorder, proxy.height + 2 * kProxyBorder}, [&](int x, int y) {
    x -= kProxyBorder;
    y -= kProxyBorder;
    visit(proxy.row(y)[x], std::clamp(x, 0, proxy.width - 1), std::clamp(y, 0, proxy.height - 1));
  });
}

/// The rules for one cell, written out with no regard for speed.
class PlainSearch {
 public:
  PlainSearch(const MotionJob& job, const MotionJob::Direction& way, int cell_x, int cell_y)
      : job_(job), way_(way), cell_x_(cell_x), cell_y_(cell_y) {
    if (is_coarsest()) return;
    const int across = cell_x % 2 == 0 ? -1 : 1;
    const int down = cell_y % 2 == 0 ? -3 : 3;
    for (const int place : job.is_quick ? std::vector{4, 4 + across, 4 + down, 4 + across + down}
                                        : std::vector{4, 0, 1, 2, 3, 5, 6, 7, 8}) {
      const Match parent = clamped_at(way.parents, cell_x / 2 + place % 3 - 1, cell_y / 2 + place / 3 - 1);
      seeds_.push_back({std::clamp(8 * cell_x + 2 * parent.dx, -8, way.to.width) - 8 * cell_x,
                        std::clamp(8 * cell_y + 2 * parent.dy, -8, way.to.height) - 8 * cell_y});
    }
  }

  [[nodiscard]] Match match() const {
    Trial best = search(0);
    std::vector<Trial> anchors;
    const bool has_parent = !is_coarsest() && !seeds_[1].is_at(seeds_[0]);
    if (!has_parent || 4 * coarse_chance(best.cost) >= best.cost) anchors.push_back(seeds_[0]);
    if (has_parent) anchors.push_back(seeds_[1]);
    for (Trial anchor : anchors) {
      const int difference = sum([&](int x, int y) {
        return clamped_at(way_.to, x + anchor.dx, y + anchor.dy) - clamped_at(way_.from, x, y);
      });
      const int levels = difference / square(job_.block_size);
      if (levels == 0 || 2 * std::abs(difference) < best.cost) continue;
      anchor = tried(anchor.dx, anchor.dy, levels);
      const Trial relit = search(levels);
      if ((is_coarsest() || 4 * anchor.cost < 3 * best.cost) && 4 * relit.cost < 3 * best.cost) return finished(relit);
      if (!anchor.is_at(best) && anchor.cost < best.cost + chance(best.cost)) return finished(anchor);
    }
    return finished(best);
  }

 private:
  struct Trial {
    int dx = 0;
    int dy = 0;
    int cost = 0;

    [[nodiscard]] bool is_at(const Trial& other) const { return dx == other.dx && dy == other.dy; }
  };

  [[nodiscard]] bool is_coarsest() const { return way_.parents.data == nullptr; }
  [[nodiscard]] Match finished(const Trial& trial) const {
    return {static_cast<std::int16_t>(trial.dx), static_cast<std::int16_t>(trial.dy),
            static_cast<std::uint32_t>(trial.cost * 256 / square(job_.block_size))};
  }
  template <class Term>
  [[nodiscard]] int sum(Term term) const {
    int total = 0;
    for_each_pixel({job_.block_size, job_.block_size}, [&](int x, int y) {
      total += term(x + 8 * cell_x_ + 4 - job_.block_size / 2, y + 8 * cell_y_ + 4 - job_.block_size / 2);
    });
    return total;
  }
  [[nodiscard]] Trial tried(int dx, int dy, int levels) const {
    return {dx, dy, sum([&](int x, int y) {
              return std::abs(std::clamp(clamped_at(way_.from, x, y) + levels, 0, 255) -
                              clamped_at(way_.to, x + dx, y + dy));
            })};
  }
  [[nodiscard]] int coarse_chance(int cost) const {
    const int roughness =
        sum([&](int x, int y) { return std::abs(clamped_at(way_.from, x, y) - clamped_at(way_.from, x + 1, y + 1)); });
    return cost * std::clamp(16 * cost / (roughness + 1) - 16, 0, 8) / 8;
  }
  [[nodiscard]] int chance(int cost) const {
    return std::max(cost * 12 / 256, std::min(cost / 2, square(job_.block_size) / 8)) + coarse_chance(cost);
  }

  [[nodiscard]] Trial search(int levels) const {
    Trial best = tried(0, 0, levels);
    Trial trusted = best;
    for (int i = 1; i < std::ssize(seeds_); ++i) {
      if (std::any_of(seeds_.begin(), seeds_.begin() + i, [&](const Trial& other) { return other.is_at(seeds_[i]); }))
        continue;
      const Trial next = tried(seeds_[i].dx, seeds_[i].dy, levels);
      if (next.cost + (i == 1 ? 0 : next.cost * 12 / 256) < best.cost) best = next;
      if (i == 1) trusted = best;
    }
    const Trial seed = best;
    const int radius = is_coarsest() ? job_.coarsest_radius : (job_.is_quick ? 1 : 2);
    for_each_pixel({2 * radius + 1, 2 * radius + 1}, [&](int x, int y) {
      const Trial next = tried(seed.dx + x - radius, seed.dy + y - radius, levels);
      if (next.cost < best.cost) best = next;
    });
    return best.cost + chance(best.cost) < trusted.cost ? best : trusted;
  }

  const MotionJob& job_;
  const MotionJob::Direction& way_;
  int cell_x_;
  int cell_y_;
  std::vector<Trial> seeds_{Trial{}};
};

class Motion : public StageTest {
 protected:
  Plane<Match> field_for(int width, int height) {
    return plane<Match>({divide_up(width, 8), divide_up(height, 8), divide_up(width, 8)});
  }

  /// With parents whose vectors are random up to `parent_range`, or none if that is negative.
  MotionJob job_for(const ProxyPlane& a, const ProxyPlane& b, int parent_range) {
    MotionJob job{.directions = {{{a, b, {}, field_for(a.width, a.height)}, {b, a, {}, field_for(a.width, a.height)}}}};
    if (parent_range < 0) return job;
    for (MotionJob::Direction& direction : job.directions) {
      const Plane<Match> parents = field_for(divide_up(a.width, 2), divide_up(a.height, 2));
      for_each_pixel(parents, [&](int x, int y) {
        parents.row(y)[x].dx = static_cast<std::int16_t>(random(-parent_range, parent_range));
        parents.row(y)[x].dy = static_cast<std::int16_t>(random(-parent_range, parent_range));
      });
      direction.parents = parents;
    }
    return job;
  }
};

TEST_P(Motion, ProxyRoundsSamplesAndRepeatsItsEdges) {
  const Plane<Sample> samples = plane<Sample>(aligned_extent(45, 13));
  for_each_pixel(samples, [&](int x, int y) { samples.row(y)[x] = x == y ? 65535 : random(0, 65535); });
  const ProxyJob job{samples, empty_proxy(45, 13)};
  run(job);
  for_each_with_border(job.proxy, [&](int pixel, int x, int y) {
    ASSERT_EQ(pixel, std::min(std::lround(samples.row(y)[x] / 256.0), 255L));
  });
}

TEST_P(Motion, ReductionIsATriangleFilter) {
  const std::vector<std::vector<double>> taps{{1}, {1, 3, 3, 1}, {1, 3, 5, 7, 7, 5, 3, 1}};
  const ProxyPlane source = proxy(51, 27, [&](int x, int) { return x > 40 ? 255 : random(0, 255); });
  for (const Subsampling shift : {Subsampling{1, 1}, {1, 0}, {0, 1}, {2, 0}, {2, 2}}) {
    const ReduceJob job{source, empty_proxy(divide_up(51, 1 << shift.shift_x), divide_up(27, 1 << shift.shift_y)),
                        shift.shift_x, shift.shift_y};
    run(job);
    for_each_with_border(job.proxy, [&](int pixel, int x, int y) {
      const auto& across = taps[shift.shift_x];
      const auto& down = taps[shift.shift_y];
      double sum = 0;
      double total = 0;
      for_each_pixel({static_cast<int>(across.size()), static_cast<int>(down.size())}, [&](int i, int j) {
        total += across[i] * down[j];
        sum += across[i] * down[j] *
               clamped_at(source, (x << shift.shift_x) - shift.shift_x + i, (y << shift.shift_y) - shift.shift_y + j);
      });
      ASSERT_EQ(pixel, std::lround(sum / total));
    });
  }
}

TEST_P(Motion, SearchEqualsThePlainOne) {
  for (const int block_size : {8, 16, 32}) {
    // The last parents point far outside the picture.
    for (const auto& [parent_range, is_quick] :
         {std::pair{-1, false}, {2, false}, {2, true}, {200, false}, {200, true}}) {
      const bool is_wild = parent_range > 2;
      const int width = random(10, 60);
      const int height = random(10, 40);
      const auto pixel = [&](int x, int y) { return is_wild ? 255 * random(0, 1) : texture(1, x, y) + random(-9, 9); };
      MotionJob job = job_for(
          proxy(width, height, pixel),
          proxy(width, height, [&](int x, int y) { return pixel(x + 3, y - 1) + (std::floor(x / 20.0) - 1) * 25; }),
          parent_range);
      job.block_size = block_size;
      job.coarsest_radius = block_size / 8;
      job.is_quick = is_quick;
      run(job);
      for (const MotionJob::Direction& direction : job.directions) {
        for_each_pixel(direction.field, [&](int x, int y) {
          const Match expected = PlainSearch(job, direction, x, y).match();
          const Match found = direction.field.row(y)[x];
          ASSERT_EQ(found.cost, expected.cost)
              << block_size << " " << is_wild << job.is_quick << " at " << x << ", " << y;
          // The coarsest level tries its vectors in another order, so a tie may end differently.
          if (direction.parents.data != nullptr) {
            ASSERT_TRUE(found.dx == expected.dx && found.dy == expected.dy);
          }
        });
      }
    }
  }
}

TEST_P(Motion, TiesResolveToNoMotion) {
  const ProxyPlane flat = proxy(41, 30, [](int, int) { return 90; });
  for (const int parent_range : {-1, 0, 5}) {
    const MotionJob job = job_for(flat, proxy(41, 30, [](int, int) { return 93; }), parent_range);
    run(job);
    for_each_pixel(job.directions[0].field, [&](int x, int y) {
      const Match found = job.directions[0].field.row(y)[x];
      ASSERT_TRUE(found.dx == 0 && found.dy == 0 && found.cost == 0);
    });
  }
}

TEST_P(Motion, FindsAShiftUnderAChangeOfLight) {
  const MotionJob job = job_for(proxy(64, 48, [](int x, int y) { return 0.6 * texture(1, x, y); }),
                                proxy(64, 48, [](int x, int y) { return 0.8 * texture(1, x - 2, y + 1) + 20; }), 0);
  run(job);
  int right = 0;
  for_each_pixel({6, 4}, [&](int x, int y) {
    const Match found = job.directions[0].field.row(y + 1)[x + 1];
    right += found.dx == 2 && found.dy == -1;
  });
  EXPECT_GE(right, 22) << "of 24";
}

AVD_ON_EACH_DEVICE(Motion);

TEST(MatchUncertainty, FollowsTheConfidenceFormula) {
  for (std::uint32_t cost = 0; cost < 65536; cost += 37) {
    const double excess = square(std::max(0.0, cost - 900.0));
    const double confidence = std::max(0.0, (square(1280.0) - excess) / (square(1280.0) + excess));
    ASSERT_NEAR(match_uncertainty(cost, 900, 1280), 255 * (1 - confidence), 2.5);
  }
}

}  // namespace
}  // namespace avdenoise::test
