#pragma once

#include "kernels/device/rounding.hpp"
#include "kernels/noise/model.hpp"
#include "kernels/refiner/convolution.hpp"
#include "kernels/refiner/flow.hpp"
#include "kernels/scene/exposure.hpp"

namespace avdenoise {

/// A site's values: its four pixels of luma, row by row, then U and V.
inline constexpr int kSiteValues = 6;
inline constexpr int kSiteLuma = 4;

/// Where each of the network's inputs lies among a site's channels. `tools/train/refiner.py` has the same layout.
/// The first ones are pictures of `kSiteValues` channels each, in units of the noise.
namespace feature {
inline constexpr int kDetail = 0;                        ///< The denoised frame less its local mean, compressed.
inline constexpr int kRemoved = kDetail + kSiteValues;   ///< The noisy frame less the denoised one.
inline constexpr int kAligned = kRemoved + kSiteValues;  ///< Each neighbour, denoised and noisy, less the same.
/// How well the neighbours match, 0 to 2: the mean for the past, and that for the future. A missing one counts as 0.
inline constexpr int kTrust = kAligned + 2 * kNeighbors * kSiteValues;
/// The pull on denoised U and V from similar colours further off. Broad blotches are lost in the 8 bits of `kDetail`.
inline constexpr int kPull = kTrust + 2;
inline constexpr int kCoarseness = kPull + 2;  ///< The noise model's, for luma and for chroma.
/// Near 1 where noise is clipped at white, and near -1 where it is clipped at black.
inline constexpr int kClipping = kCoarseness + 2;
inline constexpr int kCodecShare = kClipping + 1;  ///< Of luma's error.
/// A quarter of the log of the `apparent_variance`, for luma and for chroma.
inline constexpr int kNoise = kCodecShare + 1;
inline constexpr int kGivenSigma = kNoise + 2;  ///< The log of a given sigma over the measured one, for the same.
inline constexpr int kCount = kGivenSigma + 2;

/// It is added to the apparent variance before the logarithm.
inline constexpr float kLeastVariance = 0.01F;
/// The pictures are stored with this many steps in a unit, and the other channels as activations are.
inline constexpr int kStepsPerUnit = 16;
inline constexpr int kStepsInOne = 1 << kActivationBits;
inline constexpr float kMostUnits = 127.F / kStepsPerUnit;
inline constexpr int kPieces = kCount / kPieceChannels;
}  // namespace feature

/// The unit of a site's pictures, in levels, for luma and for chroma.
struct alignas(8) SiteUnits {
  std::array<float, 2> levels;
};

/// Makes the network's input, and takes it through the first two layers.
struct FeatureJob {
  struct Neighbor {
    PairedFrame frame;       ///< With the extents of the center's.
    Plane<const Flow> flow;  ///< It has no data for a neighbour beyond a cut, an end or the temporal radius.
    Exposure exposure{};
  };

  PairedFrame center;
  std::array<Neighbor, kNeighbors> neighbors;
  const NoiseModel* noise = nullptr;  ///< One for each plane.
  int plane_count = 0;
  Subsampling chroma_scale;
  FeatureMap features;         ///< Sites beyond the frame repeat its last ones.
  SiteUnits* units = nullptr;  ///< One for each pixel of `features`, row by row.
  int top = 0;                 ///< The row of sites that the first row of `features` describes.
  ConvolutionJob stem{};       ///< From `features`. It is left out if it has no weights.

