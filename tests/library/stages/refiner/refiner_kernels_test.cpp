#include "kernels/refiner/output.hpp"
#include "tests/library/stages/refiner/plain_layer.hpp"
#include "tests/support/video.hpp"

namespace avdenoise::test {
namespace {

class RefinerKernels : public LayerTest {
 protected:
  template <class T>
  Plane<T> bordered(int width, int height) {
    Arena measure(nullptr);
    measure.bordered<T>(width, height, kPairedBorder);
    return Arena(buffer<std::byte>(measure.bytes())).bordered<T>(width, height, kPairedBorder);
  }

  /// `level(plane, x, y)` is the noisy picture, and `correction()` makes each correction.
  template <class Level, class Correction>
  PairingJob paired(int width, int height, Subsampling scale, Level level, Correction correction) {
    const int columns = divide_up(width, 2);
    const int rows = divide_up(height, 2);
    PairingJob job{.chroma_scale = scale,
                   .paired = {bordered<Paired<1>>(2 * columns, 2 * rows), bordered<Paired<2>>(columns, rows)}};
    for (int index = 0; index < kColorPlanes; ++index) {
      const Subsampling own = index == 0 ? Subsampling{} : scale;
      const Extent extent = aligned_extent(divide_up(width, 1 << own.shift_x), divide_up(height, 1 << own.shift_y));
      job.samples[index] = filled<Sample>(extent, [&](int x, int y) { return to_sample(256 * level(index, x, y)); });
      job.corrections[index] = filled<float>(extent, [&](int, int) { return correction(); });
    }
    run(job);
    return job;
  }

  template <class T, class Value>
  Plane<T> filled(const Extent& extent, Value value) {
    const Plane<T> result = plane<T>(extent);
    for_each_pixel(extent, [&](int x, int y) { result.row(y)[x] = value(x, y); });
    return result;
  }

  /// Both sides see `frame_at(distance)`, and every hop is `hop`. `contrast` is the picture's, over the ordinary.
  template <class FrameAt>
  FlowJob flows_for(FrameAt frame_at, Match hop, float contrast = 1) {
    const auto luma_at = [&](int distance) {
      return paired(
                 77, 54, {1, 1}, [&](int, int x, int y) { return frame_at(distance, x, y); }, [] { return 0; })
          .paired.luma;
    };
    const Plane<NoiseModel> noise = filled<NoiseModel>({1, 1, 1}, [&](int, int) {
      return NoiseModel{.sigma_8bit = 3 * contrast, .contrast_gain = 1 / square(contrast)};
    });
    FlowJob job{.center = luma_at(0), .noise = noise.data};
    for (FlowJob::Side& side : job.sides) {
      side.step_count = kFlowSteps;
      side.hops.fill(filled<Match>({10, 7, 10}, [&](int, int) { return hop; }));
      for (int step = 0; step < kFlowSteps; ++step) {
        side.frames[step] = luma_at(1 << step);
        side.flows[step] = plane<Flow>(aligned_extent(10, 7));
      }
    }
    run(job);
    return job;
  }

