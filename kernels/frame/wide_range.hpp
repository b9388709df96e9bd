#pragma once

#include "kernels/frame/egress.hpp"
#include "kernels/frame/ingest.hpp"

// Working samples hold floats from black to white only. So floats are denoised a second time as asinh(light), which is
// the light itself near black and its logarithm in highlights. That result is used where samples leave the range.
namespace avdenoise::wide {

/// The working range spans asinh(light) from -`kBelowBlack`, for light of -0.5, up to light of 1024.
inline constexpr float kBelowBlack = 0.4812F;
inline constexpr float kSpan = 8.1058F;
/// Larger samples count as no numbers. The square of this one is still finite.
inline constexpr float kLargest = 1e18F;

/// Light as a float of the nominal range that starts at `low`. Chroma, whose range starts below 0, stays centred on 0.
AVD_SHARED float coded(float light, float low) {
  const float size = magnitude(light);
  if (!(size < kLargest)) return low;
  const float curved = std::log(size + std::sqrt(size * size + 1));
  return ((light < 0 ? -curved : curved) + (low < 0 ? 0 : kBelowBlack)) / kSpan;
}

/// The light that `root_of` takes to white. A scan of a film negative reaches about 13.5.
inline constexpr float kRootRange = 16;

/// Like `coded`, for the square root of the light.
AVD_SHARED float root_of(float light, float low) {
  const float root = (low + 1) * std::sqrt(lesser(magnitude(light), kRootRange) / kRootRange);
  if (light >= 0) return root;
  return low < 0 ? -root : 0;
}

AVD_SHARED float from_root(float root, float low) { return root * magnitude(root) * kRootRange / square(low + 1); }

/// The denoiser's second pass sees `coded` light. The repairs see it cut off at white, and as its `root_of`.
enum class Curve { asinh, clipped, root };

AVD_SHARED float on_curve(Curve curve, float light, float low) {
  if (curve == Curve::asinh) return folded(coded(light, low), low);
  if (!(magnitude(light) < kLargest)) return low;
  return curve == Curve::root ? root_of(light, low) : lesser(light, low + 1);
}

}  // namespace avdenoise::wide

namespace avdenoise {

/// Ingests floats through a curve. Its planes come from the same channels: one, or RGB. An item is a pixel.
struct WideIngestJob {
  std::array<Channel, kColorPlanes> channels;
  int channel_count = 0;
  float float_low = 0;
  std::array<Plane<Sample>, kColorPlanes> planes;
  int plane_count = 0;
  std::array<std::array<float, kColorPlanes>, kColorPlanes> gains{};  ///< [plane][channel]
  std::array<float, kColorPlanes> biases{};
  wide::Curve curve = wide::Curve::asinh;

  [[nodiscard]] AVD_SHARED Extent items() const { return planes[0]; }
  AVD_SHARED void work(int x, int y) const {
    const int source_x = mirrored(x, channels[0].width) * channels[0].step;
    const int source_y = mirrored(y, channels[0].height);
    std::array<float, kColorPlanes> codes{};
    for (int i = 0; i < channel_count; ++i)
      codes[i] = wide::on_curve(curve, channels[i].row<const float>(source_y)[source_x], float_low);
    for (int plane = 0; plane < plane_count; ++plane) {
      float value = biases[plane];
      for (int i = 0; i < kColorPlanes; ++i) value += gains[plane][i] * codes[i];
      planes[plane].row(y)[x] = to_sample(value);
    }
  }
};

/// Mixes the second result into an output that holds the first. Its components lie on one grid and were filtered
/// together: one, or RGB. An item is a pixel. Over the 3x3 pixels round it, with r the change in asinh(light),
///
///     weight = min(1, kSensitivity * sum of the light beyond the range / sum of |r|)
///     second = sinh(asinh(input) + r) * (1 + mean of r^2 / 2)
///
/// The last factor gives back the light that a mean of logarithms loses.
struct WideEgressJob {
  /// At 32, the second result has taken over where a twentieth of the noise lies beyond the range.
  static constexpr float kSensitivity = 32;
  /// Two steps of a coded working sample. The second pass cannot see noise that is fainter than this.
  static constexpr float kUnseenExcess = 2 * wide::kSpan / 65536;
  static constexpr float kLargestSquare = 0.5F;  ///< A larger change is an outlier's, and says little of the noise.
  static constexpr int kWindow = 9;

  std::array<EgressJob::Target, kColorPlanes> targets;
  int target_count = 0;

  [[nodiscard]] AVD_SHARED Extent items() const { return {targets[0].output.width, targets[0].output.height}; }

  AVD_SHARED void work(int x, int y) const {
    float excess = 0;
    for (int i = 0; i < target_count; ++i)
      for_window(x, y, [&](int at_x, int at_y) { excess += excess_at(targets[i], at_x, at_y); });
    if (excess == 0) return;

    float noise = 1e-9F;
    std::array<float, kColorPlanes> squares{};
    for (int i = 0; i < target_count; ++i) {
      for_window(x, y, [&](int at_x, int at_y) {
        const float change = change_at(targets[i], at_x, at_y);
        noise += magnitude(change);
        squares[i] += lesser(square(change), kLargestSquare);
      });
    }
    const float weight = lesser(kSensitivity * excess / noise, 1.F);
    for (int i = 0; i < target_count; ++i) {
      const EgressJob::Target& target = targets[i];
      const float light = light_at(target, x, y);
      if (!(magnitude(light) < wide::kLargest)) continue;
      const float change =
          change_at(target, x, y) * fold_direction(wide::coded(light, target.float_low), target.float_low);
      const float rise = std::exp(change);
      const float moved = (light * (rise + 1 / rise) + std::sqrt(light * light + 1) * (rise - 1 / rise)) / 2;
      const float second = change == 0 ? light : moved * (1 + squares[i] / (2 * kWindow));
      float& output = target.output.row<float>(y)[x * target.output.step];
      output = mixed(output, second, weight);
    }
  }

 private:
  template <class Visit>
  AVD_SHARED void for_window(int x, int y, Visit visit) const {
    const Extent size = items();
    for (int down = -1; down <= 1; ++down) {
      for (int across = -1; across <= 1; ++across)
        visit(clamped(x + across, 0, size.width - 1), clamped(y + down, 0, size.height - 1));
    }
  }

  static AVD_SHARED float light_at(const EgressJob::Target& target, int x, int y) {
    return target.input.row<const float>(y)[x * target.input.step];
  }

  static AVD_SHARED float excess_at(const EgressJob::Target& target, int x, int y) {
    const float excess = magnitude(light_at(target, x, y) - (target.float_low + 0.5F)) - (0.5F + kUnseenExcess);
    return excess > 0 && excess < wide::kLargest ? excess : 0;
  }

  static AVD_SHARED float change_at(const EgressJob::Target& target, int x, int y) {
    float change = 0;
    for (int i = 0; i < target.term_count; ++i) change += target.terms[i].correction.row(y)[x] * target.terms[i].gain;
    return change * wide::kSpan;
  }
};

}  // namespace avdenoise