  [[nodiscard]] AVD_SHARED int site_x(int column) const { return lesser(column, center.chroma.width - 1); }
  [[nodiscard]] AVD_SHARED int site_y(int row) const { return lesser(top + row, center.chroma.height - 1); }
};

/// A site's local means are those of the sites up to this far away.
inline constexpr int kMeanRadius = 2;
using ColorSums = std::array<int, kColorPlanes>;

/// Of the denoised Y, U and V, over the sites within `kMeanRadius` above and below (x, y), which may be in the border.
AVD_SHARED ColorSums column_sums(const PairedFrame& frame, int x, int y) {
  ColorSums sums{};
  AVD_UNROLL
  for (int dy = -kMeanRadius; dy <= kMeanRadius; ++dy) {
    AVD_UNROLL
    for (int i = 0; i < kSiteLuma; ++i) sums[0] += frame.luma.row(2 * (y + dy) + i / 2)[2 * x + i % 2].values[0];
    const Paired<2> chroma = frame.chroma.row(y + dy)[x];
    sums[1] += chroma.values[0];
    sums[2] += chroma.values[1];
  }
  return sums;
}

/// A block's vector and mismatch, times a weight that tells how well it matches, and then that weight.
struct alignas(16) WeightedFlow {
  std::array<float, 4> terms;
};

/// A site blends the flows of two blocks along each axis. This is the first, which may be -1.
AVD_SHARED int first_flow_block(int site) { return (2 * site + 1 + kFlowBlockSide / 2) / kFlowBlockSide - 1; }

/// Blocks beyond the plane repeat its last ones.
AVD_SHARED WeightedFlow weighted_flow(const Plane<const Flow>& flows, int x, int y) {
  const Flow flow = flows.row(clamped(y, 0, flows.height - 1))[clamped(x, 0, flows.width - 1)];
  const float weight = 1 / square(square(flow.mismatch + 1));
  return {{flow.dx * weight, flow.dy * weight, flow.mismatch * weight, weight}};
}

/// What neighbouring sites have in common, and a backend works out once for all of them.
struct SiteSurroundings {
  const ColorSums* columns;  ///< The site's own `column_sums`, among those of its row.
  /// The `weighted_flow` of its first block in the first neighbour, with those of the other neighbours after it. Then
  /// come those of the next block in the row.
  const WeightedFlow* flows;
  int flow_stride;  ///< From one row of blocks to the next.
};

/// The values of two paired pixels of luma, or of one of chroma, in the order in which they lie in the frame.
using SiteRun = std::array<Lanes, 4 / kLaneCount>;
/// A site's two rows of luma, and its chroma.
using SiteRuns = std::array<SiteRun, 3>;

/// The channels come in pairs of pictures, and those after the pictures are as many. A word holds four, the first
/// lowest.
inline constexpr int kPairChannels = 2 * kSiteValues;
inline constexpr int kWordChannels = 4;
using PictureWords = std::array<std::uint32_t, kPairChannels / kWordChannels>;
static_assert(feature::kAligned == kPairChannels && feature::kCount - feature::kTrust == kPairChannels);
static_assert(std::endian::native == std::endian::little);

/// Where the value for a channel of a neighbour lies among its `SiteRuns`.
AVD_SHARED constexpr int place_in_runs(int channel) {
  const int is_noisy = channel / kSiteValues;
  const int value = channel % kSiteValues;
  return value < kSiteLuma ? 2 * value + is_noisy : value + kSiteLuma + 2 * is_noisy;
}

/// The steps of a channel, from their sum with `kRounder`.
AVD_SHARED std::uint8_t byte_of(float rounded) {
  return static_cast<std::uint8_t>(__builtin_bit_cast(std::uint32_t, rounded));
}
/// `rounded(i)` is such a sum for each channel.
template <class Rounded>
AVD_SHARED PictureWords words_of(Rounded rounded) {
  std::array<std::uint8_t, kPairChannels> bytes;
  AVD_LANES_LOOP
  for (int i = 0; i < kPairChannels; ++i) bytes[i] = byte_of(rounded(i));
  return __builtin_bit_cast(PictureWords, bytes);
}

/// Keys' cubic at a = -0.6, which keeps more fine detail than Catmull-Rom and still follows a ramp closely.
template <class Part>
AVD_SHARED std::array<Part, 4> cubic_taps(Part part, float gain = 1) {
  constexpr float kA = -0.6F;
  const Part rest = 1 - part;
  const auto inner = [=](Part t) { return ((kA + 2) * gain * t - (kA + 3) * gain) * t * t + gain; };
  const Part outer = kA * gain * part * rest;
  return {outer * rest, inner(part), inner(rest), outer * part};
}

/// A backend's way to fetch a site of a neighbour.
template <class Mover>
concept MovesSites = requires(const Mover mover, PairedFrame frame, int x, int y, Flow flow, SiteRuns rounded) {
  Mover(frame, x, y, flow);
  // In samples, by `cubic_taps` over the `window_at` the place that the flow leads to.
  { mover.fetch() } -> std::same_as<SiteRuns>;
  // How many are made before the first fetches, so that their long chains of arithmetic overlap.
  { Mover::kAtOnce } -> std::convertible_to<int>;
  // The `words_of` its channels, which are each at their `place_in_runs`.
  { Mover::pack(rounded) } -> std::same_as<PictureWords>;
};

/// Works out the channels of one pixel of the network's input.
template <MovesSites Mover>
class SiteFeatures {
 public:
  AVD_SHARED SiteFeatures(const FeatureJob& job, int column, int row)
      : job_(job), column_(column), row_(row), x_(job.site_x(column)), y_(job.site_y(row)) {}