  /// Expects the features of `job` to be what their definition gives.
  void expect_plain_features(const FeatureJob& job);
};

TEST_P(RefinerKernels, PairingAveragesOrRepeatsChromaAndFillsItsBorders) {
  for (const Subsampling scale : {Subsampling{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 2}}) {
    const PairingJob job =
        paired(45, 27, scale, [&](int, int, int) { return random(-20, 275); }, [&] { return gaussian(20); });
    const auto expected = [&](int plane, int x, int y, bool is_noisy) {
      return clamped_at(job.samples[plane], x, y) + (is_noisy ? 0 : 256.0 * clamped_at(job.corrections[plane], x, y));
    };
    for_each_pixel({46 + 2 * kPairedBorder, 28 + 2 * kPairedBorder}, [&](int x, int y) {
      x -= kPairedBorder;
      y -= kPairedBorder;
      for (const bool is_noisy : {false, true}) {
        ASSERT_NEAR(job.paired.luma.row(y)[x].values[is_noisy], std::clamp(expected(0, x, y, is_noisy), 0.0, 65535.0),
                    0.6);
        for (int plane = 1; plane < 3 && x < 23 + kPairedBorder && y < 14 + kPairedBorder; ++plane) {
          double mean = 0;
          for_each_pixel({2, 2}, [&](int i, int j) {
            mean += expected(plane, (2 * x + i) >> scale.shift_x, (2 * y + j) >> scale.shift_y, is_noisy) / 4;
          });
          ASSERT_NEAR(job.paired.chroma.row(y)[x].values[2 * is_noisy + plane - 1], std::clamp(mean, 0.0, 65535.0),
                      0.6);
        }
      }
    });
  }
}

TEST_P(RefinerKernels, FlowIsFoundToAFractionOfAPixelUnderAChangeOfBrightness) {
  const auto waves = [](double x, double y) {
    return 120 + 30 * std::sin(x / 2 + y / 7) + 30 * std::sin(y / 2 - x / 5);
  };
  const FlowJob job = flows_for(
      [&](int distance, int x, int y) { return waves(x - 2.3 * distance, y + 0.6 * distance) + 3 * distance; },
      {.dx = 2, .dy = -1});
  for (int step = 0; step < kFlowSteps; ++step) {
    for_each_pixel({7, 5}, [&](int x, int y) {
      const Flow flow = job.sides[1].flows[step].row(y + 1)[x + 1];
      ASSERT_NEAR(flow.dx, 2.3 * (1 << step), 0.05);
      ASSERT_NEAR(flow.dy, -0.6 * (1 << step), 0.05);
      ASSERT_LT(flow.mismatch, 1.5);
    });
  }
}

TEST_P(RefinerKernels, FlowIsFoundInADimPictureToo) {
  constexpr float kContrast = 1.F / 64;
  const FlowJob job =
      flows_for([](int distance, int x,
                   int y) { return 9 + 30 * kContrast * (std::sin((x - 0.3 * distance) / 2) + std::sin(y / 2.0)); },
                {}, kContrast);
  for_each_pixel({7, 5}, [&](int x, int y) { ASSERT_NEAR(job.sides[1].flows[0].row(y + 1)[x + 1].dx, 0.3, 0.05); });
}

TEST_P(RefinerKernels, FlowStaysOnTheStripeThatItStartsFrom) {
  const FlowJob job =
      flows_for([](int distance, int x, int) { return 120 + 40 * std::sin(1.3 * (x - 3 * distance)); }, {.dx = 3});
  for_each_pixel({6, 7}, [&](int x, int y) { ASSERT_NEAR(job.sides[0].flows[2].row(y)[x + 1].dx, 12, 0.1); });
}

TEST_P(RefinerKernels, UnrelatedFramesAndWildVectorsGiveALargeFiniteMismatch) {
  const FlowJob job = flows_for([&](int, int, int) { return 255 * random(0, 1); }, {.dx = -3000, .dy = 3000});
  for_each_pixel({9, 6}, [&](int x, int y) {
    const Flow flow = job.sides[0].flows[2].row(y)[x];
    ASSERT_TRUE(std::isfinite(flow.dx + flow.dy) && flow.mismatch > 30 && flow.mismatch < 256) << flow.mismatch;
  });
}

/// Value `index` of a paired plane between its pixels, in levels.
template <int kPlanes>
double interpolated(const Plane<Paired<kPlanes>>& plane, int index, double x, double y) {
  const auto keys = [](double distance) {
    const double d = std::abs(distance);
    return d < 1 ? 1.4 * d * d * d - 2.4 * d * d + 1 : -0.6 * (d * d * d - 5 * d * d + 8 * d - 4);
  };
  double sum = 0;
  for_each_pixel({4, 4}, [&](int i, int j) {
    const int column = static_cast<int>(std::floor(x)) + i - 1;
    const int row = static_cast<int>(std::floor(y)) + j - 1;
    sum += keys(x - column) * keys(y - row) * clamped_at(plane, column, row).values[index] / 256;
  });
  return sum;
}

/// Value `i` of the site at (x, y), moved by (dx, dy) pixels of luma.
double site_value(const PairedFrame& frame, int x, int y, int i, bool is_noisy, double dx = 0, double dy = 0) {
  return i < 4 ? interpolated(frame.luma, is_noisy, 2 * x + i % 2 + dx, 2 * y + (i >> 1) + dy)
               : interpolated(frame.chroma, 2 * is_noisy + i - 4, x + dx / 2, y + dy / 2);
}

void RefinerKernels::expect_plain_features(const FeatureJob& job) {
  run(job);
  const Extent& sites = job.center.chroma;
  for_each_pixel({job.features.width, job.features.height}, [&](int column, int row) {
    const int x = std::min(column, sites.width - 1);
    const int y = std::min(job.top + row, sites.height - 1);
    std::array<double, 3> means{};
    for_each_pixel({25, 6}, [&](int place, int i) {
      means[std::max(i - 3, 0)] += site_value(job.center, x + place % 5 - 2, y + place / 5 - 2, i, false) / 25;
    });
    means[0] /= 4;
    // A site keeps half of chroma's variance. That is less than U's own, which its contrast gain then raises.
    const std::array variances{16.0, (4 + 9) / 4.0};
    const std::array apparent{16.0, 6.5};
    const auto unit = [&](int i) { return std::sqrt(variances[i >= 4] * (1 + 1 / apparent[i >= 4])); };
    for (const int i : {0, 4}) {
      ASSERT_NEAR(job.units[row * job.features.width + column].levels[i / 4], unit(i), 1e-4);
    }
    const auto compressed = [](double v) {
      return std::clamp(0.7 * v / std::sqrt(1 + std::abs(v) / 3), -127 / 16.0, 127 / 16.0);
    };
    const auto gain = [](int i, bool is_noisy) { return i >= 4 && !is_noisy ? 4 : 1; };
    const auto difference = [&](double value, int i, bool is_noisy) {
      return std::clamp((value - site_value(job.center, x, y, i, false)) * gain(i, is_noisy) / unit(i), -127 / 16.0,
                        127 / 16.0);
    };

    std::array<double, 96> plain{};
    for (int i = 0; i < 6; ++i) {
      plain[i] =
          compressed((site_value(job.center, x, y, i, false) - means[std::max(i - 3, 0)]) * gain(i, false) / unit(i));
      plain[6 + i] = difference(site_value(job.center, x, y, i, true), i, true);
    }
    for (int n = 0; n < 6; ++n) {
      const FeatureJob::Neighbor& neighbor = job.neighbors[n];
      if (neighbor.flow.data == nullptr) continue;
      const auto flow = [&](float Flow::* part) {
        double sum = 0;
        double total = 0;
        for_each_pixel({3, 3}, [&](int i, int j) {
          const auto weight = [](int block, int site) { return std::max(1 - std::abs(block - (site - 1.5) / 4), 0.0); };
          const int block_x = x / 4 + i - 1;
          const int block_y = y / 4 + j - 1;
          const Flow block = clamped_at(neighbor.flow, block_x, block_y);
          const double share = weight(block_x, x) * weight(block_y, y) * std::pow(block.mismatch + 1, -4);
          sum += share * block.*part;
          total += share;
        });
        return sum / total;
      };
      const double dx = flow(&Flow::dx);
      const double dy = flow(&Flow::dy);
      const double mismatch = flow(&Flow::mismatch) / (unit(0) + 1);
      const double inside =
          std::min({2 * x + dx, 2 * y + dy, 2 * (sites.width - 1 - x) - dx, 2 * (sites.height - 1 - y) - dy});
      const double share = std::clamp(std::min(3 - mismatch, 1 + inside / 2), 0.0, 1.0);
      plain[84 + n % 2] += 2 * share / (1 + 2 * mismatch) / 3;
      const auto relit = [&](double level) { return neighbor.exposure.gain * level + neighbor.exposure.offset; };
      double own = 0;
      double other = 0;
      for (int i = 0; i < 4; ++i) {
        own += site_value(job.center, x, y, i, false) / 4;
        other += site_value(neighbor.frame, x, y, i, false, dx, dy) / 4;
      }
      const bool is_relit = std::abs(relit(other) - own) < 1.5 * std::abs(other - own);
      for (int i = 0; i < 12; ++i) {
        const double level = site_value(neighbor.frame, x, y, i % 6, i >= 6, dx, dy);
        plain[12 + 12 * n + i] = share * difference(is_relit && i % 6 < 4 ? relit(level) : level, i % 6, i >= 6);
      }
    }
    for_each_pixel({2, 2}, [&](int i, int j) {
      const auto way = [&](int value) {
        return (site_value(job.center, x + 18 * i - 9, y + 18 * j - 9, value, false) -
                site_value(job.center, x, y, value, false)) /
               unit(4);
      };
      for (const int value : {4, 5}) plain[82 + value] += 1.75 * way(value) / (1 + square(way(4)) + square(way(5)));
    });
    plain[88] = 0.5;
    plain[89] = -0.25;
    // Luma's sigma is twice the measured one, and U's is two thirds of it.
    plain[90] = std::pow(1 + std::max(255 - means[0], 0.0) / unit(0), -2) - std::pow(1 + means[0] / unit(0), -2);
    plain[91] = 0.5;
    for (int i = 0; i < 2; ++i) plain[92 + i] = std::log(apparent[i] + 0.01) / 4;
    plain[94] = std::log(2);
    plain[95] = std::log(2.0 / 3);
    for (int i = 0; i < 96; ++i) {
      ASSERT_NEAR(job.features.at(column, row, i), plain[i] * (i < 84 ? 16 : 32), 0.53)
          << "channel " << i << " at " << column << ", " << row;
    }
  });
}

TEST_P(RefinerKernels, FeaturesAndTheStemEqualThePlainOnesOnNoisyTextureAndOnExtremeInput) {
  for (const bool is_extreme : {false, true}) {
    const auto frame = [&] {
      const auto level = [&](int plane, int x, int y) {
        return is_extreme ? 256 * random(0, 1) : texture(plane, x, y) + gaussian(4);
      };
      return paired(74, 22, {1, 1}, level, [&] { return gaussian(3); }).paired;
    };
    auto* noise = buffer<NoiseModel>(kColorPlanes);
    for (int plane = 0; plane < kColorPlanes; ++plane) {
      noise[plane] = {.sigma_8bit = std::array{4.F, 2.F, 3.F}[plane],
                      .codec_share = 0.25F,
                      .measured_sigma_8bit = plane == 0 ? 2.F : 3.F,
                      .contrast_gain = plane == 0 ? 2.F : 1.625F,
                      .site_share = 0.5F,
                      .coarseness = plane == 0 ? 0.5F : -0.25F};
      noise[plane].brightness_curve.fill(1);
    }
    FeatureJob job{.center = frame(),
                   .noise = noise,
                   .plane_count = 3,
                   .chroma_scale = {1, 1},
                   .features = random_map(40, 16, 96, 127),
                   .units = buffer<SiteUnits>(40 * 16),
                   .top = is_extreme ? 3 : 0};
    for (const int index : {0, 1, 2, 3, 5}) {
      job.neighbors[index] = {frame(), filled<Flow>(aligned_extent(10, 3), [&](int, int) {
                                const double spread = is_extreme && random(0, 3) == 0 ? 500 : 3;
                                return Flow{static_cast<float>(gaussian(spread)), static_cast<float>(gaussian(spread)),
                                            static_cast<float>(random(0, 20))};
                              })};
    }
    job.neighbors[1].exposure = {1.1F, -4};
    const StoredLayer first{StoredLayer::Kind::gated_point, 96, is_extreme ? 128 : 64};
    const StoredLayer second{StoredLayer::Kind::dense, first.outputs, first.outputs / 2};
    const std::array stored{random_layer(first, generator_), random_layer(second, generator_)};
    job.stem = {job.features, random_map(40, 16, second.outputs, 127), packed(first, stored[0]),
                packed(second, stored[1])};
    expect_plain_features(job);
    std::array next{stored[0].data(), stored[1].data()};
    const PlainMap stem = plain_layer(second, plain_layer(first, PlainMap::of(job.features), next[0]), next[1]);
    EXPECT_TRUE(PlainMap::of(job.stem.output).values == stem.values);
  }
}

TEST_P(RefinerKernels, MixEqualsThePlainOneAndIsSilentOnFlatGround) {
  for (const bool is_extreme : {false, true}) {
    const Extent sites = aligned_extent(37, 19);
    auto* units = buffer<SiteUnits>(40 * 24);
    for (int i = 0; i < 40 * 24; ++i) units[i] = {{static_cast<float>(random(1, 9)), static_cast<float>(random(1, 9))}};
    const StoredLayer head{StoredLayer::Kind::square, is_extreme ? 64 : 32, 32};
    const std::vector<Half> stored = random_layer(head, generator_, is_extreme ? 100 : 1);
    const PairedFrame center =
        paired(74, 38, {1, 1}, [](int, int, int) { return 100; }, [&] { return gaussian(4); }).paired;
    const MixJob job{.center = center,
                     .features = random_map(40, 24, 96, is_extreme ? 127 : 30),
                     .units = units,
                     .input = random_map(40, 24, head.inputs, is_extreme ? 1000 : 50),
                     .head = packed(head, stored),
                     .targets = {{{plane<float>(aligned_extent(74, 38)), is_extreme ? 1.F : 0},
                                  {plane<float>(sites)},
                                  {plane<float>(sites), 0.5F}}},
                     .first_row = 1,
                     .end_row = 19,
                     .top = -2};
    for (int channel = 0; channel < 92; ++channel) job.features.at(3, 5, channel) = 0;
    for (int x = 0; x < 17; ++x) job.features.at(x, 7, 18) = static_cast<std::int8_t>(15 * (x - 8));
    run(job);
    EXPECT_EQ(job.targets[1].output.row(3)[3], 0) << "where all pictures are flat and agree, nothing is added";
    const Half* next = stored.data();
    const PlainMap outputs = plain_sums(head, PlainMap::of(job.input), next);
    for_each_pixel({37 * 6, 19}, [&](int index, int y) {
      const int x = index / 6;
      const int i = index % 6;
      const auto feature = [&](int channel) {
        return job.features.at(x, y + 2, channel) / (channel < 84 ? 16.0 : 32.0);
      };
      const auto output = [&](int channel) {
        return std::clamp(to_step(outputs.values[outputs.index(x, y + 2, channel)], 128), -256.0, 32767 / 128.0);
      };
      double sum = output(i) / 2;
      double energy = i < 4 ? 0.02 * square(feature(91)) : 0;
      for (int channel = 0; channel < 84; ++channel) {
        const double room = i < 4 ? std::clamp(7 - std::abs(feature(channel)), 0.0, 3.5) : 1e9;
        const double counted = std::clamp(feature(channel), feature(6 + i) - room, feature(6 + i) + room);
        if (channel >= 6 && channel % 6 == i) sum += output(4 + channel / 6 * 2 + (i >= 4)) * counted / 4;
        if ((channel % 6 >= 4) == (i >= 4)) energy += square(feature(channel));
      }
      const double variance = std::max(std::exp(4 * feature(92 + (i >= 4))) - 0.01, 0.0);
      sum *= units[(y + 2) * 40 + x].levels[i >= 4] * variance / (variance + 0.02) * energy / (energy + 0.02);
      const float strength = job.targets[std::max(i - 3, 0)].strength;
      if (strength > 0) sum = (sum + site_value(center, x, y, i, false) - 100) * strength;
      if (y == 0) sum = 0;
      const Plane<float>& result = job.targets[std::max(i - 3, 0)].output;
      ASSERT_NEAR(i < 4 ? result.row(2 * y + i / 2)[2 * x + i % 2] : result.row(y)[x], sum,
                  1e-3 + 1e-4 * std::abs(sum));
    });
  }
}

TEST_P(RefinerKernels, BlendResizesARampExactlyAndObeysTheStrength) {
  const Plane<float> ramp = filled<float>(aligned_extent(36, 22), [](int x, int y) { return 0.25F * (x - 2 * y); });
  for (const Subsampling enlargement : {Subsampling{0, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, -1}}) {
    const double across = std::exp2(enlargement.shift_x);
    const double down = std::exp2(enlargement.shift_y);
    const Extent extent = aligned_extent(static_cast<int>(36 * across), static_cast<int>(22 * down));
    const Plane<float> first = filled<float>(extent, [&](int, int) { return gaussian(4); });
    BlendJob job;
    for (const float strength : {1.F, 0.25F, 4.F}) {
      job.targets[job.target_count++] = {first, ramp, enlargement, strength, plane<float>(extent)};
    }
    run(job);
    for_each_pixel(extent, [&](int x, int y) {
      const auto place = [](int at, double scale, double last) {
        return std::clamp((at + 0.5) / scale - 0.5, 0.0, last);
      };
      const double added = 0.25 * (place(x, across, 35) - 2 * place(y, down, 21));
      const double own = first.row(y)[x];
      const double put_back = own * added < 0 ? std::copysign(std::min(std::abs(own), std::abs(added)), added) : 0;
      ASSERT_NEAR(job.targets[0].correction.row(y)[x], own + added, 1e-4);
      ASSERT_NEAR(job.targets[1].correction.row(y)[x], (own + added) / 4, 1e-4);
      ASSERT_NEAR(job.targets[2].correction.row(y)[x], own + added - 0.75 * put_back, 1e-4);
    });
  }
}

AVD_ON_EACH_DEVICE(RefinerKernels);

}  // namespace
}  // namespace avdenoise::test
