#pragma once

#include "avdenoise/frame.hpp"
#include "kernels/common/plane.hpp"

namespace avdenoise {

/// A 16-bit 4:2:0 clip of even size: all its Y planes, then U, then V.
struct Clip {
  int width;
  int height;
  int frames;

  [[nodiscard]] int stride(int plane) const { return plane == 0 ? width : width / 2; }
  [[nodiscard]] int offset(int plane, int frame) const {
    const int luma = width * height;
    return plane == 0 ? frame * luma : frames * luma + ((plane - 1) * frames + frame) * (luma / 4);
  }
  [[nodiscard]] FrameView view(Sample* samples, int frame) const {
    FrameView result;
    for (int plane = 0; plane < kColorPlanes; ++plane) {
      result.planes[plane] = {samples + offset(plane, frame),
                              static_cast<std::ptrdiff_t>(stride(plane) * sizeof(Sample))};
    }
    return result;
  }
};

}  // namespace avdenoise
