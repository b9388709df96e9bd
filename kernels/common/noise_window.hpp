#pragma once

#include "kernels/common/noise_model.hpp"

namespace avdenoise {

/// From 0 to 1, how clearly a share of held blocks shows a codec at work. Fresh noise leaves no block as it was.
AVD_SHARED float holding(float held_share) { return ramp(held_share, 0.02F, 0.1F); }

/// What one frame shows of one plane's noise, apart from where it is.
struct NoiseFigures {
  std::array<float, kPatchArea> variances;  ///< In levels squared. All zero where nothing could be measured.
  BrightnessCurve curve;
  float temporal_correlation;
  float held_share;  ///< The share of the blocks with picture that recur exactly from one frame to the next.
  float renewal;     ///< From 0 to 1, how nearly the whole picture changed as noise does.

  [[nodiscard]] AVD_SHARED float level() const {
    float sum = 0;
    for (const float variance : variances) sum += variance;
    return sum / kPatchArea;
  }
};

struct NoiseMeasurement : NoiseFigures {
  NoiseMap map;
};

/// A renewal of held noise is remembered for this many frames beyond the window, which then spans 30 frames: one
/// second, the commonest distance between a camera's keyframes.
inline constexpr int kRenewalReach = 20;

struct NoiseModelJob {
  std::array<const NoiseMeasurement*, kNoiseWindowFrames> measurements;  ///< Each holds all planes.
  int measurement_count = 0;
  std::array<const NoiseMeasurement*, kRenewalReach> earlier{};  ///< Of the frames before the window.
  int earlier_count = 0;
  int plane_count = 0;
  std::array<float, kColorPlanes> fixed_sigma{};  ///< 0 where the level is measured.
  NoiseModel* models = nullptr;
};

/// Scratch space that the team shares.
struct NoiseWindowState {
  NoiseFigures figures;
  std::array<float, kNoiseWindowFrames + kRenewalReach> levels;
  int renewal;          ///< The strongest renewal's place among the measurements,
  float renewal_share;  ///< and how far it replaces the median.
  NoiseGrid grid;
};

/// Builds one plane's model from the median of the window's measurements.
///
/// A codec holds a still camera's noise from one keyframe to the next, so that only the keyframe shows its level. Where
/// the window has both held blocks and such a renewal, the measurement of the renewal replaces the median.
///
/// `team.each(n, f)` calls f(0) to f(n - 1) in any order and returns when all are done.
template <class Team>
class NoiseWindow {
 public:
  AVD_SHARED NoiseWindow(const NoiseModelJob& job, int plane, Team& team, NoiseWindowState& state)
      : job_(job), plane_(plane), team_(team), state_(state) {}

  AVD_SHARED void run() {
    team_.each(job_.measurement_count + job_.earlier_count, [&](int i) { state_.levels[i] = measurement(i).level(); });
    team_.each(1, [&](int) {
      find_renewal();
      find_grid();
    });
    team_.each(kPatchArea + kCurveKnots + 1, [&](int i) {
      const auto field = [i](auto& figures) -> auto& {
        if (i < kPatchArea) return figures.variances[i];
        return i < kPatchArea + kCurveKnots ? figures.curve[i - kPatchArea] : figures.temporal_correlation;
      };
      field(state_.figures) =
          pooled([&](int frame) { return field(measurement(frame)); }, i < kPatchArea ? kRenewalGain : 1);
    });
    write_model();
  }

 private:
  /// A fit reads the flatter blocks, where a codec leaves least. After x264, luma's error was about twice that.
  static constexpr float kRenewalGain = 2;

  /// Those of the window come first.
  [[nodiscard]] AVD_SHARED const NoiseMeasurement& measurement(int place) const {
    const int count = job_.measurement_count;
    return (place < count ? job_.measurements[place] : job_.earlier[place - count])[plane_];
  }

