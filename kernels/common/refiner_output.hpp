#pragma once

#include "kernels/common/refiner_features.hpp"

namespace avdenoise {

/// The network gives shares of the way to these pictures: the noisy frame, and each neighbour, denoised and noisy.
inline constexpr int kMixedPictures = 1 + 2 * kNeighbors;
/// Its outputs are a correction for each of a site's values, then for each picture a share for luma and one for chroma.
inline constexpr int kRefinerOutputs = kSiteValues + 2 * kMixedPictures;

// The weights were trained with these numbers, which `tools/train/refiner.py` has too.
inline constexpr float kCorrectionGain = 0.5F;
inline constexpr float kShareGain = 0.25F;
/// A neighbour's luma counts as at most this many units from the noisy frame's. Further off, it shows something else,
/// such as a stuck pixel.
inline constexpr float kFurthestLuma = 3.5F;
/// That room closes as the neighbour's distance from the denoised frame grows to this.
inline constexpr float kForeignLuma = 7;
/// The refiner does nothing up to this variance. It lies just above what its input shows where no noise was measured.
inline constexpr float kSilentVariance = 0.015F;
/// It does half where the squared differences between the pictures add up to this.
inline constexpr float kHalfSilentEnergy = 0.02F;

/// Turns the network's output into what it adds to the first filter's frame, in levels.
struct MixJob {
  FeatureMap features;
  FeatureMap outputs;
  /// For luma and for chroma, the most that may be added, in standard deviations of the noise. 0 sets no limit.
  std::array<float, 2> limits{};
  /// Luma has four pixels for each site, and U and V have one. They cover the frame, and not the maps' padding.
  std::array<Plane<float>, kColorPlanes> refinements;
  Magnifier magnifier{};
  const NoiseModel* noise = nullptr;  ///< One for each plane. It is read only for the parts that have a limit.
  int top = 0;                        ///< The row of the maps that gives the first row of the refinements.
};

/// The shares that count of what the network removes beyond the first filter, and of what it puts back.
struct Shares {
  float removed = 1;
  float put_back = 1;
  float half_silent_energy = kHalfSilentEnergy;
};

/// The network sees the true noise whatever sigma is given. So it fades out as that falls from a half to a quarter of
/// the measured one, and stops undoing the first filter's work as it rises to one and a half times it. Far above
/// that, it acts only where the pictures differ as that much noise would make them. Elsewhere it would undo clipping
/// that never happened.
AVD_SHARED Shares obedience(const NoiseModel& noise) {
  const float ratio = given_over_measured(noise);
  const float share = clamped(4 * ratio - 1, 0.F, 1.F);
  return {share, clamped((1.5F - ratio) / 0.4F, 0.F, share), mixed(kHalfSilentEnergy, 4, ramp(ratio, 1.5F, 3))};
}

/// Under luma noise of two levels, video is nearly clean, and what more the network would take is mostly aliasing.
AVD_SHARED float boldness(float variance) { return clamped(variance / 4, 0.5F, 1.F); }

/// The share of all that was removed that is given back. A real picture has a faint grain of its own, and aliasing
/// where it has detail, which no filter can tell from the noise on top. `detail` is the mean square of luma's
/// `kDetail`.
AVD_SHARED float own_grain_share(bool is_luma, float detail, float variance) {
  return (is_luma ? 1.6F * detail / (detail + 0.5F) : 0.45F) / (variance + 8);
}

AVD_SHARED void mix_site(const MixJob& job, int x, int y) {
  const auto features = job.features.channels_at<feature::kCount>(x, job.top + y);
  const auto outputs = job.outputs.channels_at<kRefinerOutputs>(x, job.top + y);
  std::array<float, kSiteValues> sums;
  std::array<float, kSiteValues> energies{};
  AVD_UNROLL
  for (int i = 0; i < kSiteValues; ++i) sums[i] = kCorrectionGain * outputs[i];
  AVD_UNROLL
  for (int picture = 0; picture < kMixedPictures; ++picture) {
    AVD_UNROLL
    for (int i = 0; i < kSiteValues; ++i) {
      const float difference = features[feature::kRemoved + picture * kSiteValues + i];
      const float own = features[feature::kRemoved + i];
      const float furthest = clamped(kForeignLuma - magnitude(difference), 0.F, kFurthestLuma);
      const float counted = i < kSiteLuma ? clamped(difference, own - furthest, own + furthest) : difference;
      sums[i] += kShareGain * outputs[kSiteValues + 2 * picture + (i >= kSiteLuma)] * counted;
      energies[i] += square(difference);
    }
  }
  float detail = 0;
  AVD_UNROLL
  for (int i = 0; i < kSiteLuma; ++i) detail += square(features[feature::kDetail + i]) / kSiteLuma;
  AVD_UNROLL
  for (int part = 0; part < 2; ++part) {
    // The network is never quite silent. So it is faded out where no noise was measured, and where every picture is
    // the same, as in black bars and in the chroma of gray video.
    const float shown = std::exp(4 * features[feature::kNoise + part]);
    const float variance = job.magnifier.real(shown);
    const float energy = part == 0 ? energies[0] + energies[1] + energies[2] + energies[3] : energies[4] + energies[5];
    Shares shares = job.limits[part] > 0 ? obedience(job.noise[part]) : Shares{};
    const float presence = greater(1 - kSilentVariance / variance, 0.F) * energy / (energy + shares.half_silent_energy);
    const float given_back = own_grain_share(part == 0, detail, shown) * shares.put_back * (variance / shown);
    if (part == 0) shares.removed *= boldness(shown);
    const float scale = feature::unit_for(variance, shown) * presence;
    const float limit = job.limits[part] > 0 ? job.limits[part] * std::sqrt(variance) : 255;
    AVD_UNROLL
    for (int i = 0; i < (part == 0 ? kSiteLuma : 2); ++i) {
      float& to = part == 0 ? job.refinements[0].row(2 * y + i / 2)[2 * x + i % 2] : job.refinements[1 + i].row(y)[x];
      const int value = part * kSiteLuma + i;
      const float removed = features[feature::kRemoved + value];
      const float added = sums[value] * (sums[value] * removed < 0 ? shares.removed : shares.put_back);
      to = clamped((added + (removed - added) * given_back) * scale, -limit, limit);
    }
  }
}

/// Adds refinements to the first filter's corrections, at each plane's own size and strength.
struct BlendJob {
  struct Target {
    Plane<const float> first;
    Plane<const float> refinement;
    Subsampling enlargement;  ///< From the refinement to the plane: -1, 0 or 1 along each axis.
    float strength = 1;
    Plane<float> correction;
  };

