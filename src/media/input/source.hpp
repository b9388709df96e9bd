#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "src/media/files/notifier.hpp"
#include "src/media/input/decoder.hpp"
#include "src/media/input/demuxer.hpp"
#include "src/media/input/item.hpp"
#include "src/media/input/pulldown.hpp"
#include "src/media/input/seek_point.hpp"
#include "src/media/input/timestamps.hpp"

namespace avdenoise::media {

/// An input file as numbered video frames with rising times, and the packets of its other streams.
class Source {
 public:
  /// Decodes the first frame, so a source that opens has video.
  Source(std::string path, bool with_other_streams);

  /// Starts again from frame 0, with frames in the memory of this GPU. It voids what `demuxer` returned.
  void decode_with_nvdec(int device_index);

  /// Returns nothing at the end.
  std::optional<Item> next();

  /// Gets as close before frame `index` as it can without decoding what lies between. Frames keep the numbers that a
  /// whole run gives them. Call it before `next`. It voids what `demuxer` returned, but streams keep their indices.
  void seek(std::int64_t index);
  /// Like `seek`, but goes by the average frame rate, which is instant in any container and may be inexact.
  void seek_roughly(std::int64_t index);

  /// Makes `next` throw rather than wait for a pipe. Any thread may call this.
  void cancel() { cancelled_ = true; }

  /// Warns of the faults that were met so far, and returns how many were damage.
  int report_faults(Notifier& notifier) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Demuxer& demuxer() const { return *state_->demuxer; }
  /// Frame 0, wherever the source is now.
  [[nodiscard]] const AVFrame& first_frame() const { return *first_frame_; }
  /// Under soft telecine, this is the film's rate.
  [[nodiscard]] AVRational frame_rate() const { return frame_rate_; }
  /// Whether the video's codec has a lossy mode, and is not in it.
  [[nodiscard]] bool is_in_lossless_mode() const { return is_in_lossless_mode_; }
  /// Of a frame that states none, in the video's time base.
  [[nodiscard]] std::int64_t usual_duration() const;
  [[nodiscard]] std::optional<std::int64_t> estimated_frames() const;

 private:
  struct State {
    std::unique_ptr<Demuxer> demuxer;
    std::unique_ptr<Decoder> decoder;
    std::deque<Item> ready;
    FramePtr latest;  ///< Held until the time of the next frame is known.
    FrameClock clock;
    std::int64_t next_index = 0;
    std::optional<SeekPoint> destination;  ///< Set while a seek is under way.
    bool passed_key = false;
    bool ended = false;
  };

  void restart();
  void read_first_frames();
  bool jump(const SeekPoint& point, std::int64_t index);
  void advance();
  [[nodiscard]] bool ends_before_destination(const AVPacket& packet) const;
  bool is_before_key(const AVPacket& packet);
  void accept(FramePtr frame);

  std::string path_;
  std::string name_;
  bool with_other_streams_;
  std::optional<int> nvdec_device_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<State> state_;
  FramePtr first_frame_;
  AVRational frame_rate_{};
  bool is_in_lossless_mode_ = false;
  std::optional<PulldownDetector> pulldown_;  ///< Set while the first frames are read.
};

}  // namespace avdenoise::media
