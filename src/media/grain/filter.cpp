#include "src/media/grain/filter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

namespace avdenoise::grain {
namespace {

constexpr int kUnity = 1 << kCoefficientShift;

/// Measured correlations need not be those of any real signal, so fits are tried with these shares of white noise
/// added.
constexpr std::array kWhiteShares{0.002, 0.006, 0.015, 0.04, 0.1, 0.3, 1.0};
/// The correlations by which a fit is judged.
constexpr std::array<Offset, 6> kNeighbors{{{1, 0}, {0, 1}, {1, 1}, {-1, 1}, {2, 0}, {0, 2}}};
/// A sum of their squared errors that no eye could see.
constexpr double kCloseEnough = 5e-4;

using Coefficients = std::array<int, kTaps + 1>;

/// What a filter makes of one sample of noise, which lies at (0, 0).
class Response {
 public:
  /// The response is followed this far left, right and down.
  static constexpr int kReach = 32;

  static Response impulse() {
    Response response;
    response.at(0, 0) = 1;
    return response;
  }

  [[nodiscard]] Response filtered(const Coefficients& coefficients) const {
    Response result = *this;
    for (int y = 0; y < kReach; ++y) {
      double* row = &result.at(0, y);
      for (int tap = 0; tap < kTaps - kLag; ++tap) {
        const double* above = &result.at(offset_of(tap).x, y + offset_of(tap).y);
        const double coefficient = static_cast<double>(coefficients[tap]) / kUnity;
        for (int x = -kReach; x < kReach; ++x) row[x] += coefficient * above[x];
      }
      for (int x = -kReach; x < kReach; ++x) {
        for (int back = kLag; back > 0; --back) row[x] += row[x - back] * coefficients[kTaps - back] / kUnity;
      }
    }
    return result;
  }

  /// The means that chroma reads, when the impulse is at `phase` among the luma samples of one chroma sample.
  [[nodiscard]] Response subsampled(Subsampling shift, Offset phase) const {
    Response result;
    for (int y = 0; y < kReach; ++y) {
      for (int x = -kReach; x < kReach; ++x) {
        result.at((x + phase.x) >> shift.x, (y + phase.y) >> shift.y) += at(x, y) / (1 << (shift.x + shift.y));
      }
    }
    return result;
  }

  /// The covariance of the two filters' outputs, for one source of noise of variance 1.
  [[nodiscard]] double covariance(const Response& other, Offset offset = {}) const {
    return std::inner_product(&at(-kReach, 0), &at(kReach, kReach - 1), &other.at(offset.x - kReach, offset.y), 0.0);
  }

  /// Whether it has all but ended well within reach. One that has not may grow without limit.
  [[nodiscard]] bool dies_away() const {
    constexpr int kNear = kReach * 5 / 8;
    double near = 0;
    for (int y = 0; y < kNear; ++y) near = std::inner_product(&at(-kNear, y), &at(kNear, y), &at(-kNear, y), near);
    return near > 0.999 * covariance(*this);
  }

 private:
  static constexpr int kStride = 2 * (kReach + kLag);

  static int index(int x, int y) { return (y + kLag) * kStride + x + kReach + kLag; }
  double& at(int x, int y) { return values_[index(x, y)]; }
  [[nodiscard]] const double& at(int x, int y) const { return values_[index(x, y)]; }