  /// Of `pick(frame)` over the window.
  template <class Pick>
  [[nodiscard]] AVD_SHARED float median(Pick pick) const {
    constexpr float kAbsent = 3e38F;
    const int count = job_.measurement_count;
    std::array<float, kNoiseWindowFrames> values{};
    AVD_UNROLL
    for (int i = 0; i < kNoiseWindowFrames; ++i) values[i] = i < count ? pick(i) : kAbsent;
    float middle = 0;
    AVD_UNROLL
    for (int i = 0; i < kNoiseWindowFrames; ++i) {
      int rank = 0;
      AVD_UNROLL
      for (int j = 0; j < kNoiseWindowFrames; ++j) rank += j < i ? values[j] <= values[i] : values[j] < values[i];
      if (rank == (count - 1) / 2) middle += values[i] / 2;
      if (rank == count / 2) middle += values[i] / 2;
    }
    return middle;
  }

  template <class Pick>
  [[nodiscard]] AVD_SHARED float pooled(Pick pick, float renewal_gain = 1) const {
    return mixed(median(pick), renewal_gain * pick(state_.renewal), state_.renewal_share);
  }

  AVD_SHARED void find_renewal() {
    const float usual = median([&](int i) { return state_.levels[i]; }) + square(kMinSigma);
    float held_share = 0;
    for (int i = 0; i < job_.measurement_count; ++i) held_share = greater(held_share, measurement(i).held_share);
    state_.renewal = 0;
    state_.renewal_share = 0;
    float strongest = 0;
    for (int i = 0; i < job_.measurement_count + job_.earlier_count; ++i) {
      const float share = measurement(i).renewal * ramp(state_.levels[i] / usual, 1.5F, 3);
      if (share * state_.levels[i] <= strongest) continue;
      strongest = share * state_.levels[i];
      state_.renewal = i;
      state_.renewal_share = share * holding(held_share);
    }
  }

  /// The median is flat unless half of the frames have a map.
  AVD_SHARED void find_grid() {
    state_.grid = state_.renewal_share > 0 ? measurement(state_.renewal).map.grid : NoiseGrid{};
    int mapped_count = 0;
    for (int i = 0; i < job_.measurement_count; ++i) {
      const NoiseGrid& grid = measurement(i).map.grid;
      if (grid.count() > 0 && 2 * ++mapped_count >= job_.measurement_count) state_.grid = grid;
    }
  }

  AVD_SHARED void write_model() {
    const NoiseFigures& figures = state_.figures;
    const float measured = figures.level();
    const bool is_fixed = job_.fixed_sigma[plane_] > 0;
    const float level = is_fixed ? square(job_.fixed_sigma[plane_]) : greater(measured, square(kMinSigma));
    // A level far above the measured one says nothing of its shape, so what scaling does not supply is white and even.
    constexpr float kMaxScaling = 4;
    const float whole_share = lesser(measured * kMaxScaling * safe_reciprocal(level), 1.F);
    const float shaped_share = whole_share * 0.999F;  // No variance may be zero.
    NoiseModel& model = job_.models[plane_];
    team_.each(kPatchArea, [&](int i) {
      model.spectrum[i] = mixed(1, figures.variances[i] * safe_reciprocal(measured), shaped_share);
      if (i < kCurveKnots) model.brightness_curve[i] = mixed(1, figures.curve[i], shaped_share);
      if (i == 0) {
        model.sigma_8bit = is_fixed ? job_.fixed_sigma[plane_] : std::sqrt(level);
        model.measured_sigma_8bit = std::sqrt(measured);
        model.temporal_correlation = figures.temporal_correlation * shaped_share;
        model.map.grid = state_.grid;
      }
    });
    team_.each(state_.grid.count(), [&](int cell) {
      const float factor = pooled([&](int frame) {
        const NoiseMap& map = measurement(frame).map;
        return map.grid.columns > 0 ? map.factors[cell] : 1;
      });
      model.map.factors[cell] = greater(mixed(1, factor, whole_share), square(kMinSigma) / greater(level, 1.F));
    });
  }

  const NoiseModelJob& job_;
  int plane_;
  Team& team_;
  NoiseWindowState& state_;
};

}  // namespace avdenoise