  std::array<Target, kColorPlanes> targets;
  int target_count = 0;
};

/// The two refinements along one axis that a pixel is made from.
struct BlendTaps {
  int near;
  int far;
  float far_share;

  AVD_SHARED BlendTaps(int position, int enlargement, int size)
      : near(lesser(enlargement > 0 ? position / 2 : position << -enlargement, size - 1)),
        far(clamped(near + (enlargement > 0 ? position % 2 * 2 - 1 : -enlargement), 0, size - 1)),
        far_share(enlargement > 0 ? 0.25F : 0.5F) {}

  [[nodiscard]] AVD_SHARED float blend(float at_near, float at_far) const {
    return at_near + (at_far - at_near) * far_share;
  }
};

AVD_SHARED float resized_refinement(const BlendJob::Target& target, int x, int y) {
  const BlendTaps across(x, target.enlargement.shift_x, target.refinement.width);
  const BlendTaps down(y, target.enlargement.shift_y, target.refinement.height);
  const float* near = target.refinement.row(down.near);
  const float* far = target.refinement.row(down.far);
  return down.blend(across.blend(near[across.near], near[across.far]), across.blend(far[across.near], far[across.far]));
}

/// Below a strength of 1, that share of the whole is applied. Above it, the first filter has removed more on purpose,
/// and the network would undo that. So what it puts back is divided by the strength: at 2, half of it counts.
AVD_SHARED float refined_correction(float first, float refinement, float strength) {
  const float put_back = clamped(refinement, lesser(-first, 0.F), greater(-first, 0.F));
  return (first + refinement - put_back * (1 - 1 / greater(strength, 1.F))) * lesser(strength, 1.F);
}

}  // namespace avdenoise
