#pragma once

#include "kernels/nl4d/filter.hpp"

namespace avdenoise {

/// What the network is told of a group besides its coefficients.
inline constexpr int kContextValues = 32;

inline constexpr int kNetworkInputs = kGroupValues + kContextValues;
inline constexpr int kHiddenUnits = 128;
/// A logit for each coefficient, then one for each member's weight, then padding to a whole panel.
inline constexpr int kNetworkOutputs = kGroupValues + 2 * kGroupSize;
inline constexpr int kPanelWidth = 16;
inline constexpr int kTileInputs = 16;

/// Where a weight lies in its tile, so that one 16-byte load gives each lane of a warp its part of a tensor-core
/// operand. Even outputs make the operand's top half and odd ones its bottom, which leaves a lane with neighbouring
/// results.
AVD_SHARED int place_in_tile(int output, int input) {
  const int lane = output / 2 * 4 + input % 8 / 2;
  return lane * 8 + input / 8 * 4 + output % 2 * 2 + input % 2;
}

/// The CPU multiplies 16-bit integers, twice as many at a time as floats. It scales a row of inputs to this Euclidean
/// length, and an output's weights to at most nearly twice that, so no sum of products overflows 32 bits.
inline constexpr float kInputsLength = 32767;
inline constexpr float kWeightsLength = 65000;

/// A dense layer, in the layout of each backend.
template <int kIn, int kOut>
struct ShrinkageLayer {
  static constexpr int kInputs = kIn;
  static constexpr int kOutputs = kOut;

  /// Half precision, for tensor cores.
  alignas(16) std::uint16_t tiles[kOut / kPanelWidth][kIn / kTileInputs][kPanelWidth * kTileInputs];
  /// Integers for the CPU, with those of two successive inputs side by side.
  alignas(64) std::int16_t panels[kOut / kPanelWidth][kIn / 2][kPanelWidth][2];
  alignas(64) float steps[kOut];  ///< What 1 in the panels stands for.
  alignas(64) float biases[kOut];
};

/// Maps each coefficient's log energy `e`, and the context, to a gain from 0 to 1 for each coefficient and a weight for
/// each member. It can only keep less of what was measured, so it cannot invent detail.
///
///     h = relu(input([e - kEnergyCenter, context]));  h += relu(residual(h));  logits = output(h) + local terms
struct ShrinkageNetwork {
  ShrinkageLayer<kNetworkInputs, kHiddenUnits> input;
  ShrinkageLayer<kHiddenUnits, kHiddenUnits> residual;
  ShrinkageLayer<kHiddenUnits, kNetworkOutputs> output;
};

/// About the mean of `e` = log(1 + c^2 / 2) where the coefficient `c`, over its standard deviation, is pure noise.
inline constexpr float kEnergyCenter = 0.3F;
/// `c` is cut to this, which half precision can hold. `LearnedStrength::limit` applies long before.
inline constexpr float kLargestCoefficient = 60000;

/// The network reads the noise's sigma from the coefficients too, so multiplying that sigma would do little. So a
/// strength acts on its result: below 1 it removes that share, and above 1 it lowers each gain as more noise would a
/// Wiener gain.
struct LearnedStrength {
  float share;  ///< Of the correction, what is applied.
  float odds;   ///< The factor on gain / (1 - gain).
  /// The most that is taken from a coefficient, in standard deviations. Noise is never larger, and the network was not
  /// trained on detail that stands hundreds of times above the noise. A sigma that is given far below the measured
  /// one lowers it, since the network would else remove the true noise.
  float limit;
  /// How far a logit may rise above what its coefficient's size allows. It is out of reach unless a sigma is given well
  /// above the measured one.
  float slack;

  AVD_SHARED LearnedStrength(float strength, const NoiseModel& noise)
      : share(lesser(strength, 1.F)),
        odds(1 / square(greater(strength, 1.F))),
        limit(lesser(nl4d_tuning::kLeastRemoval + nl4d_tuning::kRemovalSlope * given_over_measured(noise),
                     nl4d_tuning::kMostRemoval) *
              greater(strength, 1.F)),
        slack(nl4d_tuning::kFullSlack * square(ramp(given_over_measured(noise), nl4d_tuning::kSlackEndRatio, 1))) {}

  /// Where coefficients are far smaller than the noise that it is told of, the network takes them for clean texture. So
  /// a given sigma caps their logits, by the log energies of the coefficient and of its neighbours.
  /// `constant` makes a `T` of a float.
  template <class T, class Constant = std::identity>
  [[nodiscard]] AVD_SHARED T cap(T energy, T neighbors, Constant constant = {}) const {
    using nl4d_tuning::kCapSlope;
    return (energy + neighbors) * constant(kCapSlope) + constant(slack - kCapSlope * 3 * kEnergyCenter);
  }
};

/// A member's weight, 2^(6 share), where `share` is the sigmoid of its logit.
AVD_SHARED int learned_weight(float share) {
  return static_cast<int>(clamped(std::exp2(6 * share) + 0.5F, 1.F, 1.F * kMaxWeight));
}

/// Context value `index`. `band_variance` is that of band `index` modulo 8, at the spectrum's mean, and `member` is the
/// member with that number. Everything is scaled to about +-1.
AVD_SHARED float context_value(int index, float band_variance, const Member& member, int reference,
                               const NoiseModel& noise, bool is_chroma) {
  constexpr float kTiny = 1e-4F;
  const int place = index % kGroupSize;
  if (index < kGroupSize) return 0.25F * std::log(apparent_variance(noise, band_variance) / 64 + kTiny);
  if (index < 2 * kGroupSize) return member.frame == reference ? 1 : 0;
  if (index < 3 * kGroupSize) return member.uncertainty * (1.F / kFullUncertainty);
  if (place == kGroupSize - 1) return is_chroma ? 1 : 0;
  if (place == kGroupSize - 2) return 2 * noise.codec_share;
  // The frequencies 0, 1, 8, 18, 36 and 63. Packed a byte each, the list stays in a GPU's registers.
  constexpr std::int64_t kFrequencies = 0x3F2412080100;
  return 0.4F * std::log(noise.spectrum[kFrequencies >> 8 * place & 63] + 100 * kTiny);
}

}  // namespace avdenoise
