#pragma once

#include <array>

// The tuned numbers of the repairs. Brightness is in 8-bit levels.

namespace avdenoise::float_tuning {

/// From white up to this light, the repairs of the root take over.
inline constexpr float kWhollyBright = 1.05F;
/// The other repairs agree that a pixel belongs above white if they take it this far.
inline constexpr float kNearWhite = 0.9F;
/// A pixel beyond the root's range was replaced if its root falls to the first of these, and only relit from the
/// second.
inline constexpr float kReplacedRoot = 0.6F;
inline constexpr float kRelitRoot = 0.8F;

}  // namespace avdenoise::float_tuning

namespace avdenoise::hot_pixel_tuning {

/// The frames before and after a frame that show which of its pixels are stuck.
inline constexpr int kFramesBefore = 8;
inline constexpr int kFramesAfter = 4;
/// In their mean, a stuck pixel lies beyond a ring of pixels round it by this much, plus a multiple of the ring's
/// range: the first for the ring at a distance of 1, and the second for that at 2, which fine detail passes more
/// easily.
inline constexpr float kLeastLevels = 10;
inline constexpr float kNearRangeFactor = 0.5F;
inline constexpr float kFarRangeFactor = 1.5F;
/// In dim data, half the level of the brighter of the two is enough in place of `kLeastLevels`, down to this.
inline constexpr float kLeastDimLevels = 0.125F;
/// It has spilled into the near ring if that ring's mean has this share of its height above the far ring's.
inline constexpr float kSpillShare = 0.08F;
/// This share of the frames must each show it with this share of its mean height.
inline constexpr float kShowingFrames = 0.7F;
inline constexpr float kShownHeight = 0.3F;
/// The fill weighs a direction by 1 / (this + the difference between its two ends)^2.
inline constexpr float kFlatLevels = 4;

}  // namespace avdenoise::hot_pixel_tuning

namespace avdenoise::alignment_tuning {

/// The ridge on the Lucas-Kanade step. A vector stays at its match where slopes are under about a level a pixel.
inline constexpr float kSlopePrior = 1;
/// A pixel counts half once it differs by this much more than its window does.
inline constexpr float kOutlierLevels = 14;
/// A light probe's variance is 1, plus these multiples of the window's mean squared misfit and squared mean slope.
inline constexpr float kMisfitVariance = 0.05F;
inline constexpr float kSlopeVariance = 4;

}  // namespace avdenoise::alignment_tuning

namespace avdenoise::flicker_tuning {

/// The misses at which a probe counts a quarter, for each round of the fit of the light.
inline constexpr std::array kOutlierScales{12.F, 6.F, 3.F, 2.F, 2.F};
/// The ridges on the even gain, on each uneven term and on the offset, for each unit of the probes' weight.
inline constexpr double kEvenRidge = 1;
inline constexpr double kUnevenRidge = 10;
inline constexpr double kOffsetRidge = 100;
/// Darker probes have no part in the first guess of the gain.
inline constexpr float kLeastProbeLevel = 16;
/// Brighter ones are mostly clipped, and show too little of a change.
inline constexpr float kMostProbeLevel = 245;
/// A shot needs this many frames for flicker to be told from a change.
inline constexpr int kFewestFrames = 4;
/// The standard deviation of the Gaussian that weighs the frames round one, in frames.
inline constexpr float kSpreadFrames = 7;
/// In deviations of the flicker: the most by which a step counts as unlike the median step, and the largest correction.
inline constexpr float kLargestStep = 7;
inline constexpr float kLargestCorrection = 6;
/// Flicker of this deviation is half removed. Less is as likely to be an error of the measurement.
inline constexpr float kFaintest = 0.006F;

/// A pixel is steady if its variance over a few frames is under this share of what is left once the flicker is undone.
inline constexpr float kSteadyVariance = 0.2F;

}  // namespace avdenoise::flicker_tuning

