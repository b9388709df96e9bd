#include "src/library/stages/repair/light_fit.hpp"

#include <functional>
#include <numeric>
#include <vector>

namespace avdenoise {
namespace {

using namespace flicker_tuning;
using Terms = std::array<double, Light::kTerms>;

constexpr std::size_t kLanes = 8;
using Column = std::vector<float>;

/// An equation for each probe: its change is the sum of the light's terms, each times its factor. They are stored by
/// columns, so that the fit vectorises, since on a GPU it would otherwise set the repairs' pace.
struct Equations {
  /// They all have no weight, and their number is rounded up to whole vectors.
  explicit Equations(std::size_t count) : changes(divide_up(count, kLanes) * kLanes), weights(changes) {
    factors.fill(changes);
  }

  std::array<Column, Light::kTerms> factors;
  Column changes;
  Column weights;
};

double dot(const Column& a, const Column& b) {
  std::array<float, kLanes> sums{};
  for (std::size_t first = 0; first < a.size(); first += kLanes) {
    AVD_VECTOR_LOOP
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[first + lane] * b[first + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Solves a positive definite system by elimination. Only the upper triangle is read.
Terms solved(std::array<Terms, Light::kTerms> matrix, Terms values) {
  for (int i = 0; i < Light::kTerms; ++i) {
    for (int row = i + 1; row < Light::kTerms; ++row) {
      const double factor = matrix[i][row] / matrix[i][i];
      for (int column = row; column < Light::kTerms; ++column) matrix[row][column] -= factor * matrix[i][column];
      values[row] -= factor * values[i];
    }
  }
  for (int i = Light::kTerms - 1; i >= 0; --i) {
    for (int column = i + 1; column < Light::kTerms; ++column) values[i] -= matrix[i][column] * values[column];
    values[i] /= matrix[i][i];
  }
  return values;
}

/// One round of least squares, in which an equation that `fit` misses by `scale` levels counts a quarter.
Terms refit(const Equations& equations, const Terms& fit, float scale) {
  const std::size_t count = equations.changes.size();
  Column misses = equations.changes;
  for (int i = 0; i < Light::kTerms; ++i) {
    const auto term = static_cast<float>(fit[i]);
    for (std::size_t at = 0; at < count; ++at) misses[at] -= term * equations.factors[i][at];
  }
  Column weights(count);
  for (std::size_t at = 0; at < count; ++at)
    weights[at] = equations.weights[at] / square(1 + square(misses[at] / scale));
  const double total = std::accumulate(weights.begin(), weights.end(), 1e-6);

  std::array<Terms, Light::kTerms> matrix{};
  Terms values{};
  Column weighted(count);
  for (int i = 0; i < Light::kTerms; ++i) {
    std::ranges::transform(weights, equations.factors[i], weighted.begin(), std::multiplies());
    for (int j = i; j < Light::kTerms; ++j) matrix[i][j] = dot(weighted, equations.factors[j]);
    values[i] = dot(weighted, equations.changes);
  }
  // Where the picture is too dark or too even to show a term, it stays zero, and the even gain is preferred.
  matrix[0][0] += kEvenRidge * total;
  for (int i = 1; i < Light::kGainTerms; ++i) matrix[i][i] += kUnevenRidge * total;
  matrix.back().back() += kOffsetRidge * total;
  return solved(matrix, values);
}

}  // namespace

Light fit_light(const Plane<const LightProbe>& probes, float black_level) {
  Equations equations(static_cast<std::size_t>(probes.width) * probes.height);
  std::vector<float> gains;
  for (int y = 0; y < probes.height; ++y) {
    for (int x = 0; x < probes.width; ++x) {
      const LightProbe& probe = probes.row(y)[x];
      if (!(probe.weight > 0) || probe.level > kMostProbeLevel) continue;
      const float level = greater(probe.level - black_level, 0.F);
      const int at = y * probes.width + x;
      const Light::GainTerms shapes = Light::shapes(probes, x, y);
      for (int i = 0; i < Light::kGainTerms; ++i) equations.factors[i][at] = shapes[i] * level;
      equations.factors.back()[at] = Light::kOffsetUnit;
      equations.changes[at] = probe.change;
      equations.weights[at] = probe.weight;
      if (level > kLeastProbeLevel) gains.push_back(probe.change / level);
    }
  }
  Terms fit{};
  if (!gains.empty()) {
    std::ranges::nth_element(gains, gains.begin() + std::ssize(gains) / 2);
    fit[0] = gains[gains.size() / 2];
  }
  for (const float scale : kOutlierScales) fit = refit(equations, fit, scale);

  Light light;
  std::ranges::transform(fit, light.terms.begin(),
                         [](double term) { return clamped(static_cast<float>(term), -1.F, 1.F); });
  // A change over the mean of both levels is twice the tanh of half the gain's logarithm.
  light.terms[0] = 2 * std::atanh(light.terms[0] / 2);
  return light;
}

}  // namespace avdenoise
