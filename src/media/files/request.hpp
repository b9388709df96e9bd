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
#include "avdenoise/named_options.hpp"
#include "avdenoise/options.hpp"
#include "src/media/ffmpeg/error.hpp"
#include "src/media/files/zone.hpp"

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

/// A rectangle of pixels, in the order of W:H:X:Y.
struct Area {
  int width = 0;
  int height = 0;
  int x = 0;
  int y = 0;

  [[nodiscard]] std::string text() const {
    std::string joined = std::to_string(width);
    for (const int number : {height, x, y}) joined.append(":").append(std::to_string(number));
    return joined;
  }
  bool operator==(const Area&) const = default;
};

struct FrameRate {
  int frames = 0;
  int seconds = 1;
};

/// How frames that are woven from two moments look. A later one is the more telling.
enum class Combing { none, interlaced, telecined };

struct EncoderSettings {
  std::string codec;  ///< An FFmpeg encoder or codec. Empty: chosen to suit the source and the container.
  std::optional<double> crf;
  std::vector<std::pair<std::string, std::string>> options;
  std::string pixel_format;  ///< By FFmpeg's name. Empty: the video's, or the nearest that the encoder has.
  bool is_live = false;      ///< A reader waits for each frame, so neither the encoder nor the muxer may hold one back.
};

enum class TrackPolicy { keep_all, drop_unsupported, video_only };

/// A segment for each scene, or one for the whole video.
enum class GrainTableMode { timed, single };

/// Which of an input's images are read, and how. A job sets it for each of its passes.
struct ImageView {
  FrameRange positions;              ///< Nothing outside them is read, even as a neighbour.
  int layer = 0;                     ///< Among an EXR's views and parts.
  bool with_overscan = false;        ///< The picture holds all of an EXR's samples, and not its display window.
  bool with_straight_alpha = false;  ///< Premultiplied colours are divided by their alpha.
};

/// How a job is made in parts that outlast an interruption.
struct Parting {
  double seconds = 60;  ///< Of video in a part.
  /// The words of the options that shape the parts. With other words, the parts are of no use.
  std::vector<std::string> options;
  std::vector<std::string> other_inputs;  ///< The files that those options name.
  bool keeps_frame_records = false;
  bool saves_on_interruption = false;  ///< Ctrl-C waits until the part that is open has been ended and kept.
};

struct Request {
  std::string input;
  std::string output;
  std::string reference;    ///< Read with `Guide::reference` only.
  std::string mask;         ///< Read with `Options::mask` only.
  std::vector<Zone> zones;  ///< They need `Options::frame_settings`.
  /// The sides in `options.resize` are those of the picture as shown, and one may be -1 to keep its shape.
  Options options;
  GivenOptions given;  ///< Which of `options` the user asked for, so that those that do nothing get a warning.
  std::optional<FieldOrder> field_order;  ///< Default: the source's flag.
  std::optional<FrameRate> frame_rate;    ///< Of an image sequence. Default: what the images state, or else 24.
  std::optional<Area> crop;               ///< In the picture as shown. It comes before `graph_before`.
  bool crops_bars = false;                ///< Sets `crop` to what lies between the black bars.
  std::string graph_before;               ///< FFmpeg's filters, if any. `frames` counts what they give out.
  std::string graph_after;
  FrameRange frames;
  ImageView images;
  EncoderSettings encoder;
  TrackPolicy tracks = TrackPolicy::keep_all;
  std::string audio_codec;  ///< An FFmpeg encoder or codec. Empty: sound is copied.
  std::string grain_table;  ///< Where to write an AV1 film grain table, if anywhere. Not with `hardware_decoding`.
  GrainTableMode grain_table_mode = GrainTableMode::timed;
  bool keeps_grain = false;  ///< Puts a description of the removed grain into the AV1 output.
  bool overwrite = false;
  bool skip_existing = false;      ///< Of an output sequence, only the missing images are written.
  bool hardware_decoding = false;  ///< Decode with NVDEC on the GPU in `options.device`.
  std::optional<Parting> parts;
  bool keeps_dates = false;
  std::optional<std::uintmax_t> size_limit;  ///< An output file that reaches this many bytes is given up.
  std::string scratch_folder;                ///< Holds the output until it is whole. Default: the output's own.
};

/// What is known once the files are open, before the first frame is denoised.
struct Plan {
  DeviceInfo device;
  VideoFormat format;  ///< Of the output.
  std::string encoder;
  std::string pixel_format;
  std::optional<std::int64_t> expected_frames;  ///< An estimate.
  std::int64_t kept_frames = 0;                 ///< Those of them that an earlier run has done.
  std::optional<Area> crop;
  bool has_image_numbers = false;  ///< Whether the input or the output is a sequence.
};

struct FrameRecord {
  std::int64_t index = 0;  ///< In the input.
  std::int64_t image_number = 0;
  bool starts_scene = false;
  bool is_repeat = false;
  std::array<float, 3> sigma_8bit{};
  std::array<float, 3> codec_sigma_8bit{};
  float repaired_share = 0;
  float exposure_change = 1;
  bool is_measured = true;  ///< Whether it has its noise and cuts. See `Listener::needs_whole_records`.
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
  /// The whole input is about to be read for `--crop auto`.
  virtual void searching_for_bars() {}
  /// The process will end once the frames that are done have been kept.
  virtual void interrupted() {}
  /// Whether it needs the noise and the cuts of frames that a zone leaves alone. Otherwise their records may lack them.
  [[nodiscard]] virtual bool needs_whole_records() const { return true; }
  virtual void started(const Plan& plan) = 0;
  virtual void frame_done(const FrameRecord& frame) = 0;
  /// A job in parts that keeps its frames' records gives all of them here at its end, whichever run made them.
  virtual void frame_joined(const FrameRecord& /*frame*/) {}
  /// The output is whole, and about to get its name.
  virtual void finishing(const Outcome& outcome) = 0;
};

}  // namespace avdenoise::media