namespace avdenoise::lamp_tuning {

/// A block follows its vector only if that costs less than this share of staying. Noise alone gains less.
inline constexpr float kMovedCost = 0.8F;
/// A block's weight is 1 / (this + its mean cost squared).
inline constexpr float kLeastVariance = 4;
/// A probe counts a quarter where it misses its strip's gain by this much, divided by the number of the round.
inline constexpr float kOutlierLevels = 10;
inline constexpr int kRounds = 3;
/// The ridge on a strip's gain, in levels squared. A strip this dark shows no bands.
inline constexpr float kGainRidge = 16;
/// Bands are looked for from this many to a frame. The smooth light takes care of broader ones.
inline constexpr float kFewestBands = 1.75F;
/// Bands begin to be removed, and are wholly removed, where one frequency explains these shares of the strips' changes.
inline constexpr float kLeastShare = 0.35F;
inline constexpr float kFullShare = 0.55F;
/// The same for the root mean square change of log gain at that frequency.
inline constexpr float kLeastChange = 0.003F;
inline constexpr float kFullChange = 0.006F;
/// The same for the share of that wave which rolls at one rate.
inline constexpr float kLeastCoherence = 0.4F;
inline constexpr float kFullCoherence = 0.7F;
/// An LED's bands have sharp edges, which take harmonics. Each must explain the shares above of what is left.
inline constexpr int kHarmonics = 3;
/// A strip's wave is averaged with those within about this many bands of it.
inline constexpr float kSmoothedBands = 0.7F;
/// The ridge on a wave's amplitude. Bands that move a twentieth of their spacing a frame against the picture are 70%
/// removed.
inline constexpr float kWaveRidge = 0.02F;

}  // namespace avdenoise::lamp_tuning

namespace avdenoise::scratch_tuning {

/// No band counts for more than this in a ridge, so that a bright, short thing cannot pass for a long one.
inline constexpr float kMostRidgeLevels = 20;
/// A long line is new by this much in all but one of so many zones in a row, at a setting of 1.
inline constexpr float kLeastLevels = 3.5F;
inline constexpr int kLongZones = 10;
/// A short line needs this multiple of that, plus a multiple of the mean novelty beside it.
inline constexpr int kShortZones = 6;
inline constexpr float kShortFactor = 2.5F;
inline constexpr float kCrowdingFactor = 8;  ///< A long line needs it too, unless a frame nearby has one.
/// A line may stray by a unit, but its own column must have this share of the least novelty on average.
inline constexpr float kOwnColumnShare = 0.45F;
/// A line that two frames nearby have within so many units needs only this share of a long line's novelty, plus a
/// multiple of the mean novelty beside it, in this many zones anywhere.
inline constexpr int kWanderUnits = 4;
inline constexpr float kFaintShare = 0.3F;
inline constexpr float kFaintCrowdingFactor = 3;
inline constexpr int kFaintZones = 5;
/// A line may go on, fainter, for so many zones at each end. Where it does not, its opacity is found to be zero.
inline constexpr int kFadingZones = 3;
/// About the roughness that grain alone leaves in a band's means, in levels squared.
inline constexpr float kGrainVariance = 20;
/// The weight of the guess that the picture behind a line is a plain slope. Each other frame has a weight of 1.
inline constexpr float kSlopeGuessWeight = 0.3F;
/// The opacity is fitted over this many rows on each side, with this ridge in levels squared.
inline constexpr int kFitRows = 24;
inline constexpr float kOpacityRidge = 200;
/// Luma is bridged from the flanks by the share slope x opacity - 1, and chroma by the share slope x opacity.
inline constexpr float kLumaBridgeSlope = 2.5F;
inline constexpr float kChromaBridgeSlope = 4;

}  // namespace avdenoise::scratch_tuning

