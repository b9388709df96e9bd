#pragma once

#include "kernels/common/pass.hpp"
#include "src/picture.hpp"

namespace avdenoise {

/// Passes are named by their first plane: 0 for luma, and 1 for U and V.
inline int pass_count(const Plan& plan) { return lesser(plan.plane_count, 2); }

/// `models` are those of all the picture's planes, or null if the job does not read them.
inline Pass make_pass(const Plan& plan, int pass, const Picture& picture, const NoiseEstimate* models) {
  return {.extent = plan.extents[pass],
          .plane_count = pass + 1,
          .scale = pass == 0 ? Subsampling{} : plan.chroma_scale,
          .noise = models == nullptr ? nullptr : models + pass,
          .half_luma = picture.levels[1].guide};
}

template <class Pointer, class T>
ForPassPlanes<Pointer> pass_data(const std::array<Plane<T>, kColorPlanes>& planes, int pass) {
  return {planes[pass].data, pass == 0 ? nullptr : planes[2].data};
}

/// The corrections of an algorithm that writes each frame's in one go.
struct CorrectionPlanes {
  /// Bypassed planes get none.
  void lay_out(Carver& carver, const Plan& plan) {
    for (int plane = 0; plane < plan.plane_count; ++plane) {
      if (plan.strengths[plane] > 0) planes[plane] = carver.plane<float>(plan.extents[plane]);
    }
  }
  [[nodiscard]] Corrections view() const { return {planes[0], planes[1], planes[2]}; }

  std::array<Plane<float>, kColorPlanes> planes{};
};

}  // namespace avdenoise
