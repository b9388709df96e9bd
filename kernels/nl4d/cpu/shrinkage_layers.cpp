#define HWY_WANT_AVX3_DL  // It has VNNI.
#include "kernels/nl4d/cpu/shrinkage_layers.hpp"

#include <cstring>

#include "kernels/device/cpu/run.hpp"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS AVD_UNFIT_TARGETS

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nl4d/cpu/shrinkage_layers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace avdenoise::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kPanelWidth> kFloats;
constexpr int kLanes = hn::MaxLanes(kFloats);
// The sums that stay in registers, beside their products. AVX-512 has 32 of those, each as wide as a panel, and AVX2
// has 16.
constexpr int kVectors = kLanes == kPanelWidth ? 1 : 2;
constexpr int kRows = kLanes == kPanelWidth ? kBatch / 2 : 4;

constexpr hn::Rebind<std::int32_t, decltype(kFloats)> kInts;

/// A row of inputs, scaled to `kInputsLength`.
template <int kInputs>
struct ScaledRow {
  alignas(64) std::int16_t values[kInputs];
  float step;

  HWY_INLINE void set(const float* inputs) {
    const hn::Rebind<std::int16_t, decltype(kFloats)> shorts;
    auto squares = hn::Zero(kFloats);
    for (int i = 0; i < kInputs; i += kLanes) {
      squares = hn::MulAdd(hn::Load(kFloats, inputs + i), hn::Load(kFloats, inputs + i), squares);
    }
    step = std::sqrt(greater(hn::GetLane(hn::SumOfLanes(kFloats, squares)), 1e-6F)) / kInputsLength;
    const auto scale = hn::Set(kFloats, 1 / step);
    for (int i = 0; i < kInputs; i += kLanes) {
      hn::Store(hn::DemoteTo(shorts, hn::NearestInt(hn::Mul(hn::Load(kFloats, inputs + i), scale))), shorts,
                values + i);
    }
  }
};

/// Adds to each lane the products of its two weights with the same two inputs.
HWY_INLINE hn::Vec<decltype(kInts)> add_products(hn::Vec<decltype(kInts)> sums, const std::int16_t* inputs,
                                                 const std::int16_t* weights) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Add(sums, hn::Set(kInts, inputs[0] * weights[0] + inputs[1] * weights[1]));
#else
  const hn::Repartition<std::int16_t, decltype(kInts)> shorts;
  std::int32_t both = 0;
  std::memcpy(&both, inputs, sizeof(both));
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0 checks for this instruction at run time, but does not enable its intrinsic.
  asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(hn::Load(shorts, weights).raw), "v"(hn::Set(kInts, both).raw));
  return sums;
#else
  auto rest = hn::Zero(kInts);
  const auto first = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(shorts, hn::Set(kInts, both)),
                                                   hn::Load(shorts, weights), hn::Zero(kInts), rest);
  return hn::Add(sums, hn::RearrangeToOddPlusEven(first, rest));
#endif
#endif
}

template <class Layer, class Store>
HWY_INLINE void apply(const Layer& layer, const float (&inputs)[kBatch][Layer::kInputs], int count, Store store) {
  ScaledRow<Layer::kInputs> rows[kBatch];
  for (int row = 0; row < round_up(count, kRows); ++row) rows[row].set(inputs[row]);
  for (int unit = 0; unit < Layer::kOutputs; unit += kVectors * kLanes) {
    for (int first = 0; first < count; first += kRows) {
      hn::Vec<decltype(kInts)> sums[kRows * kVectors];
#pragma GCC unroll 24
      for (auto& sum : sums) sum = hn::Zero(kInts);
      for (int k = 0; k < Layer::kInputs; k += 2) {
#pragma GCC unroll 24
        for (int i = 0; i < kRows * kVectors; ++i) {
          sums[i] = add_products(sums[i], &rows[first + i / kVectors].values[k],
                                 layer.panels[unit / kPanelWidth][k / 2][unit % kPanelWidth + i % kVectors * kLanes]);
        }
      }
#pragma GCC unroll 24
      for (int i = 0; i < kRows * kVectors; ++i) {
        const int row = first + i / kVectors;
        const int output = unit + i % kVectors * kLanes;
        const auto step = hn::Mul(hn::Load(kFloats, &layer.steps[output]), hn::Set(kFloats, rows[row].step));
        store(hn::MulAdd(hn::ConvertTo(kFloats, sums[i]), step, hn::Load(kFloats, &layer.biases[output])), row, output);
      }
    }
  }
}

}  // namespace

HWY_FLATTEN void apply_all(const ShrinkageNetwork& network, NetworkBatch& batch, int count) {
  const auto relu = [](auto value) { return hn::Max(value, hn::Zero(kFloats)); };
  apply(network.input, batch.inputs, count,
        [&](auto sum, int row, int unit) { hn::Store(relu(sum), kFloats, &batch.hidden[row][unit]); });
  apply(network.residual, batch.hidden, count, [&](auto sum, int row, int unit) {
    hn::Store(hn::Add(relu(sum), hn::Load(kFloats, &batch.hidden[row][unit])), kFloats, &batch.deeper[row][unit]);
  });
  apply(network.output, batch.deeper, count,
        [&](auto sum, int row, int unit) { hn::Store(sum, kFloats, &batch.logits[row][unit]); });
}

}  // namespace avdenoise::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace avdenoise::cpu {
HWY_EXPORT(apply_all);
void run_layers(const ShrinkageNetwork& network, NetworkBatch& batch, int count) {
  HWY_DYNAMIC_DISPATCH(apply_all)(network, batch, count);
}
}  // namespace avdenoise::cpu
#endif
