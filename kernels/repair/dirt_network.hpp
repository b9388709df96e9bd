#pragma once

#include "kernels/device/dense.hpp"
#include "kernels/repair/team.hpp"

namespace avdenoise {

/// A network with one hidden layer, whose units a team shares out.
template <int kInputs, int kHidden>
struct DirtClassifier {
  Dense<kInputs, kHidden> hidden;
  Dense<kHidden, 4> output;  ///< Only its first two outputs are used.

  template <SearchTeam Team>
  [[nodiscard]] AVD_SHARED Vector<2> operator()(const Team& team, const Vector<kInputs>& inputs) const {
#ifdef __CUDA_ARCH__
    const auto unit = [&](int i) {
      float sum = hidden.biases[i];
      AVD_UNROLL
      for (int k = 0; k < kInputs; ++k) sum += hidden.weights[k][i] * inputs[k];
      return sum;
    };
#else
    // The CPU's one thread finds all the units at once, in vectors.
    const auto unit = [units = hidden(inputs)](int i) { return units[i]; };
#endif
    const auto [first, second] = team.sums(kHidden, [&](int i) {
      const float active = greater(unit(i), 0.F);
      return std::array{active * output.weights[i][0], active * output.weights[i][1]};
    });
    return {first + output.biases[0], second + output.biases[1]};
  }
};

/// Gives the log odds that a blob is dirt. `tools/train/train_dirt.py` fits it, and is the same network in PyTorch.
struct DirtNetwork {
  static constexpr int kQuickFeatures = 24;
  static constexpr int kFeatures = 76;
  /// Added to a blob's relative match error before its logarithm is taken.
  static constexpr float kErrorFloor = 0.05F;

  /// From the features that cost little. Most blobs are grain, and go no further.
  DirtClassifier<kQuickFeatures, 32> quick;
  /// With its outputs a and b, the log odds are a + |b| log(floor + min(E / energy, 1)), where E is the error of the
  /// blob's best match nearby.
  DirtClassifier<kFeatures, 96> full;

  /// In the order of the weights file.
  template <class Visit>
  void for_each_layer(Visit visit) {
    const auto visit_all = [&](auto&... layers) { (visit(layers), ...); };
    visit_all(quick.hidden, quick.output, full.hidden, full.output);
  }
};

}  // namespace avdenoise
