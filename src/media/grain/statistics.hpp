#pragma once

#include <array>
#include <span>
#include <vector>

#include "avdenoise/denoiser.hpp"
#include "src/media/grain/description.hpp"
#include "src/media/grain/tiling.hpp"

namespace avdenoise::grain {

/// What the denoiser took from a run of frames, in sums of a fixed size. docs/grain.md gives the reasons for the
/// method.
class Statistics {
 public:
  explicit Statistics(const Tiling& tiling) : tiling_(tiling) {}

  /// Takes one frame's tiles before and after denoising, and the noise that was assumed in it. `after` may have only
  /// the first few, which then stand for all.
  void add(const std::vector<Tile>& before, const std::vector<Tile>& after, const std::array<NoiseEstimate, 3>& noise);

  [[nodiscard]] Description describe() const;

 private:
  /// Of the tiles of one brightness. Powers are weighted, and in 8-bit levels squared.
  struct Level {
    double tiles = 0;
    double untouched_tiles = 0;
    double weight = 0;
    double removed = 0;     ///< The variance of before minus after.
    double with_input = 0;  ///< The covariance of that with before.
    double of_noise = 0;    ///< The part of it that is not due to a codec.
    double assumed = 0;
  };

  struct Sums {
    std::array<Level, 256> levels{};
    std::array<double, Autocorrelation::kCount> with_input{};
    std::array<double, kTaps + 1> with_removed_luma{};
    double removed = 0;
    double removed_luma = 0;
    int bar_brightness = -1;  ///< Of the brightest black bar that has no noise in this plane, if there is one.
  };

  void add(const Tile& before, const Tile& after, const std::array<NoiseEstimate, 3>& noise, double stands_for);
  void look_for_bars(const Tile& before);
  static Shape shape_of(const Sums& sums);
  static std::vector<Strength> strengths_of(const Sums& sums, std::span<const int> knots);

  Tiling tiling_;
  std::array<Sums, 3> sums_{};
};

}  // namespace avdenoise::grain
