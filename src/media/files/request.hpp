#pragma once

// What the command line sees of file handling. No FFmpeg type appears here.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "src/library/options/given_options.hpp"
#include "src/media/ffmpeg/error.hpp"

namespace avdenoise::media {

/// The file name that stands for Y4M on stdin or stdout.
inline constexpr const char* kStandardStream = "-";

inline std::string input_name(const std::string& path) { return path == kStandardStream ? "stdin" : path; }
inline std::string output_name(const std::string& path) { return path == kStandardStream ? "stdout" : path; }

/// Frames are counted from 0 in the order shown. `end` is excluded.
struct FrameRange {
  /// Far beyond any film, yet safe to add to.
  static constexpr std::int64_t kOpenEnd = std::numeric_limits<std::int64_t>::max() / 2;

  std::int64_t first = 0;
  std::int64_t end = kOpenEnd;

  [[nodiscard]] bool contains(std::int64_t index) const { return first <= index && index < end; }
  bool operator==(const FrameRange&) const = default;
};

struct EncoderSettings {
  std::string codec;  ///< An FFmpeg encoder or codec. Empty: chosen to suit the source and the container.
  std::optional<double> crf;
  std::vector<std::pair<std::string, std::string>> options;
};

enum class TrackPolicy { keep_all, drop_unsupported, video_only };

/// A segment for each scene, or one for the whole video.
enum class GrainTableMode { timed, single };

struct Request {
  std::string input;
  std::string output;
  std::string reference;  ///< Read with `Guide::reference` only.
  /// The sides in `options.resize` are those of the picture as shown, and one may be -1 to keep its shape.
  Options options;
  GivenOptions given;  ///< Which of `options` the user asked for, so that those that do nothing get a warning.
  std::optional<FieldOrder> field_order;  ///< Default: the source's flag.
  FrameRange frames;
  EncoderSettings encoder;
  TrackPolicy tracks = TrackPolicy::keep_all;
  std::string grain_table;  ///< Where to write an AV1 film grain table, if anywhere. Not with `hardware_decoding`.
  GrainTableMode grain_table_mode = GrainTableMode::timed;
  bool overwrite = false;
  bool hardware_decoding = false;  ///< Decode with NVDEC on the GPU in `options.device`.
};

/// What is known once the files are open, before the first frame is denoised.
struct Plan {
  DeviceInfo device;
  VideoFormat format;  ///< Of the output.
  std::string encoder;
  std::string pixel_format;
  std::optional<std::int64_t> expected_frames;  ///< An estimate.
};

struct FrameRecord {
  std::int64_t index = 0;  ///< In the input.
  bool starts_scene = false;
  bool is_repeat = false;
  std::array<float, 3> sigma_8bit{};
};

struct Outcome {
  std::int64_t frames = 0;
  int damage = 0;  ///< How many faults were met in the input.
};

/// Hears how a run goes. Calls come from any thread, but one at a time. One that throws fails the run.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void warning(const std::string& message) = 0;
  virtual void started(const Plan& plan) = 0;
  virtual void frame_done(const FrameRecord& frame) = 0;
  /// The output is whole, and about to get its name.
  virtual void finishing(const Outcome& outcome) = 0;
};

}  // namespace avdenoise::media
