// Denoises frames in the caller's host memory, on a GPU if there is one.
#include <algorithm>
#include <avdenoise/avdenoise.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

namespace {

constexpr int kWidth = 64;
constexpr int kHeight = 48;
constexpr int kFrames = 8;

using Picture = std::vector<std::uint8_t>;

/// Waves that drift a pixel a frame.
double scene(std::int64_t frame, int pixel) {
  const int x = pixel % kWidth;
  const int y = pixel / kWidth;
  return 128 + 60 * std::sin((x + frame) / 9.0) * std::cos(y / 7.0);
}

double squared_error(const Picture& picture, std::int64_t frame) {
  double sum = 0;
  for (int pixel = 0; pixel < kWidth * kHeight; ++pixel) sum += std::pow(picture[pixel] - scene(frame, pixel), 2);
  return sum;
}

double psnr(double error) { return 10 * std::log10(255.0 * 255.0 * kWidth * kHeight * kFrames / error); }

avdenoise::FrameView view_of(Picture& picture) {
  avdenoise::FrameView view;
  view.planes[0] = {.data = picture.data(), .stride_bytes = kWidth};
  return view;
}

}  // namespace

int main() try {
  avdenoise::Denoiser denoiser({.width = kWidth, .height = kHeight, .color_model = avdenoise::ColorModel::gray});
  Picture input(kWidth * kHeight);
  Picture output(kWidth * kHeight);
  double error_before = 0;
  double error_after = 0;

  // Output lags input, so a push may make no frame ready, and the flush makes many.
  const auto pull_all = [&] {
    while (const auto info = denoiser.pull(view_of(output))) error_after += squared_error(output, info->index);
  };

  std::mt19937 generator(1);
  std::normal_distribution<double> noise(0, 10);
  for (int frame = 0; frame < kFrames; ++frame) {
    for (int pixel = 0; pixel < kWidth * kHeight; ++pixel) {
      input[pixel] = std::clamp(std::lround(scene(frame, pixel) + noise(generator)), 0L, 255L);
    }
    error_before += squared_error(input, frame);
    denoiser.push(view_of(input));
    pull_all();
  }
  denoiser.flush();
  pull_all();

  std::printf("PSNR before: %.2f dB\nPSNR after:  %.2f dB\n", psnr(error_before), psnr(error_after));
  return error_after > 0 && error_after < error_before ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
