#include "kernels/motion/motion.hpp"
#include "kernels/device/cpu/run.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/cpu/motion.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <int kSize>
class BlockMatcher {
 public:
  BlockMatcher(const ProxyPlane& from, const ProxyPlane& to, int left, int top, int /*size*/)
      : block_(from.row(top) + left), origin_(to.row(top) + left), stride_(from.stride), sum_(sum_from(block_)) {}

  [[nodiscard]] std::uint32_t roughness() const { return costs_in_row<1>(block_ + stride_ + 1)[0]; }

  template <int kSide>
  [[nodiscard]] SquareCosts<kSide> costs_from(int dx, int dy) const {
    SquareCosts<kSide> costs;
    for (int row = 0; row < kSide; ++row) {
      const auto line = costs_in_row<kSide>(moved(dx, dy + row));
      std::copy(line.begin(), line.end(), costs.begin() + row * kSide);
    }
    return costs;
  }

  void brighten(int levels) { offset_ = levels; }

  [[nodiscard]] SeedScore score(int dx, int dy, bool is_trusted) const {
    return {costs_in_row<1>(moved(dx, dy))[0], is_trusted ? sum_from(moved(dx, dy)) - sum_ : 0};
  }

 private:
  [[nodiscard]] const std::uint8_t* moved(int dx, int dy) const { return origin_ + dy * stride_ + dx; }

  [[nodiscard]] int sum_from(const std::uint8_t* first) const {
    const hn::CappedTag<std::uint8_t, kSize> bytes;
    const hn::Repartition<std::uint64_t, decltype(bytes)> words;
    auto sum = hn::Zero(words);
    for (int y = 0; y < kSize; ++y) {
      for (std::size_t x = 0; x < kSize; x += hn::Lanes(bytes)) {
        sum = hn::Add(sum, hn::SumsOf8(hn::LoadU(bytes, first + y * stride_ + x)));
      }
    }
    return static_cast<int>(hn::GetLane(hn::SumOfLanes(words, sum)));
  }

  template <int kCount>
  [[nodiscard]] std::array<std::uint32_t, kCount> costs_in_row(const std::uint8_t* first) const {
    const hn::CappedTag<std::uint8_t, kSize> bytes;
    const hn::Repartition<std::uint64_t, decltype(bytes)> words;
    const auto rise = hn::Set(bytes, static_cast<std::uint8_t>(greater(offset_, 0)));
    const auto fall = hn::Set(bytes, static_cast<std::uint8_t>(greater(-offset_, 0)));
    hn::Vec<decltype(words)> sums[kCount];
    for (auto& sum : sums) sum = hn::Zero(words);
    for (int y = 0; y < kSize; ++y) {
      for (std::size_t x = 0; x < kSize; x += hn::Lanes(bytes)) {
        const auto a = hn::SaturatedSub(hn::SaturatedAdd(hn::LoadU(bytes, block_ + y * stride_ + x), rise), fall);
        for (int i = 0; i < kCount; ++i) {
          const auto b = hn::LoadU(bytes, first + y * stride_ + i + x);
          sums[i] = hn::Add(sums[i], hn::SumsOf8(hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a))));
        }
      }
    }
    std::array<std::uint32_t, kCount> costs;
    for (int i = 0; i < kCount; ++i) costs[i] = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(words, sums[i])));
    return costs;
  }

  const std::uint8_t* block_;
  const std::uint8_t* origin_;
  std::ptrdiff_t stride_;
  int sum_;
  int offset_ = 0;
};

template <int kSize>
HWY_FLATTEN void match_row(const MotionJob& job, const MotionJob::Direction& direction, int y) {
  for (int x = 0; x < direction.field.width; ++x) {
    direction.field.row(y)[x] = job.is_quick ? BlockSearch<BlockMatcher<kSize>, true>(job, direction, x, y).run()
                                             : BlockSearch<BlockMatcher<kSize>, false>(job, direction, x, y).run();
  }
}

void match_blocks(const MotionJob& job, ThreadPool& pool) {
  const auto match = job.block_size == 8 ? match_row<8> : (job.block_size == 16 ? match_row<16> : match_row<32>);
  pool.for_ranges(2 * job.directions[0].field.height, 1, [&](int first, int end) {
    for (int i = first; i < end; ++i) match(job, job.directions[i % 2], i / 2);
  });
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(MotionJob, match_blocks);
}  // namespace avdenoise::cpu
#endif
