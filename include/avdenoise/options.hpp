#pragma once

#include <optional>

#include "avdenoise/api.hpp"
#include "avdenoise/device.hpp"

namespace avdenoise {

enum class Algorithm {
  nl4d,       ///< Collaborative filtering along motion: the best quality.
  nlmeans,    ///< Non-local means, compensated for motion.
  bilateral,  ///< The joint bilateral filter, on each frame alone.
};

/// Trades time for quality. With NL4D, `veryfast` thresholds, `fast` shrinks by a small network, `medium` adds a
/// network that refines the whole frame, and `slow` has four times as many groups and a second, larger one. With
/// NLMeans, it sets the radii; `fast` treats each frame alone, and `veryfast` is the same.
enum class Preset { veryfast, fast, medium, slow };

/// What matching looks at. The values that are averaged always come from the input. The bilateral algorithm
/// matches nothing, and takes `input` only.
enum class Guide {
  input,
  bilateral,  ///< The input after the bilateral filter.
  reference,  ///< A second frame, in the input's format, that comes with each `push`.
};

struct MotionOptions {
  int block_size = 16;                  ///< 8, 16 or 32. Larger blocks resist noise; smaller ones follow small objects.
  int search_radius = 4;                ///< 1 to 16, at the coarsest level of the pyramid.
  std::optional<int> pyramid_levels{};  ///< 3 to 8. Each doubles the motion that is found. Default: by frame size.
  float confidence_threshold_8bit = 5;  ///< 0.1 to 255: the mean mismatch, beyond noise, at which confidence is 0.
};

/// Read by `Algorithm::nlmeans` only. The preset chooses what is left empty.
struct NlMeansOptions {
  std::optional<int> patch_radius{};   ///< 1 to 8.
  std::optional<int> search_radius{};  ///< 1 to 8. Time grows with its square.
};

/// Read by `Algorithm::bilateral` and `Guide::bilateral` only.
struct BilateralOptions {
  std::optional<float> spatial_sigma{};  ///< 0.5 to 8 pixels. The radius is twice this, rounded up. Default: by plane.
  std::optional<float> range_sigma_8bit{};  ///< 0.1 to 255. Default: follows the noise.
};

enum class ResampleFilter { nearest, bilinear, bicubic, lanczos3 };

struct Resize {
  int width = 0;  ///< 1 to 16384 pixels, as is the height.
  int height = 0;
  ResampleFilter filter = ResampleFilter::lanczos3;
};

/// The defaults need no tuning. Quantities named `_8bit` are in 8-bit levels at every depth.
struct Options {
  Algorithm algorithm = Algorithm::nl4d;
  Preset preset = Preset::medium;

  /// The noise's true standard deviation, above 0 and up to 255. Default: measured for each frame. A number fixes the
  /// level only; the shape over frequency and brightness is still measured. For RGB, give the sigma of one channel.
  std::optional<float> luma_sigma_8bit{};
  std::optional<float> chroma_sigma_8bit{};  ///< It does not follow luma's: set both to fix every plane.

  /// Multiplies the assumed noise, 0 to 16. 1 is the most faithful, more is smoother, 0 leaves planes bit for bit.
  /// Below 1, the learned presets remove that share of what they would remove at 1.
  float luma_strength = 1;
  float chroma_strength = 1;

  /// The share, 0 to 1, of the denoising that all planes get at that brightness. The shadows are whole up to 20% of the
  /// way from black to white, the midtones at 50%, and the highlights from 80%, with smooth steps between.
  float shadows = 1;
  float midtones = 1;
  float highlights = 1;
  /// A mask comes with each frame. See `FrameExtras`.
  bool mask = false;
  /// Frames may come with `FrameSettings`. Planes whose strength is 0 are then set up for denoising too.
  bool frame_settings = false;

  /// Frames used on each side, 0 to 8. 0 treats each frame alone, noise measurement included. Default: 4 for NL4D,
  /// and 0, 2 or 4 by preset for NLMeans. The bilateral algorithm does not read it.
  std::optional<int> temporal_radius{};
  /// How far NL4D looks within a frame for patches to stand in for bad matches, 1 to 16 pixels. Default: 5.
  std::optional<int> spatial_radius{};

