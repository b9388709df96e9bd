#pragma once

#include "kernels/refiner/features.hpp"

namespace avdenoise {

/// The network gives shares of the way to these pictures: the noisy frame, and each neighbour, denoised and noisy.
inline constexpr int kMixedPictures = 1 + 2 * kNeighbors;
/// Its outputs are a correction for each of a site's values, then for each picture a share for luma and one for chroma.
inline constexpr int kRefinerOutputs = kSiteValues + 2 * kMixedPictures;

/// Below a strength of 1, that share of the whole is applied. Above it, the first filter has removed more on purpose,
/// and the network would undo that. So what it puts back is divided by the strength: at 2, half of it counts.
AVD_SHARED float refined_correction(float first, float refinement, float strength) {
  const float put_back = clamped(refinement, lesser(-first, 0.F), greater(-first, 0.F));
  return (first + refinement - put_back * (1 - 1 / greater(strength, 1.F))) * lesser(strength, 1.F);
}

/// Runs the network's last layer, and turns its output into what is added to the first filter's frame, in levels. The
/// network was trained through this very function, which is `mixed` in `tools/train/refiner.py`.
struct MixJob {
  /// Luma has four pixels for each site, and U and V have one. They cover the frame, and not the maps' padding.
  struct Target {
    Plane<float> output;  ///< It has no data for a plane that is not wanted.
    /// With 0, the output is the refinement alone. Otherwise it is the whole correction, at this strength.
    float strength = 0;
  };

  PairedFrame center;
  FeatureMap features;
  const SiteUnits* units = nullptr;
  FeatureMap input;  ///< The last layer's.
  PackedLayer head;  ///< A `square` layer of one panel.
  std::array<Target, kColorPlanes> targets;
  int first_row = 0;  ///< The rows of sites that are written.
  int end_row = 0;
  int top = 0;  ///< The row of sites that the maps' first row describes.
};

static_assert(kRefinerOutputs == kPanelSums);

/// What a site's pictures and outputs come to.
struct MixedSums {
  std::array<int, kSiteValues> sums;
  std::array<int, 2> energies;  ///< Of the pictures, in steps squared, for luma and for chroma.
};

/// `features(channel)` and `outputs(index)` are a site's, the latter as fine sums saturated to 16 bits. This has no
/// branches, so the CPU can do many sites at once.
template <class Features, class Outputs>
AVD_SHARED MixedSums mixed_sums(Features features, Outputs outputs) {
  using namespace feature;
  using namespace refiner_tuning;
  // sum = kCorrectionGain x output + kShareGain x sum(share x picture), in steps of the latter.
  constexpr auto kCorrectionSteps = static_cast<int>(kCorrectionGain / kShareGain * kStepsPerUnit);
  constexpr auto kForeign = static_cast<int>(kForeignLuma * kStepsPerUnit);
  constexpr auto kFurthest = static_cast<int>(kFurthestLuma * kStepsPerUnit);
  std::array<int, kSiteValues> sums;
  std::array<int, 2> energies{};
  AVD_LANES_LOOP
  for (int i = 0; i < kSiteValues; ++i) {
    sums[i] = kCorrectionSteps * outputs(i);
    energies[i >= kSiteLuma] += square(features(kDetail + i));
  }
  AVD_LANES_LOOP
  for (int picture = 0; picture < kMixedPictures; ++picture) {
    AVD_LANES_LOOP
    for (int i = 0; i < kSiteValues; ++i) {
      const int difference = features(kRemoved + picture * kSiteValues + i);
      const int own = features(kRemoved + i);
      const int furthest = clamped(kForeign - magnitude(difference), 0, kFurthest);
      const int counted =
          i < kSiteLuma && picture > 0 ? clamped(difference, own - furthest, own + furthest) : difference;
      sums[i] += outputs(kSiteValues + 2 * picture + (i >= kSiteLuma)) * counted;
      energies[i >= kSiteLuma] += square(difference);
    }
  }
  return {sums, energies};
}

/// Writes a site of the targets. `last` is the last piece of its features.
AVD_SHARED void finish_site(const MixJob& job, int x, int y, const MixedSums& mixed, const Piece& last) {
  using namespace feature;
  using namespace refiner_tuning;
  const SiteUnits units = job.units[(y - job.top) * job.features.width + x];
  std::array<Paired<1>, kSiteLuma> luma;
  AVD_LANES_LOOP
  for (int i = 0; i < kSiteLuma; ++i) luma[i] = job.center.luma.row(2 * y + i / 2)[2 * x + i % 2];
  const Paired<2> chroma = job.center.chroma.row(y)[x];

  // A network is never quite silent. So it is faded out where there is no error, and where every picture is flat and
  // the same, as in black bars and in the chroma of gray video. A codec's luma is flat within its bands too.
  const auto scalar = [&](int channel) {
    return static_cast<float>(last.values[channel % kPieceChannels]) * (1.F / kStepsInOne);
  };
  std::array<float, 2> scales;
  AVD_LANES_LOOP
  for (int part = 0; part < 2; ++part) {
    const float variance = greater(std::exp(4 * scalar(kNoise + part)) - kLeastVariance, 0.F);
    const float energy = static_cast<float>(mixed.energies[part]) * (1.F / square(kStepsPerUnit)) +
                         (part == 0 ? kHalfSilentEnergy * square(scalar(kCodecShare)) : 0);
    scales[part] = units.levels[part] * (kShareGain / (kStepsPerUnit << kFineBits)) * variance * energy /
                   ((variance + kHalfSilentVariance) * (energy + kHalfSilentEnergy));
  }
  AVD_LANES_LOOP
  for (int i = 0; i < kSiteValues; ++i) {
    const bool is_luma = i < kSiteLuma;
    const MixJob::Target& target = job.targets[is_luma ? 0 : i - kSiteLuma + 1];
    if (target.output.data == nullptr) continue;
    const int change =
        is_luma ? luma[i].values[0] - luma[i].values[1] : chroma.values[i % 2] - chroma.values[2 + i % 2];
    const float first = static_cast<float>(change) * (1.F / kSamplesPerLevel);
    const float refinement = static_cast<float>(mixed.sums[i]) * scales[!is_luma];
    target.output.row(is_luma ? 2 * y + i / 2 : y)[is_luma ? 2 * x + i % 2 : x] =
        target.strength > 0 ? refined_correction(first, refinement, target.strength) : refinement;
  }
}

/// Adds refinements to the first filter's corrections, for chroma that has not one pixel for each site.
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

}  // namespace avdenoise