  /// `keep(index, word)` gets the result.
  template <class Keep>
  AVD_SHARED void make(const SiteSurroundings& surroundings, Keep keep) {
    const auto keep_pair = [&](int first_channel, const PictureWords& words) {
      AVD_LANES_LOOP
      for (int i = 0; i < kPairChannels / kWordChannels; ++i) keep(first_channel / kWordChannels + i, words[i]);
    };
    Scalars scalars{};
    const std::array<float, kColorPlanes> level = local_means(surroundings.columns);
    describe_noise(lesser(static_cast<int>(level[0] * (1.F / kSamplesPerLevel) + 0.5F), 255), scalars);
    scalars[feature::kClipping - feature::kTrust] = clipping(level[0]);
    keep_pair(feature::kDetail, describe_center(level));
    describe_pull(scalars);

    const PictureWords last = in_steps(scalars, feature::kStepsInOne);
    float past = 0;
    float future = 0;
    // Unrolled, this loop would overflow a GPU's instruction cache.
    AVD_NO_UNROLL
    for (int first = 0; first < kNeighbors; first += Mover::kAtOnce) {
      std::array<Mover, Mover::kAtOnce> movers;
      std::array<float, Mover::kAtOnce> shares;
      for (int i = 0; i < Mover::kAtOnce; ++i) {
        const FeatureJob::Neighbor& neighbor = job_.neighbors[first + i];
        if (neighbor.flow.data == nullptr) continue;
        const Flow flow = blended_flow(surroundings.flows + first + i, surroundings.flow_stride);
        const auto [share, trust] = judge(flow);
        past += (first + i) % 2 == 0 ? trust : 0;
        future += (first + i) % 2 == 0 ? 0 : trust;
        shares[i] = share;
        const PairedFrame frame{{job_.center.luma, neighbor.frame.luma.data},
                                {job_.center.chroma, neighbor.frame.chroma.data}};
        movers[i] = Mover(frame, x_, y_, flow);
      }
      for (int i = 0; i < Mover::kAtOnce; ++i) {
        const FeatureJob::Neighbor& neighbor = job_.neighbors[first + i];
        keep_pair(feature::kAligned + (first + i) * kPairChannels,
                  neighbor.flow.data == nullptr ? PictureWords{}
                                                : describe_neighbor(movers[i].fetch(), neighbor.exposure, shares[i]));
      }
    }
    const auto steps = [](float sum) -> std::uint32_t {
      return byte_of(sum * (static_cast<float>(feature::kStepsInOne) / kFlowSteps) + kRounder);
    };
    keep_pair(feature::kTrust, {last[0] | steps(past) | steps(future) << 8, last[1], last[2]});
  }

 private:
  using Channels = std::array<float, kPairChannels>;
  using Scalars = Channels;  ///< Those from `feature::kTrust` on.

  static AVD_SHARED PictureWords in_steps(const Channels& channels, float steps) {
    return words_of([&](int i) { return channels[i] * steps + kRounder; });
  }

  static AVD_SHARED float value_of(const SiteRun& run, int index) {
    return lane(run[index / kLaneCount], index % kLaneCount);
  }

  /// Nearly linear within a few units, and like a square root beyond.
  static AVD_SHARED float compressed(float units) {
    using namespace refiner_tuning;
    return clamped(kDetailGain * units / std::sqrt(1 + magnitude(units) * (1 / kDetailKnee)), -feature::kMostUnits,
                   feature::kMostUnits);
  }

  static AVD_SHARED float denoised_gain(bool is_luma) { return is_luma ? 1 : refiner_tuning::kSmoothChromaGain; }

  /// Beyond eight units, a difference is not noise.
  [[nodiscard]] AVD_SHARED float in_units(float difference, bool is_luma) const {
    return clamped(difference * scales_[!is_luma], -feature::kMostUnits, feature::kMostUnits);
  }

  /// In samples.
  static AVD_SHARED std::array<float, kColorPlanes> local_means(const ColorSums* columns) {
    ColorSums sums{};
    AVD_UNROLL
    for (int dx = -kMeanRadius; dx <= kMeanRadius; ++dx) {
      sums = {sums[0] + columns[dx][0], sums[1] + columns[dx][1], sums[2] + columns[dx][2]};
    }
    constexpr float kShare = 1.F / square(2 * kMeanRadius + 1);
    return {static_cast<float>(sums[0]) * (kShare / kSiteLuma), static_cast<float>(sums[1]) * kShare,
            static_cast<float>(sums[2]) * kShare};
  }