  std::array<double, (kReach + 2 * kLag) * kStride> values_{};
};

/// Solves the Yule-Walker equations, and rounds. `luma_variance` is that of the decoder's luma grain at chroma's size.
/// Gives nothing if no signal has these correlations.
std::optional<Coefficients> solve(const Shape& shape, double white_share, double luma_variance) {
  // The covariances of the taps, of luma, and last of the sample to predict.
  constexpr int kLuma = kTaps;
  constexpr int kSample = kTaps + 1;
  std::array<std::array<double, kSample + 1>, kSample + 1> matrix{};
  for (int i = 0; i <= kSample; ++i) {
    for (int j = 0; j <= kSample; ++j) {
      const int a = std::min(i, kTaps);
      const int b = std::min(j, kTaps);
      if (i == j) {
        matrix[i][j] = 1 + white_share;
      } else if (i == kLuma || j == kLuma) {
        matrix[i][j] = shape.with_luma[std::min(a, b)];
      } else {
        matrix[i][j] = shape.own.at({offset_of(a).x - offset_of(b).x, offset_of(a).y - offset_of(b).y});
      }
    }
  }
  for (int pivot = 0; pivot < kSample; ++pivot) {
    if (!(matrix[pivot][pivot] > white_share / 2)) return std::nullopt;
    for (int i = 0; i <= kSample; ++i) {
      const double factor = i == pivot ? 0 : matrix[i][pivot] / matrix[pivot][pivot];
      for (int j = pivot; j <= kSample; ++j) matrix[i][j] -= factor * matrix[pivot][j];
    }
  }
  const double unpredicted = matrix[kSample][kSample];
  if (!(unpredicted > white_share / 2)) return std::nullopt;

  const auto exact = [&](int tap) { return kUnity * matrix[tap][kSample] / matrix[tap][tap]; };
  const auto to_byte = [](double value) { return static_cast<int>(std::lround(std::clamp(value, -128.0, 127.0))); };
  Coefficients coefficients{};
  // Coarse grain is most sensitive to the sum of the coefficients, so each rounding error is passed on.
  double error = 0;
  for (int tap = 0; tap < kTaps; ++tap) {
    coefficients[tap] = to_byte(exact(tap) + error);
    error += exact(tap) - coefficients[tap];
  }
  if (luma_variance > 0) coefficients[kLuma] = to_byte(exact(kLuma) / std::sqrt(unpredicted * luma_variance));
  return coefficients;
}

/// `luma` has the response of luma's grain, as chroma reads it, to each luma sample under a chroma sample.
Filter fit(const Shape& shape, const std::vector<Response>& luma) {
  double luma_variance = 0;
  for (const Response& each : luma) luma_variance += each.covariance(each);

  Filter best;
  double least_error = HUGE_VAL;
  const auto consider = [&](const Coefficients& coefficients) {
    const Response own = Response::impulse().filtered(coefficients);
    if (!own.dies_away()) return;
    const double from_luma = static_cast<double>(coefficients[kTaps]) / kUnity;
    std::vector<Response> driven;
    double with_luma = 0;
    for (const Response& each : from_luma == 0 ? std::vector<Response>{} : luma) {
      with_luma += from_luma * driven.emplace_back(each.filtered(coefficients)).covariance(each);
    }
    const auto covariance = [&](Offset offset) {
      double sum = own.covariance(own, offset);
      for (const Response& each : driven) sum += from_luma * from_luma * each.covariance(each, offset);
      return sum;
    };

    const double variance = covariance({});
    if (!driven.empty()) with_luma /= std::sqrt(variance * luma_variance);
    double error = std::pow(with_luma - shape.with_luma[kTaps], 2);
    for (const Offset offset : kNeighbors) error += std::pow(covariance(offset) / variance - shape.own.at(offset), 2);
    if (error < least_error && variance <= kLargestGain * kLargestGain) {
      least_error = error;
      best = {coefficients, std::sqrt(variance)};
    }
  };
  consider({});
  for (const double white_share : kWhiteShares) {
    if (least_error < kCloseEnough) break;
    if (const auto coefficients = solve(shape, white_share, luma_variance)) consider(*coefficients);
  }
  return best;
}

}  // namespace

Filter fit_luma_filter(const Shape& shape) { return fit({.own = shape.own}, {}); }

Filter fit_chroma_filter(const Shape& shape, const Filter& luma, Subsampling subsampling) {
  const Response response = Response::impulse().filtered(luma.coefficients);
  std::vector<Response> phases;
  for (int y = 0; y <= subsampling.y; ++y) {
    for (int x = 0; x <= subsampling.x; ++x) phases.push_back(response.subsampled(subsampling, {x, y}));
  }
  return fit(shape, phases);
}

}  // namespace avdenoise::grain
