#pragma once

// The tuned numbers of the refiner. Its weights were trained with them, so train again after a change.
namespace avdenoise::refiner_tuning {

/// A vector stays at its seed where squared slopes are under this, in apparent levels a pixel.
inline constexpr float kFlowPrior = 0.3F;
/// The first seed is the likeliest, so another must have under this share of the best mismatch.
inline constexpr float kBetterSeed = 0.9F;
/// Seeds that are nearer than this, in pixels, lead to the same vector.
inline constexpr float kSameSeed = 0.6F;

/// Detail is compressed to gain x units / sqrt(1 + |units| / knee).
inline constexpr float kDetailGain = 0.7F;
inline constexpr float kDetailKnee = 3;
/// Denoised chroma is so smooth that its pictures would vanish in 8 bits. So they count this many times their units.
inline constexpr float kSmoothChromaGain = 4;
/// The sites that pull on a site's chroma lie this many away along both axes. Their sum has this gain, which lets it
/// reach 3.5.
inline constexpr int kPullDistance = 9;
inline constexpr float kPullGain = 1.75F;
/// The limits of the features that tell of the noise's level and of a given sigma, which are logarithms.
inline constexpr float kMostNoise = 3;
inline constexpr float kMostGivenSigma = 2;
/// A neighbour has faded out where its mismatch is this many times what noise and interpolation explain.
inline constexpr float kForeignMismatch = 3;
/// Its trust is halved where the mismatch is the reciprocal of this.
inline constexpr float kTrustFalloff = 2;

// The rest are the mix's, which `tools/train/refiner.py` has too.

/// The factors on the network's corrections, and on its shares.
inline constexpr float kCorrectionGain = 0.5F;
inline constexpr float kShareGain = 0.25F;
/// A neighbour's luma counts as at most this many units from the noisy frame's. Further off, it shows something else,
/// such as a stuck pixel.
inline constexpr float kFurthestLuma = 3.5F;
/// That room closes as the neighbour's distance from the denoised frame grows to this.
inline constexpr float kForeignLuma = 7;
/// The refiner does half of its work where the apparent variance is this,
inline constexpr float kHalfSilentVariance = 0.02F;
/// and where the squares of all its pictures add up to this.
inline constexpr float kHalfSilentEnergy = 0.02F;

}  // namespace avdenoise::refiner_tuning
