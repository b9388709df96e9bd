// Whatever is measured, the table must obey the AV1 specification's section on film grain.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "src/media/grain/parameters.hpp"
#include "src/media/grain/statistics.hpp"
#include "src/media/grain/table.hpp"

namespace avdenoise::grain {
namespace {

int read(std::istream& text, int least, int most) {
  int value = least - 1;
  text >> value;
  EXPECT_TRUE(least <= value && value <= most) << value << " is outside " << least << " to " << most;
  return value;
}

void expect_words(std::istream& text, const std::string& words) {
  std::string found(words.size(), ' ');
  (text >> std::ws).read(found.data(), std::ssize(found));
  EXPECT_EQ(found, words);
}

/// The share of a decoder's 82x73 template that would clip with this filter.
double clipped_share(const std::vector<int>& coefficients, int shift, int grain_scale_shift, std::mt19937& random) {
  std::normal_distribution<double> gaussian(0, 32 >> grain_scale_shift);
  std::vector<double> storage(std::size_t{82} * 73);
  double* grain = storage.data();
  double clipped = 0;
  for (int i = 0; i < 82 * 73; ++i) {
    grain[i] = gaussian(random);
    if (i < 3 * 82 || i % 82 < 3 || i % 82 >= 79) continue;
    const int* coefficient = coefficients.data();
    for (int tap = 0; tap < 24; ++tap) {
      grain[i] += grain[i + (tap / 7 - 3) * 82 + tap % 7 - 3] * coefficient[tap] / (1 << shift);
    }
    clipped += std::abs(grain[i]) < 128 ? 0 : 1;
  }
  return clipped / (82 * 73);
}

/// Returns whether the segment has grain with a filter.
bool expect_legal(const Description& description, std::mt19937& random) {
  std::istringstream text(table_segment(description, 8 + 2 * static_cast<int>(random() % 3), 5, 9));
  SCOPED_TRACE(text.str());
  expect_words(text, "E 5 9");
  const int applies = read(text, 0, 1);
  read(text, 1, 65535);
  read(text, applies, applies);
  bool is_filtered = false;
  if (applies == 1) {
    expect_words(text, "p 3");
    const int shift = read(text, 6, 9);
    const int grain_scale_shift = read(text, 0, 3);
    read(text, 8, 11);
    expect_words(text, "0 1 128 192 256 128 192 256");
    std::vector<int> counts;
    for (const char* name : {"sY", "sCb", "sCr"}) {
      expect_words(text, name);
      counts.push_back(counts.empty() ? read(text, 1, 14) : read(text, 0, 10));
      for (int point = 0, level = -1; point < counts.back(); ++point) {
        level = read(text, level + 1, 255);
        read(text, 0, 255);
      }
    }
    EXPECT_EQ(counts[1] == 0, counts[2] == 0);
    for (const std::string name : {"cY", "cCb", "cCr"}) {
      expect_words(text, name);
      std::vector<int> coefficients(name == "cY" ? 24 : 25);
      for (int& coefficient : coefficients) coefficient = read(text, -128, 127);
      EXPECT_LT(clipped_share(coefficients, shift, grain_scale_shift, random), 0.02) << name;
      is_filtered = is_filtered || coefficients[23] != 0;
    }
  }
  EXPECT_TRUE((text >> std::ws).eof());
  return is_filtered;
}

TEST(GrainTable, IsLegalAndStableForAnyDescription) {
  std::mt19937 random(1);
  const auto between = [&](double least, double most) { return std::uniform_real_distribution(least, most)(random); };
  const auto one_of = [&](std::initializer_list<double> values) { return values.begin()[random() % values.size()]; };
  int filtered = 0;
  for (int round = 0; round < 100; ++round) {
    Description description{.subsampling = {round % 3 > 0, round % 3 > 1}};
    for (PlaneGrain& plane : description.planes) {
      // From white to endless, with ripples, and with errors that no real signal has.
      const double size = std::exp(between(-2, 5));
      const double power = between(1, 2.2);
      const double ripple = one_of({0, 0, between(0, 3.2)});
      const double error = one_of({0, 0, 0.001, 0.02, 0.3, 1e30, NAN});
      const double tie = one_of({0, between(-1.2, 1.2)});
      for (int i = 1; i < Autocorrelation::kCount; ++i) {
        const auto [x, y] = Autocorrelation::offset(i);
        plane.shape.own.values[i] =
            std::exp(-std::pow(std::hypot(x, y) / size, power)) * std::cos(ripple * x) + error * between(-1, 1);
      }
      for (int tap = 0; tap <= kTaps; ++tap) plane.shape.with_luma[tap] = tie * plane.shape.own.at(offset_of(tap));
      const double sigma = one_of({0, 0.4, 3, 30, 1000, INFINITY, NAN});
      for (const int level : kChromaLevels) {
        if (random() % 3 > 0) plane.strengths.push_back({level, sigma * between(0, 1)});
      }
    }
    filtered += expect_legal(description, random) ? 1 : 0;
  }
  EXPECT_GT(filtered, 20) << "too few cases reach the filter";
}

TEST(GrainTable, IsLegalForAnyTwoPicturesOfAnySize) {
  std::mt19937 random(2);
  int filtered = 0;
  for (int round = 0; round < 60; ++round) {
    const auto side = [&] { return 1 + static_cast<int>(random() % (random() % 3 == 0 ? 4 : 70)); };
    const VideoFormat format{.width = side(),
                             .height = side(),
                             .color_model = round % 5 == 0 ? ColorModel::gray : ColorModel::yuv,
                             .chroma_shift_x = round % 3 > 0,
                             .chroma_shift_y = round % 3 > 1};
    const Tiling tiling(format);
    const auto cut_any = [&] {
      const unsigned mask = std::array{0U, 0x3FFU, 0xFFFFU}[random() % 3];
      const unsigned base = random() % 2 == 0 ? 0 : 0xFFFF;
      std::array<std::vector<std::uint16_t>, 3> planes;
      PictureView view{.bit_depth = 16};
      for (int plane = 0; plane < tiling.planes(); ++plane) {
        const PlaneShape shape = plane_shape(format, plane);
        planes[plane].resize(shape.row_bytes * shape.rows);
        for (std::uint16_t& sample : planes[plane]) sample = base ^ (random() & mask);
        view.planes[plane] = {reinterpret_cast<const std::byte*>(planes[plane].data()), 2,
                              static_cast<std::ptrdiff_t>(2 * shape.row_bytes)};
      }
      return tiling.cut(view, round, kMostTiles);
    };
    const std::vector<Tile> before = cut_any();
    const std::vector<Tile> after = cut_any();
    Statistics statistics(tiling);
    statistics.add(before, after, {});
    filtered += expect_legal(statistics.describe(), random) ? 1 : 0;
  }
  EXPECT_GT(filtered, 4) << "too few cases reach the filter";
}

TEST(GrainSeeds, StartNoGeneratorAtZeroAndChangeWithEachFrame) {
  for (std::int64_t frame = 0; frame <= 0x10000; ++frame) {
    const int seed = seed_of(frame);
    // What the decoder mixes into the seed for Y, U and V, and for the first two stripes.
    for (const int mixed_in : {0, 0xB524, 0x49D8, 0xB269, 0xD716}) ASSERT_NE(seed ^ mixed_in, 0) << frame;
    ASSERT_EQ(seed >> 16, 0) << frame;
    ASSERT_NE(seed, seed_of(frame + 1)) << frame;
  }
}

}  // namespace
}  // namespace avdenoise::grain
