#pragma once

#include <functional>
#include <vector>

#include "avdenoise/avdenoise.hpp"

// Generated video, for the tests and the benchmarks.
namespace avdenoise::test {

/// The level, in 8-bit units, of one component at a pixel of one frame.
using Scene = std::function<double(int frame, int component, int x, int y)>;

/// A smooth, seeded pattern with detail at several scales, of about +-60 round 128.
double texture(int seed, double x, double y);
/// That pattern sliding by (`dx`, `dy`) luma pixels a frame, for 4:2:0.
Scene panning(int seed, double dx, double dy);
/// Adds white Gaussian noise that depends only on the seed and the position.
Scene noisy(Scene scene, double sigma, int seed = 1);
/// A standard Gaussian value that depends only on its arguments.
double gaussian_at(int seed, int frame, int component, int x, int y);
/// The same, blurred by a box of `side` pixels each way. It is still standard.
double blurred_gaussian_at(int side, int seed, int frame, int component, int x, int y);

class Video {
 public:
  /// Zeroed frames, in memory that suits `device`.
  Video(const VideoFormat& format, int frames, Device device = {DeviceKind::cpu});
  Video(const VideoFormat& format, int frames, const Scene& scene, Device device = {DeviceKind::cpu});

  [[nodiscard]] const VideoFormat& format() const { return format_; }
  [[nodiscard]] int size() const { return static_cast<int>(frames_.size()); }
  [[nodiscard]] FrameView frame(int index) const { return views_[index]; }
  [[nodiscard]] int width(int component) const;
  [[nodiscard]] int height(int component) const;

  /// In 8-bit levels.
  [[nodiscard]] double at(int frame, int component, int x, int y) const;
  /// The video as a scene. It must outlive the result.
  [[nodiscard]] Scene scene() const;
  [[nodiscard]] bool same_frame(int index, const Video& other, int other_index) const;
  bool operator==(const Video& other) const;

  /// What the denoiser reported for each frame, if this is its output.
  std::vector<FrameInfo> infos;

 private:
  VideoFormat format_;
  std::vector<HostFrame> frames_;
  std::vector<FrameView> views_;
};

/// Runs frames `first` to `end` (excluded; default all) through a denoiser that has been reset to `first`.
Video denoise(Denoiser& denoiser, const Video& input, int first = 0, int end = -1);
Video denoise(const Video& input, const Options& options);
/// Gives the `wanted` outputs alone, from just the inputs that the denoiser asks for, each with `extras_of(frame)`.
Video denoise(Denoiser& denoiser, const Video& input, FrameSpan wanted,
              const std::function<FrameExtras(int)>& extras_of);

/// The root mean square difference from `truth` of one component, over one frame or, by default, all.
double rms_error(const Video& video, const Scene& truth, int component = 0, int frame = -1);
/// The dB by which that error is lower in `output` than in `input`.
double gain(const Video& input, const Video& output, const Scene& truth, int component = 0, int frame = -1);

}  // namespace avdenoise::test
