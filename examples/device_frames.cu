// Denoises frames that never leave the GPU. One kernel draws them and another measures them, on the caller's own
// stream, and the denoiser's copies take their place in that stream's order.
#include <avdenoise/avdenoise.hpp>
#include <avdenoise/cuda.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <memory>

namespace {

constexpr int kWidth = 640;
constexpr int kHeight = 360;
constexpr int kFrames = 60;

/// Waves that drift a pixel a frame. The kernels have a block for each row and a thread for each pixel.
__device__ int scene(int frame) { return 128 + 60 * sinf((threadIdx.x + frame) / 9.0F) * cosf(blockIdx.x / 7.0F); }

__global__ void draw_noisy(std::uint8_t* picture, int frame) {
  const int pixel = blockIdx.x * kWidth + threadIdx.x;
  unsigned hash = frame * kWidth * kHeight + pixel;
  for (int round = 0; round < 3; ++round) hash = (hash ^ hash >> 15) * 0x9E3779B1U;
  picture[pixel] = scene(frame) + __popc(hash) * 4 - 64;  // A count of random bits is nearly Gaussian.
}

__global__ void add_squared_error(const std::uint8_t* picture, int frame, unsigned long long* sum) {
  const int error = picture[blockIdx.x * kWidth + threadIdx.x] - scene(frame);
  atomicAdd(sum, error * error);
}

double psnr(double error) { return 10 * std::log10(255.0 * 255.0 * kWidth * kHeight * kFrames / error); }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
auto allocate(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  return std::unique_ptr<T, cudaError_t (*)(void*)>(data, cudaFree);
}

avdenoise::FrameView view_of(std::uint8_t* picture, cudaStream_t stream) {
  avdenoise::FrameView view;
  view.planes[0] = {.data = picture, .stride_bytes = kWidth};
  return avdenoise::on_device(view, stream);
}

}  // namespace

int main() try {
  avdenoise::Denoiser denoiser({.width = kWidth, .height = kHeight, .color_model = avdenoise::ColorModel::gray},
                               {.device = {avdenoise::DeviceKind::cuda}});
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const auto input = allocate<std::uint8_t>(kWidth * kHeight);
  const auto output = allocate<std::uint8_t>(kWidth * kHeight);
  const auto sums = allocate<unsigned long long>(2);  // Before and after.
  unsigned long long errors[2];
  check(cudaMemsetAsync(sums.get(), 0, sizeof errors, stream));

  const auto pull_all = [&] {
    while (const auto info = denoiser.pull(view_of(output.get(), stream))) {
      add_squared_error<<<kHeight, kWidth, 0, stream>>>(output.get(), info->index, sums.get() + 1);
      check(cudaGetLastError());
    }
  };

  // Both buffers are used again at once, with no synchronisation: the stream keeps the order.
  for (int frame = 0; frame < kFrames; ++frame) {
    draw_noisy<<<kHeight, kWidth, 0, stream>>>(input.get(), frame);
    add_squared_error<<<kHeight, kWidth, 0, stream>>>(input.get(), frame, sums.get());
    check(cudaGetLastError());
    denoiser.push(view_of(input.get(), stream));
    pull_all();
  }
  denoiser.flush();
  pull_all();

  check(cudaMemcpyAsync(errors, sums.get(), sizeof errors, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));
  std::printf("PSNR before: %.2f dB\nPSNR after:  %.2f dB\n", psnr(errors[0]), psnr(errors[1]));
  return errors[1] > 0 && errors[1] < errors[0] ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
