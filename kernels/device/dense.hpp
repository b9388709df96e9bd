#pragma once

#include "kernels/device/portable.hpp"

// A GPU's thread has many loads in flight only within an unrolled loop.
#ifdef __CUDA_ARCH__
#define AVD_PRAGMA(words) _Pragma(#words)
#define AVD_UNROLL_BY(count) AVD_PRAGMA(unroll count)
#else
#define AVD_UNROLL_BY(count)
#endif

// The parts of the small networks that kernels run in single precision.
namespace avdenoise {

template <int kCount>
using Vector = std::array<float, kCount>;

/// A fully connected layer.
template <int kIn, int kOut>
struct alignas(16) Dense {
  static_assert(kOut % 4 == 0, "a GPU reads four weights at a time");
  static constexpr int kInputs = kIn;
  static constexpr int kOutputs = kOut;

  struct alignas(16) Row : Vector<kOut> {};

  std::array<Row, kIn> weights;
  Vector<kOut> biases;

  /// `start` plus the products with the inputs.
  [[nodiscard]] AVD_SHARED Vector<kOut> added_to(Vector<kOut> start, const Vector<kIn>& inputs) const {
    AVD_UNROLL_BY(4)
    for (int i = 0; i < kIn; ++i) {
      const Row& row = weights[i];
      const float input = inputs[i];
      AVD_UNROLL
      for (int j = 0; j < kOut; ++j) start[j] += row[j] * input;
    }
    return start;
  }
  [[nodiscard]] AVD_SHARED Vector<kOut> operator()(const Vector<kIn>& inputs) const { return added_to(biases, inputs); }
  /// One output alone, for a team that shares the layer out.
  [[nodiscard]] AVD_SHARED float output(int index, const Vector<kIn>& inputs) const {
    float sum = biases[index];
    AVD_UNROLL_BY(32)
    for (int i = 0; i < kIn; ++i) sum += weights[i][index] * inputs[i];
    return sum;
  }
};

template <std::size_t kCount>
AVD_SHARED std::array<float, kCount> rectified(std::array<float, kCount> values) {
  AVD_UNROLL
  for (float& value : values) value = greater(value, 0.F);
  return values;
}

}  // namespace avdenoise
