#include "kernels/common/aggregate.hpp"
#include "kernels/cpu/stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

/// Spreads the weights down and then across, a short run of a row at a time.
void normalize_row(const NormalizeJob::Target& target, int scale, int y) {
  constexpr int kRun = 512;
  constexpr int kLead = kPatchSide - 1;
  const Plane<float>& plane = target.correction;
  const std::uint32_t limit = safe_weight_limit(scale);
  for (int start = 0; start < plane.width; start += kRun) {
    const int count = lesser(kRun, plane.width - start);
    std::array<std::uint32_t, kLead + kRun> columns{};
    for (int tap = 0; tap <= lesser(kLead, y); ++tap) {
      const std::uint32_t* weights = target.accumulator.weights + (y - tap) * plane.stride + start;
      const std::uint32_t window = window_tap(tap);
      for (int x = start == 0 ? 0 : -kLead; x < count; ++x)
        columns[kLead + x] += window * lesser(weights[x], kSaturatedWeight);
    }
    std::uint32_t* HWY_RESTRICT sums = target.accumulator.sums + y * plane.stride + start;
    float* HWY_RESTRICT corrections = plane.row(y) + start;
    for (int x = 0; x < count; ++x) {
      std::uint32_t weight = 0;
      for (int tap = 0; tap < kPatchSide; ++tap) weight += window_tap(tap) * columns[x + tap];
      corrections[x] = normalized(sums[x], weight, limit, static_cast<float>(scale));
      sums[x] = 0;
    }
  }
}

void normalize(const NormalizeJob& job, ThreadPool& pool) {
  for (int plane = 0; plane < job.target_count; ++plane) {
    pool.for_ranges(job.targets[plane].correction.height, 8, [&](int first, int end) {
      for (int y = first; y < end; ++y) normalize_row(job.targets[plane], job.scale, y);
    });
  }
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(NormalizeJob, normalize);
}  // namespace avdenoise::cpu
#endif
