#include "kernels/common/pyramid.hpp"
#include "kernels/cpu/stages.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pyramid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {

/// Calls `fill_row(pixels, y)` for each row of the guide, and repeats its edges over the border.
template <class FillRow>
void fill_guide(const Plane<std::uint8_t>& guide, ThreadPool& pool, FillRow fill_row) {
  pool.for_ranges(guide.height, 8, [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      std::uint8_t* pixels = guide.row(y);
      fill_row(pixels, y);
      std::memset(pixels - kGuideBorder, pixels[0], kGuideBorder);
      std::memset(pixels + guide.width, pixels[guide.width - 1], guide.stride - kGuideBorder - guide.width);
    }
  });
  for (int y = 1; y <= kGuideBorder; ++y) {
    std::memcpy(guide.row(-y) - kGuideBorder, guide.row(0) - kGuideBorder, guide.stride);
    std::memcpy(guide.row(guide.height - 1 + y) - kGuideBorder, guide.row(guide.height - 1) - kGuideBorder,
                guide.stride);
  }
}

void make_guide(const GuideJob& job, ThreadPool& pool) {
  fill_guide(job.guide, pool, [&](std::uint8_t* HWY_RESTRICT pixels, int y) {
    const Sample* samples = job.source.row(y);
    for (int x = 0, width = job.guide.width; x < width; ++x) pixels[x] = to_guide(samples[x]);
  });
}

void reduce(const ReduceJob& job, ThreadPool& pool) {
  fill_guide(job.guide, pool, [&](std::uint8_t* HWY_RESTRICT pixels, int y) {
    const GuidePlane source = job.source;
    const int width = job.guide.width;
    if (job.shift_x == 1 && job.shift_y == 1) {  // With constant taps, the loop vectorises.
      for (int x = 0; x < width; ++x) pixels[x] = reduced_pixel(source, {1}, {1}, x, y);
    } else {
      for (int x = 0; x < width; ++x) pixels[x] = reduced_pixel(source, {job.shift_x}, {job.shift_y}, x, y);
    }
  });
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
AVD_DISPATCH(GuideJob, make_guide);
AVD_DISPATCH(ReduceJob, reduce);
}  // namespace avdenoise::cpu
#endif