  /// The unit is the error's standard deviation, and at least what appears as one level, since an estimate may be low.
  AVD_SHARED void describe_noise(int brightness, Scalars& scalars) {
    const auto variance_of = [&](int plane, int x, int y) {
      return square(job_.noise[plane].sigma_8bit) * relative_variance(job_.noise[plane], x, y, brightness);
    };
    std::array<float, 2> variances{variance_of(0, 2 * x_, 2 * y_), square(kMinSigma)};
    const auto [shift_x, shift_y] = job_.chroma_scale;
    for (int plane = 1; plane < job_.plane_count; ++plane) {
      variances[1] += variance_of(plane, 2 * x_ >> shift_x, 2 * y_ >> shift_y) * job_.noise[plane].site_share / 2;
    }
    SiteUnits units;
    AVD_UNROLL
    for (int i = 0; i < 2; ++i) {
      const NoiseModel& noise = job_.noise[lesser(i, job_.plane_count - 1)];
      const float apparent = apparent_variance(noise, variances[i]);
      const float level_squared = variances[i] / apparent;
      if (i == 0) apparent_level_ = std::sqrt(level_squared);
      units.levels[i] = std::sqrt(variances[i] + level_squared);
      scales_[i] = 1 / (units.levels[i] * kSamplesPerLevel);
      scalars[feature::kNoise - feature::kTrust + i] =
          lesser(std::log(apparent + feature::kLeastVariance) / 4, refiner_tuning::kMostNoise);
      scalars[feature::kCoarseness - feature::kTrust + i] = noise.coarseness;
      scalars[feature::kGivenSigma - feature::kTrust + i] = clamped(
          std::log(given_over_measured(noise)), -refiner_tuning::kMostGivenSigma, refiner_tuning::kMostGivenSigma);
    }
    scalars[feature::kCodecShare - feature::kTrust] = 2 * job_.noise[0].codec_share;
    job_.units[static_cast<std::ptrdiff_t>(row_) * job_.features.width + column_] = units;
  }

  /// Clipping shifts the mean by a part of the noise that is there, however high a sigma is given.
  [[nodiscard]] AVD_SHARED float clipping(float level) const {
    const float overstatement = greater(given_over_measured(job_.noise[0]), 1.F);
    const auto nearness = [&](float room) {
      return 1 / square(1 + greater(room, 0.F) * scales_[0] * overstatement / 2);
    };
    return (nearness(255 * kSamplesPerLevel - level) - nearness(level)) * 2 / overstatement;
  }

  AVD_SHARED PictureWords describe_center(const std::array<float, kColorPlanes>& level) {
    Channels channels;
    const Paired<2> chroma = job_.center.chroma.row(y_)[x_];
    AVD_LANES_LOOP
    for (int i = 0; i < kSiteValues; ++i) {
      const bool is_luma = i < kSiteLuma;
      const Paired<1> luma = job_.center.luma.row(2 * y_ + i / 2 % 2)[2 * x_ + i % 2];
      denoised_[i] = as_float(is_luma ? luma.values[0] : chroma.values[i % 2]);
      const float detail = (denoised_[i] - level[is_luma ? 0 : 1 + i % 2]) * scales_[!is_luma];
      channels[feature::kDetail + i] = compressed(detail * denoised_gain(is_luma));
      const float noisy = as_float(is_luma ? luma.values[1] : chroma.values[2 + i % 2]);
      channels[feature::kRemoved + i] = in_units(noisy - denoised_[i], is_luma);
    }
    return in_steps(channels, feature::kStepsPerUnit);
  }

  /// Each of four sites pulls by its difference in units. That fades beyond one unit, where an edge lies between.
  AVD_SHARED void describe_pull(Scalars& scalars) const {
    constexpr int kDistance = refiner_tuning::kPullDistance;
    static_assert(kDistance <= kPairedBorder);
    AVD_LANES_LOOP
    for (int corner = 0; corner < 4; ++corner) {
      const Paired<2> other =
          job_.center.chroma.row(y_ + (corner / 2 * 2 - 1) * kDistance)[x_ + (corner % 2 * 2 - 1) * kDistance];
      const float u = (as_float(other.values[0]) - denoised_[kSiteLuma]) * scales_[1];
      const float v = (as_float(other.values[1]) - denoised_[kSiteLuma + 1]) * scales_[1];
      const float weight = refiner_tuning::kPullGain / (1 + u * u + v * v);
      scalars[feature::kPull - feature::kTrust] += u * weight;
      scalars[feature::kPull - feature::kTrust + 1] += v * weight;
    }
  }