namespace avdenoise::dirt_tuning {

/// Another cell's vectors must cost less than this share of the best so far. Within this many pixels, they are not
/// tried.
inline constexpr float kBetterCost = 0.97F;
inline constexpr float kSameShift = 0.4F;
/// The most that a pixel adds to that cost: between the two other frames, and between their sum and twice the center.
inline constexpr float kMostOthersCost = 24;
inline constexpr float kMostCenterCost = 32;
/// The most that a pixel adds to each part of a `Misfit`.
inline constexpr float kMostDisagreement = 30;
inline constexpr float kMostMisfit = 20;

/// A pixel may be dirt if it lies outside the other frames' range by more than the threshold
/// min(least + a x max(near disagreement, share x broad disagreement) + b x broad misfit, most).
inline constexpr float kLeastThreshold = 1.5F;
inline constexpr float kDisagreementFactor = 0.4F;
inline constexpr float kBroadDisagreementShare = 0.85F;
inline constexpr float kMisfitFactor = 0.7F;
inline constexpr float kMostThreshold = 30;
/// A blob takes in pixels with this share of its peak. Dirt starts from those with the second share.
inline constexpr float kOutlineShare = 0.3F;
inline constexpr float kSeedShare = 0.4F;
/// A blob that fills this many pixels of its window is outlined again in one twice as wide.
inline constexpr int kFatPixels = 22;
/// From this many pixels on, blobs are seldom alike by chance.
inline constexpr int kLargePixels = 72;

/// A blob is dirt if the network's log odds, plus this and a multiple of the log of the setting, are over 0.
inline constexpr float kPriorLogOdds = 0.2F;
inline constexpr float kSensitivityPower = 2.4F;
/// A repair also replaces the grain round a blob, so a weak one must be surer. This multiple of the log of its energy,
/// which is capped and taken over the usual, is added too.
inline constexpr float kEnergyPower = 0.4F;
inline constexpr float kUsualEnergy = 20000;
inline constexpr float kMostEnergy = 80000;
/// This is taken off where the motion is lost, as when it has locked onto the wrong line of a title: the cell's track
/// bends by so many pixels, and the broad misfit is that share of 1 + the broad disagreement. Grain alone gives about
/// the last, so dirt still goes in a jolt, and from a plain sky, whose vectors are arbitrary.
inline constexpr float kLostLogOdds = 3;
inline constexpr float kLostBend = 20;
inline constexpr float kLostMisfit = 0.95F;
inline constexpr float kGrainMisfit = 0.8F;
/// A blob is plainly picture if that sum is under one of these, for the quick network and for the full one.
inline constexpr float kQuickPictureLogOdds = -4;
inline constexpr float kPictureLogOdds = -3;

/// A blob's support is taken within this many cells, and is multiplied by the setting. Under the first share its dirt
/// stays within its cell, and under the second a fat blob is no dirt at all. These and the numbers of a flight were
/// chosen on the quality clips, progressive and woven, with generated dirt and birds.
inline constexpr int kSupportCells = 3;
inline constexpr float kSpreadingSupport = 0.45F;
inline constexpr float kFatSupport = 0.3F;

/// Another frame shows a blob where it stands out by this share of the peak, with an error under this share of the
/// energy.
inline constexpr float kShownPeakShare = 0.3F;
inline constexpr float kShownError = 0.15F;
/// In that error, the weight of a pixel of the rim, and its cap as a share of the blob's mean energy.
inline constexpr float kRimWeight = 0.4F;
inline constexpr float kRimCap = 0.2F;
/// A track may bend by this many pixels, and by one more for each so many of its speed.
inline constexpr int kLeastBend = 2;
inline constexpr int kSpeedPerBend = 16;

/// A blob in flight has this share of its peak in the next frame, and its energy within this ratio. That counts what
/// lies above a share of the peak, and at most the last share of it may lie at the window's rim.
inline constexpr float kFlightPeakShare = 0.6F;
inline constexpr float kFlightEnergyRatio = 2.2F;
inline constexpr float kFlightFloor = 0.25F;
inline constexpr float kFlightRimShare = 0.1F;
/// A wing's beat moves the centroid, so the track of a flight may bend by this many pixels.
inline constexpr float kFlightBend = 4.5F;
/// The odds of a track by chance go as the square of its bend times the number of like blobs, so this bounds that
/// product. They are counted within so many cells, from this share of the energy up.
inline constexpr float kCrowdedBend = 14;
inline constexpr int kCrowdCells = 8;
inline constexpr float kCrowdEnergyShare = 0.3F;

/// What replaces dirt lies within this of the median of the three frames.
inline constexpr float kFillSlack = 20;

}  // namespace avdenoise::dirt_tuning
