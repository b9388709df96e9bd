// A program written against version 0.1, which names everything in that version's headers. Do not change it.
// It expects nothing of the picture's exact values, the delay or the reach, since those may improve.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "avdenoise/api.hpp"
#include "avdenoise/avdenoise.hpp"
#include "avdenoise/denoiser.hpp"
#include "avdenoise/device.hpp"
#include "avdenoise/error.hpp"
#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "avdenoise/resample.hpp"
#ifdef HAS_CUDA_HEADERS
#include "avdenoise/cuda.hpp"
#endif

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace {

using namespace avdenoise;

void check(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "Line %d: %s\n", line, text);
  std::exit(1);
}

/// Whether the enumerators have the values 0, 1, 2 and so on.
template <class... Enum>
constexpr bool count_up(Enum... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

static_assert(count_up(Algorithm::nl4d, Algorithm::nlmeans, Algorithm::bilateral));
static_assert(count_up(Preset::fast, Preset::medium, Preset::slow));
static_assert(count_up(Guide::input, Guide::bilateral, Guide::reference));
static_assert(count_up(ResampleFilter::nearest, ResampleFilter::bilinear, ResampleFilter::bicubic,
                       ResampleFilter::lanczos3));
static_assert(count_up(ResampleCoordinates::half_pixel, ResampleCoordinates::aligned_corners));
static_assert(count_up(ResampleBorder::clamp, ResampleBorder::renormalize));
static_assert(count_up(DeviceKind::automatic, DeviceKind::cpu, DeviceKind::cuda));
static_assert(count_up(ErrorCode::invalid_argument, ErrorCode::invalid_state, ErrorCode::device_unavailable,
                       ErrorCode::out_of_memory, ErrorCode::device_failure));
static_assert(count_up(ColorModel::gray, ColorModel::yuv, ColorModel::rgb));
static_assert(count_up(Layout::planar, Layout::semi_planar));
static_assert(count_up(FieldOrder::progressive, FieldOrder::top_first, FieldOrder::bottom_first));
static_assert(count_up(ChromaSiting::left, ChromaSiting::center, ChromaSiting::top_left, ChromaSiting::top,
                       ChromaSiting::bottom_left, ChromaSiting::bottom));
static_assert(kMaxFrameSide >= 16384 && kMaxPlanes == 4 && kFloatDepth == 32);
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(std::is_same_v<PlaneView, BasicPlaneView<void>> &&
              std::is_same_v<ConstPlaneView, BasicPlaneView<const void>>);

template <class T>
constexpr bool kMoves = std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>;
static_assert(kMoves<Denoiser> && kMoves<Resampler> && kMoves<HostFrame>);

/// Also fails to compile if the field's type has changed.
template <class T>
bool is(const T& field, const T& value) {
  return field == value;
}
template <class T>
bool is(const std::optional<T>& field, const T& value) {
  return field == value;
}

constexpr Device kCpu{DeviceKind::cpu, 0};

// Each struct is filled by position and read by name, which shows that its fields have kept their order.

void check_options() {
  const Options options{Algorithm::nlmeans,
                        Preset::slow,
                        3.F,
                        4.F,
                        0.5F,
                        1.5F,
                        1,
                        2,
                        Guide::bilateral,
                        MotionOptions{8, 3, 5, 6.F},
                        NlMeansOptions{1, 2},
                        BilateralOptions{2.F, 7.F},
                        10,
                        Resize{20, 12, ResampleFilter::bicubic},
                        Device{DeviceKind::cuda, 2},
                        3};
  CHECK(is(options.algorithm, Algorithm::nlmeans) && is(options.preset, Preset::slow));
  CHECK(is(options.luma_sigma_8bit, 3.F) && is(options.chroma_sigma_8bit, 4.F));
  CHECK(is(options.luma_strength, 0.5F) && is(options.chroma_strength, 1.5F));
  CHECK(is(options.temporal_radius, 1) && is(options.spatial_radius, 2) && is(options.guide, Guide::bilateral));
  CHECK(is(options.motion.block_size, 8) && is(options.motion.search_radius, 3));
  CHECK(is(options.motion.pyramid_levels, 5) && is(options.motion.confidence_threshold_8bit, 6.F));
  CHECK(is(options.nlmeans.patch_radius, 1) && is(options.nlmeans.search_radius, 2));
  CHECK(is(options.bilateral.spatial_sigma, 2.F) && is(options.bilateral.range_sigma_8bit, 7.F));
  CHECK(is(options.output_bit_depth, 10) && is(options.threads, 3));
  CHECK(is(options.resize->width, 20) && is(options.resize->height, 12));
  CHECK(is(options.resize->filter, ResampleFilter::bicubic));
  CHECK(is(options.device.kind, DeviceKind::cuda) && is(options.device.index, 2));
  validate(options);

  const ResampleOptions resample{ResampleFilter::bicubic,
                                 -0.75F,
                                 ResampleCoordinates::aligned_corners,
                                 ResampleBorder::renormalize,
                                 false,
                                 kCpu,
                                 2};
  CHECK(is(resample.filter, ResampleFilter::bicubic) && is(resample.bicubic_a, -0.75F));
  CHECK(is(resample.coordinates, ResampleCoordinates::aligned_corners) && is(resample.antialias, false));
  CHECK(is(resample.border, ResampleBorder::renormalize) && is(resample.device, kCpu) && is(resample.threads, 2));
}

void check_frames() {
  const VideoFormat format{
      30, 20, ColorModel::yuv, 1, 0, 10, true, Layout::semi_planar, FieldOrder::top_first, ChromaSiting::center};
  CHECK(is(format.width, 30) && is(format.height, 20) && is(format.color_model, ColorModel::yuv));
  CHECK(is(format.chroma_shift_x, 1) && is(format.chroma_shift_y, 0) && is(format.bit_depth, 10));
  CHECK(is(format.has_alpha, true) && is(format.layout, Layout::semi_planar));
  CHECK(is(format.field_order, FieldOrder::top_first) && is(format.chroma_siting, ChromaSiting::center));
  validate(format);
  CHECK(plane_count(format) == 3 && plane_shape(format, 1).row_bytes == 60 && plane_shape(format, 1).rows == 20);
  const PlaneShape shape{7, 9};
  CHECK(is(shape.row_bytes, std::size_t{7}) && is(shape.rows, 9));

  int sample = 0;
  const FrameView view{{PlaneView{&sample, -8}}, FrameLocation{true, &sample}};
  const ConstFrameView constant{{ConstPlaneView{&sample, 8}}, view.location};
  CHECK(view.planes[0].data == &sample && is(view.planes[0].stride_bytes, std::ptrdiff_t{-8}));
  CHECK(constant.planes[0].data == &sample && constant.location.on_device && constant.location.stream == &sample);
  CHECK(static_cast<ConstFrameView>(view).planes[0].stride_bytes == -8);
#ifdef HAS_CUDA_HEADERS
  CHECK(on_device(FrameView{}, cudaStream_t{}).location.on_device);
  CHECK(on_device(ConstFrameView{}, cudaStream_t{}).location.on_device);
#endif
}

void check_results() {
  const NoiseEstimate noise{2.F, std::array<float, 64>{3}, std::array<float, 9>{4}, 0.5F};
  CHECK(is(noise.sigma_8bit, 2.F) && is(noise.temporal_correlation, 0.5F));
  CHECK(is(noise.spectrum, std::array<float, 64>{3}) && is(noise.brightness_curve, std::array<float, 9>{4}));
  const FrameInfo info{5, 6, true, false, std::array<NoiseEstimate, 3>{noise}};
  CHECK(is(info.index, std::int64_t{5}) && is(info.tag, std::int64_t{6}));
  CHECK(is(info.starts_scene, true) && is(info.is_repeat, false) && info.noise[0].sigma_8bit == 2);
}

void check_devices() {
  const DeviceInfo info{kCpu, "name"};
  CHECK(is(info.device, kCpu) && is(info.name, std::string("name")));
  const std::vector<DeviceInfo> devices = list_devices();
  CHECK(devices.back().device == kCpu && select_device(kCpu).name == devices.back().name);
  CHECK(parse_device("cuda:3") == Device{DeviceKind::cuda, 3} && to_string(kCpu) == "cpu");
  CHECK(std::strchr(version(), '.') != nullptr);
  CHECK(Error(ErrorCode::device_failure, "text").code() == ErrorCode::device_failure);
  try {
    validate(Options{.temporal_radius = -1});
    CHECK(false);
  } catch (const Error& error) {
    CHECK(error.code() == ErrorCode::invalid_argument && std::strlen(error.what()) > 0);
  }
}

constexpr VideoFormat kFormat{.width = 32, .height = 24, .color_model = ColorModel::gray};
constexpr int kLevel = 100;

std::uint8_t& sample_at(const FrameView& frame, int x, int y) {
  return static_cast<std::uint8_t*>(frame.planes[0].data)[y * frame.planes[0].stride_bytes + x];
}

void draw_noise(const FrameView& frame) {
  static unsigned state = 1;
  for (int at = 0; at < kFormat.width * kFormat.height; ++at) {
    state = state * 1664525 + 1013904223;
    sample_at(frame, at % kFormat.width, at / kFormat.width) = kLevel - 8 + (state >> 16) % 17;
  }
}

int error_in(const FrameView& frame) {
  int sum = 0;
  for (int at = 0; at < kFormat.width * kFormat.height; ++at) {
    sum += std::abs(sample_at(frame, at % kFormat.width, at / kFormat.width) - kLevel);
  }
  return sum;
}

void check_denoising(Options options) {
  constexpr int kFrames = 4;
  options.device = kCpu;
  options.threads = 1;
  Denoiser denoiser(kFormat, options);
  CHECK(denoiser.input_format() == kFormat && denoiser.output_format() == kFormat);
  CHECK(denoiser.device().device == kCpu && denoiser.reach() >= 0 && denoiser.delay() >= 0);
  HostFrame input(kFormat, kCpu);
  HostFrame output(kFormat, kCpu);
  denoiser.reset();
  denoiser.reset(50);
  int pulled = 0;
  const auto pull_all = [&] {
    for (; denoiser.ready(); ++pulled) {
      const std::optional<FrameInfo> info = denoiser.pull(output.view());
      CHECK(info && info->index == 50 + pulled && info->tag == pulled && info->noise[0].sigma_8bit > 0);
      CHECK(error_in(output.view()) < error_in(input.view()));
    }
  };
  for (int frame = 0; frame < kFrames; ++frame) {
    draw_noise(input.view());
    const ConstFrameView view = std::as_const(input).view();
    if (options.guide == Guide::reference) {
      frame == 0 ? denoiser.push(view, view) : denoiser.push(view, view, frame);
    } else {
      frame == 0 ? denoiser.push(view) : denoiser.push(view, frame);
    }
    pull_all();
  }
  denoiser.flush();
  pull_all();
  CHECK(pulled == kFrames && !denoiser.pull(output.view()));
}

void check_resampling() {
  static_assert(std::is_constructible_v<Denoiser, VideoFormat> &&
                std::is_constructible_v<Resampler, VideoFormat, VideoFormat>);
  const VideoFormat doubled{.width = 64, .height = 48, .color_model = ColorModel::gray};
  Resampler resampler(kFormat, doubled, {.filter = ResampleFilter::nearest, .device = kCpu, .threads = 1});
  CHECK(resampler.input_format() == kFormat && resampler.output_format() == doubled);
  CHECK(resampler.device().device == kCpu);
  HostFrame input(kFormat, kCpu);
  HostFrame output(doubled, kCpu);
  draw_noise(input.view());
  resampler.resample(input.view(), output.view());
  CHECK(sample_at(output.view(), 6, 10) == sample_at(input.view(), 3, 5));
}

}  // namespace

int main() try {
  check_options();
  check_frames();
  check_results();
  check_devices();
  for (const Preset preset : {Preset::fast, Preset::medium, Preset::slow}) {
    check_denoising({.algorithm = Algorithm::nl4d, .preset = preset});
    check_denoising({.algorithm = Algorithm::nlmeans, .preset = preset});
  }
  check_denoising({.algorithm = Algorithm::bilateral});
  check_denoising({.guide = Guide::bilateral});
  check_denoising({.guide = Guide::reference});
  check_resampling();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
