#pragma once

#include <cmath>

#include "tests/support/video.hpp"

// What happens to film, for the tests and the benchmarks. Each changes the first component alone.
namespace avdenoise::test {

/// Lays a veil of `level` over a scene. `opacity(frame, x, y)` runs from 0 to 1.
template <class Opacity>
Scene veiled(Scene scene, double level, Opacity opacity) {
  return [=](int frame, int component, int x, int y) {
    return std::lerp(scene(frame, component, x, y), level, component == 0 ? opacity(frame, x, y) : 0.0);
  };
}

/// The share of a pixel that lies within `radius` of something `distance` away.
inline double coverage(double distance, double radius) { return std::clamp(radius + 0.5 - distance, 0.0, 1.0); }

/// Each square of `spacing` pixels has a new white speck in each frame, 2 to about 8 pixels wide.
inline Scene dusty(Scene scene, int spacing = 48) {
  return veiled(std::move(scene), 235, [=](int frame, int x, int y) {
    const auto drawn = [&](int which) {
      return std::erf(gaussian_at(7, frame, which, x / spacing, y / spacing) / 1.4);
    };
    const auto gap = [&](int place, int which) {
      return place % spacing - spacing / 2.0 - (spacing / 2.0 - 6) * drawn(which);
    };
    return (0.85 + 0.15 * drawn(3)) * coverage(std::hypot(gap(x, 0), gap(y, 1)), 2.5 + 1.5 * drawn(2));
  });
}

/// A dark line, two pixels wide, wanders about `column`, from the top down to `end_row`.
inline Scene scratched(Scene scene, double column, int end_row = kMaxFrameSide, double opacity = 0.4) {
  return veiled(std::move(scene), 16, [=](int frame, int x, int y) {
    return y < end_row ? opacity * coverage(std::abs(x - column - 4 * std::sin(0.9 * frame)), 1) : 0;
  });
}

/// Multiplies the light above black by `gain(frame, x)`.
template <class Gain>
Scene exposed(Scene scene, Gain gain) {
  return [=](int frame, int component, int x, int y) {
    const double level = scene(frame, component, x, y);
    return component == 0 ? 16 + (level - 16) * gain(frame, x) : level;
  };
}

inline double flicker_at(int frame) { return 0.07 * std::sin(2.3 * frame + 1); }

/// All three kinds of damage, over grain.
inline Scene worn(const Scene& scene, double column, int spacing = 48) {
  const Scene flickering = exposed(scene, [](int frame, int) { return 1 + flicker_at(frame); });
  return dusty(scratched(noisy(flickering, 3), column), spacing);
}

}  // namespace avdenoise::test
