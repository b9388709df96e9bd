#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "avdenoise/api.hpp"
#include "avdenoise/device.hpp"
#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"

namespace avdenoise {

/// The noise that was assumed for one plane of one frame, before any strength is applied.
struct NoiseEstimate {
  float sigma_8bit = 0;  ///< Its standard deviation, in 8-bit levels at every depth.
  /// Relative variance of each 8x8 DCT frequency, row by row. Its mean is 1.
  std::array<float, 64> spectrum{};
  /// Relative variance where luma is 0, 32, ... 256 in 8-bit levels. Its mean over the picture is 1.
  std::array<float, 9> brightness_curve{};
  /// Correlation between the noise of one frame and the next.
  float temporal_correlation = 0;
  /// The standard deviation of the error that a codec left, apart from that noise.
  float codec_sigma_8bit = 0;
};

/// The frames from `first` up to, but not including, `end`. By default, all.
struct FrameSpan {
  static constexpr std::int64_t kOpenEnd = std::int64_t{1} << 62;

  std::int64_t first = 0;
  std::int64_t end = kOpenEnd;

  [[nodiscard]] bool contains(std::int64_t frame) const { return frame >= first && frame < end; }
  bool operator==(const FrameSpan&) const = default;
};

/// What may come with a frame. Each picture may be on the host or on the device, whatever the others are.
struct FrameExtras {
  /// The picture to match on, in the input's format. Give it with `Guide::reference`, and only then.
  std::optional<ConstFrameView> reference{};
  /// In the format `mask_format_for(input)`. White gets the whole change, repairs included, gray its share, and black
  /// stays bit for bit. Give it with `Options::mask`, and only then.
  std::optional<ConstFrameView> mask{};
  FrameSettings settings{};  ///< It must be empty without `Options::frame_settings`.
  std::int64_t tag = 0;      ///< Comes back with the frame.
  /// The frames from this one up to, but not including, this index are idle: they are not denoised, whatever their
  /// settings, and their `FrameInfo` tells of no noise, cuts or repeats. Each of them must give this index or a later
  /// one. Frames that have only idle ones within `reach()` are then hardly analysed. It needs
  /// `Options::frame_settings`.
  std::int64_t idle_until = 0;
};

/// What `Denoiser::pull` tells of a frame.
struct FrameInfo {
  std::int64_t index = 0;  ///< Counts from 0, or from what `reset` was given.
  std::int64_t tag = 0;    ///< As given to `push`.
  /// The first frame after a cut, or frame 0. No cuts are sought where each frame is treated alone.
  bool starts_scene = false;
  bool is_repeat = false;  ///< Shows the previous frame again, noise included.
  /// Y, U and V. For RGB, the three opponent colours. For gray, only the first is filled.
  std::array<NoiseEstimate, 3> noise{};
  float repaired_share = 0;   ///< Of the frame's pixels, those that `Options::dirt` and `Options::scratches` changed.
  float exposure_change = 1;  ///< The mean gain that `Options::deflicker` applied.
};

/// What a `Denoiser` allocates, in bytes. CUDA's own context comes on top.
struct MemoryNeeds {
  std::size_t device_bytes = 0;  ///< On the GPU, or in the host's memory for the CPU.
  std::size_t host_bytes = 0;    ///< Pinned, for a GPU.
};

/// Allocates little and opens no GPU, so it answers alike on every machine: for a GPU with room to spare, unless the
/// options name the CPU. A card with less free gets more saving, down to the answer for `Options::gpu_memory_mib` = 0.
/// Throws `invalid_argument`.
AVDENOISE_API MemoryNeeds memory_needs(const VideoFormat& format, const Options& options = {});

/// The MiB that a denoiser made now would plan for on this GPU: what is free, less room for what comes later. Divide
/// it among denoisers that will run at once, through `Options::gpu_memory_mib`.
AVDENOISE_API int gpu_budget_mib(Device device);

/// What `Options::threads` = 0 comes to: the cores that this process may use, within a container's CPU quota.
AVDENOISE_API int default_threads();

/// What a `Denoiser` would give out. Throws `invalid_argument` if that is no valid format.
AVDENOISE_API VideoFormat output_format_for(VideoFormat format, const Options& options);

/// Denoises a stream of frames in bounded memory.
///
///     Denoiser denoiser(format);
///     while (read(input)) {
///       denoiser.push(input);
///       while (denoiser.pull(output)) write(output);
///     }
///     denoiser.flush();
///     while (denoiser.pull(output)) write(output);
///
/// Output n depends only on the options, on n, and on the input frames within `reach()` of n, with their extras.
/// For one build and one kind of device it is the same bit for bit in every run.
///
/// One thread at a time may use a Denoiser. Any number of them can work at once.
class AVDENOISE_API Denoiser {
 public:
  /// Allocates all that the stream will need. Throws `invalid_argument`, `device_unavailable` or `out_of_memory`.
  explicit Denoiser(const VideoFormat& format, const Options& options = {});
  ~Denoiser();
  Denoiser(Denoiser&&) noexcept;
  Denoiser& operator=(Denoiser&&) noexcept;

  /// Takes the next frame, and a tag that comes back with it. A host frame has been copied when this returns.
  /// Throws `invalid_state` while a frame is `ready()`, after `flush`, and beyond `Options::max_frames`.
  void push(const ConstFrameView& frame, std::int64_t tag = 0);
  /// The same with the picture to match on. Use this form with `Guide::reference`, and only then.
  void push(const ConstFrameView& frame, const ConstFrameView& reference, std::int64_t tag = 0);
  /// The same with a mask or settings too.
  void push(const ConstFrameView& frame, const FrameExtras& extras);

  /// Whether `pull` would give a frame.
  [[nodiscard]] bool ready() const;

  /// Writes the next frame, in `output_format()`, or returns nothing if it needs more input or all have been given.
  /// A host frame is complete when this returns.
  std::optional<FrameInfo> pull(const FrameView& frame);

  /// Marks the end of the input, which makes the remaining frames ready.
  void flush();

  /// Drops all frames. The next one pushed has the index `first_index`. Only the `wanted` outputs become ready, and
  /// work that none of them needs is left out.
  void reset(std::int64_t first_index = 0, FrameSpan wanted = {});

  /// The inputs that these outputs depend on, if the video is that long. To get the outputs as a whole run gives them:
  ///
  ///     const FrameSpan inputs = denoiser.inputs_for(outputs);
  ///     denoiser.reset(inputs.first, outputs);  // Then push those inputs, and flush.
  [[nodiscard]] FrameSpan inputs_for(FrameSpan outputs) const;

  /// The largest distance from an output frame to an input frame that it depends on.
  [[nodiscard]] int reach() const;
  /// How many frames are held back: output n is ready once frame n + delay() is pushed.
  [[nodiscard]] int delay() const;

  [[nodiscard]] const VideoFormat& input_format() const;
  /// The input's, but for `Options::output_bit_depth` and `Options::resize`.
  [[nodiscard]] const VideoFormat& output_format() const;
  /// The one that was chosen.
  [[nodiscard]] const DeviceInfo& device() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace avdenoise