  Guide guide = Guide::input;
  MotionOptions motion{};
  NlMeansOptions nlmeans{};
  BilateralOptions bilateral{};

  /// 8 to 16 or `kFloatDepth`. The filter's extra precision reaches it. Integer depths relate by bit shifts, except
  /// for alpha and with `VideoFormat::full_range`. Default: the input's.
  std::optional<int> output_bit_depth{};
  /// Resamples the denoised picture before it leaves the device.
  std::optional<Resize> resize{};

  Device device{};
  /// Threads of the CPU backend, up to 1024. 0 is one for each core, within a container's CPU quota.
  /// The result does not depend on it.
  int threads = 0;
  /// Frames that a GPU may work on while others are copied, 0 to 8. Each adds one to `Denoiser::delay`, and two give
  /// full speed. The result does not depend on it. Default: 2, or 0 where each frame is treated alone. The CPU has
  /// none.
  std::optional<int> frames_in_flight{};

  /// Caps `Denoiser::delay`, from 0 frames up. Windows then slide into the past, which costs some quality. It also caps
  /// `frames_in_flight`. Default: no limit.
  std::optional<int> max_delay{};
  /// Caps `Denoiser::reach`, from 0 frames up, so that a frame after a seek needs few inputs. 5 suits an editor, and
  /// costs little quality. A run through all frames is then several times slower. Default: no limit.
  std::optional<int> max_reach{};
  /// Floats that stay floats get a second pass, for light below black and above white, and so do the repairs of any
  /// floats. This saves its time and memory, and changes nothing where the samples stay within that range.
  bool unit_range = false;
  /// Dithers when rounding to an integer depth, against bands in smooth gradients. The pattern depends only on the
  /// place and the frame's index. A sample that needs no rounding is left alone.
  bool dither = false;

  // The repairs of film run before denoising, and at strength 0 too. At 0, each is off and costs nothing.

  /// Removes dust, hairs, blotches and tape dropouts that last one frame, 0 to 4. 1 suits most film, and more finds
  /// fainter dirt. Rain and sparks can be taken for dirt.
  float dirt = 0;
  float scratches = 0;  ///< The same for thin, upright lines that last over frames.
  /// Removes this share, 0 to 1, of the changes in exposure from frame to frame, and of the bands that lamps roll
  /// through a frame. Fades and cuts stay.
  float deflicker = 0;
  /// Repairs a sensor's stuck pixels. From a tripod, stars look the same and go too.
  bool hot_pixels = false;
  /// For an audit: paints what `dirt`, `scratches` and `hot_pixels` repaired magenta, or in gray video black or white.
  bool mark_repairs = false;

  /// The most that a denoiser should allocate on a GPU, in MiB, apart from CUDA's context. Beyond it, frames wait in
  /// pinned host memory, which is slower. A limit that cannot be met gives the least need. The result does not depend
  /// on it. A denoiser also keeps within what the card has free when it is made, so a limit is needed only to leave
  /// room for work that starts later.
  std::optional<int> gpu_memory_mib{};
  /// The most frames that will be pushed between resets, from 1 up. No room is made for more, so a photograph or a
  /// short clip needs far less memory. The result does not depend on it. Default: no limit.
  std::optional<int> max_frames{};
};

/// Other values for one frame, in the ranges of the `Options` that have their names. Each that is empty follows those.
/// Within a few frames of a strength that is above both 1 and the options' own, NL4D's other frames get some of it.
struct FrameSettings {
  std::optional<float> luma_strength{};
  std::optional<float> chroma_strength{};
  std::optional<float> shadows{};
  std::optional<float> midtones{};
  std::optional<float> highlights{};

  bool operator==(const FrameSettings&) const = default;
};

/// Throws `invalid_argument`, naming the option and its range, unless every option is in range and every
/// enumeration holds one of its enumerators.
AVDENOISE_API void validate(const Options& options);
AVDENOISE_API void validate(const FrameSettings& settings);

}  // namespace avdenoise