  /// The four vectors round the site, blended by their nearness and by how well they match. Nearness alone would mix
  /// the motion of lettering or of an object into that of the ground beside it.
  [[nodiscard]] AVD_SHARED Flow blended_flow(const WeightedFlow* first, int stride) const {
    const auto part = [](int site) {
      return static_cast<float>((2 * site + 1 + kFlowBlockSide / 2) % kFlowBlockSide) * (1.F / kFlowBlockSide);
    };
    SiteRun sums{};
    AVD_LANES_LOOP
    for (int corner = 0; corner < 4; ++corner) {
      const WeightedFlow block = first[corner / 2 * stride + corner % 2 * kNeighbors];
      const float nearness = (corner % 2 == 0 ? 1 - part(x_) : part(x_)) * (corner / 2 == 0 ? 1 - part(y_) : part(y_));
      AVD_LANES_LOOP
      for (int i = 0; i < 4; i += kLaneCount) sums[i / kLaneCount] += nearness * load_lanes(&block.terms[i]);
    }
    const float per_weight = 1 / value_of(sums, 3);
    return {value_of(sums, 0) * per_weight, value_of(sums, 1) * per_weight, value_of(sums, 2) * per_weight};
  }

  /// Brings a neighbour's luma to the center's light, unless it is clearly better without, as bars and lettering are.
  AVD_SHARED void relight(SiteRuns& luma, const Exposure& exposure) const {
    if (exposure.gain == 1 && exposure.offset == 0) return;
    const Exposure light{exposure.gain, exposure.offset * kSamplesPerLevel};
    const float own = (denoised_[0] + denoised_[1] + denoised_[2] + denoised_[3]) / kSiteLuma;
    const float other =
        (value_of(luma[0], 0) + value_of(luma[0], 2) + value_of(luma[1], 0) + value_of(luma[1], 2)) / kSiteLuma;
    const auto is_lit = in_every_lane(2 * magnitude(light.of(other) - own)) < 3 * magnitude(other - own);
    AVD_LANES_LOOP
    for (int row = 0; row < 2; ++row) {
      AVD_LANES_LOOP
      for (Lanes& lanes : luma[row]) lanes = is_lit ? lanes * light.gain + light.offset : lanes;
    }
  }

  /// The share of a neighbour's pictures that is shown, and its trust.
  [[nodiscard]] AVD_SHARED std::array<float, 2> judge(const Flow& flow) const {
    const Extent& frame = job_.center.luma;
    const float x = static_cast<float>(2 * x_) + flow.dx;
    const float y = static_cast<float>(2 * y_) + flow.dy;
    const float inside =
        lesser(lesser(x, static_cast<float>(frame.width - 2) - x), lesser(y, static_cast<float>(frame.height - 2) - y));
    // A neighbour fades out as it leaves the picture, and as its mismatch grows from two to three times what noise and
    // interpolation explain. Blending in such a match can cost 3 dB on a striped building.
    const float mismatch = flow.mismatch / (1 / (scales_[0] * kSamplesPerLevel) + apparent_level_);
    const float share = clamped(lesser(refiner_tuning::kForeignMismatch - mismatch, 1 + inside / 2), 0.F, 1.F);
    return {share, share * 2 / (1 + refiner_tuning::kTrustFalloff * mismatch)};
  }

  [[nodiscard]] AVD_SHARED PictureWords describe_neighbor(SiteRuns runs, const Exposure& exposure, float share) const {
    relight(runs, exposure);
    AVD_LANES_LOOP
    for (int row = 0; row < kSiteValues / 2; ++row) {
      const bool is_luma = row < kSiteLuma / 2;
      const float left = denoised_[2 * row];
      const float right = denoised_[2 * row + 1];
      const std::array<float, 4> own{left, is_luma ? left : right, is_luma ? right : left, right};
      // This is `in_units`, with its range brought to 0 to 1.
      constexpr float kRange = 2 * feature::kMostUnits;
      const std::array<float, 4> gains{denoised_gain(is_luma), denoised_gain(is_luma), 1, 1};
      AVD_LANES_LOOP
      for (int i = 0; i < 4; i += kLaneCount) {
        Lanes& lanes = runs[row][i / kLaneCount];
        const Lanes scale = load_lanes(&gains[i]) * (scales_[!is_luma] * (1 / kRange));
        lanes = saturated(lanes, scale, 0.5F - load_lanes(&own[i]) * scale) - 0.5F;
        lanes = lanes * (share * (kRange * feature::kStepsPerUnit)) + kRounder;
      }
    }
    return Mover::pack(runs);
  }

  const FeatureJob& job_;
  int column_;
  int row_;
  int x_;
  int y_;
  std::array<float, kSiteValues> denoised_;  ///< In samples.
  float apparent_level_;                     ///< What appears as one level of luma, in levels.
  std::array<float, 2> scales_;              ///< From samples to units, for luma and for chroma.
};

}  // namespace avdenoise
