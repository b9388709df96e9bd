#pragma once

// Grain as it was measured, before AV1's limits apply.

#include <array>
#include <cstdlib>
#include <vector>

namespace avdenoise::grain {

/// AV1 predicts each sample of grain from the earlier ones within this distance. 3 is its longest.
inline constexpr int kLag = 3;
inline constexpr int kTaps = 2 * kLag * (kLag + 1);

struct Offset {
  int x = 0;
  int y = 0;
};

/// In AV1's order. Tap `kTaps` is the sample's own place, where chroma reads luma's grain.
constexpr Offset offset_of(int tap) { return {tap % (2 * kLag + 1) - kLag, tap / (2 * kLag + 1) - kLag}; }

/// Log2 of the luma samples to one of chroma, 0 or 1.
struct Subsampling {
  int x = 0;
  int y = 0;
};

/// One value for each offset between two taps, and the same for its opposite.
class Autocorrelation {
 public:
  static constexpr int kCount = kLag * (4 * kLag + 1) + 2 * kLag + 1;

  /// The offsets that are stored: zero, and those that follow it row by row.
  static constexpr Offset offset(int index) {
    return {(index + 2 * kLag) % kRow - 2 * kLag, (index + 2 * kLag) / kRow};
  }

  [[nodiscard]] double at(Offset offset) const { return values[std::abs(offset.y * kRow + offset.x)]; }

  std::array<double, kCount> values{1};

 private:
  static constexpr int kRow = 4 * kLag + 1;
};

struct Shape {
  Autocorrelation own;
  /// For chroma: its correlation at each tap with the luma grain that lies at the last.
  std::array<double, kTaps + 1> with_luma{};
};

struct Strength {
  int brightness = 0;  ///< Luma in 8-bit levels, for chroma too.
  double sigma_8bit = 0;
};

struct PlaneGrain {
  Shape shape;
  std::vector<Strength> strengths;  ///< At some of `kLumaLevels` or `kChromaLevels`, in order.
};

struct Description {
  Subsampling subsampling;
  std::array<PlaneGrain, 3> planes;
};

/// As many as AV1 allows. Black bars lie at 0 or 16, and the close level after that keeps them apart from the picture.
inline constexpr std::array kLumaLevels{0, 16, 22, 36, 52, 72, 92, 116, 140, 164, 188, 212, 235, 255};
inline constexpr std::array kChromaLevels{0, 16, 22, 44, 72, 104, 140, 176, 212, 255};

}  // namespace avdenoise::grain
