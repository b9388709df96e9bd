#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/media/files/notifier.hpp"
#include "src/media/input/decoder.hpp"
#include "src/media/input/demuxer.hpp"
#include "src/media/input/image_reader.hpp"
#include "src/media/input/item.hpp"
#include "src/media/input/pulldown.hpp"
#include "src/media/input/seek_point.hpp"
#include "src/media/input/timestamps.hpp"
#include "src/media/video/graph_run.hpp"

namespace avdenoise::media {

/// How a source's frames are to be taken. The first four fields are the `Request`'s of the same name.
struct Intake {
  std::optional<FieldOrder> field_order;
  std::optional<FrameRate> frame_rate;
  std::optional<Area> crop;
  std::string graph_before;
  bool is_live = false;  ///< A frame is given out as soon as it is decoded, so a wild time is not seen for what it is.
  bool goes_by_first_frame = false;  ///< Spares the search for the programme's size and format.
  ImageView images;
  std::optional<std::int64_t>
      most_frames;  ///< Streams that start long after so many decoded frames are not looked for.
};

/// An input file or an image sequence as numbered video frames with rising times, and the packets of its other
/// streams. The frames are brought to the programme's format, then cropped and filtered as the intake says.
class Source {
 public:
  /// Decodes the first frame, so a source that opens has video.
  Source(std::string path, bool with_other_streams, Intake intake = {});

  /// Starts again from frame 0, with frames in the memory of this GPU. It voids what `demuxer` returned.
  void decode_with_nvdec(int device_index);

  /// Returns nothing at the end.
  std::optional<Item> next();
  /// Passes over the packets of other streams.
  std::optional<VideoItem> next_frame();

  /// Gets as close before frame `index` as it can without decoding what lies between. Frames keep the numbers that a
  /// whole run gives them. Call it before `next`. It voids what `demuxer` returned, but streams keep their indices.
  /// With a filter graph it does nothing, since only running the graph tells what it gives out.
  void seek(std::int64_t index);
  /// Like `seek`, but goes by the average frame rate, which is instant in any container and may be inexact.
  /// It may be called at any time.
  void seek_roughly(std::int64_t index);

  /// Makes `next` throw rather than wait for a pipe. Any thread may call this.
  void cancel() { cancelled_ = true; }

  /// From now on, `next` shows each frame to `watcher` before it goes into the intake's graph, which must exist.
  /// Returns what those frames are like.
  const VideoProperties& watch_graph_input(std::function<void(const AVFrame&)> watcher);

  /// Calls `warn_of_surprises` for the intake's graph, if there is one.
  void warn_of_graph(const std::string& pixel_format, Notifier& notifier) const;
  /// Warns of the faults that were met so far, and returns how many were damage.
  int report_faults(Notifier& notifier) const;
  /// What `report_faults` would return.
  [[nodiscard]] int count_damage() const;
  /// For a job that reads only parts: warns if damage was met since the last seek, and returns whether it was.
  bool warn_of_damage(Notifier& notifier) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Demuxer& demuxer() const { return *state_->demuxer; }
  /// What another `Demuxer` must expect in order to number the streams alike.
  [[nodiscard]] const std::vector<LateStream>& late_streams() const { return late_streams_; }
  /// Set if the input is images. Each has its place among them as its index, even if an earlier one is unreadable.
  [[nodiscard]] const std::optional<ImageSequence>& sequence() const { return sequence_; }
  /// The sequence, unless a graph makes frames of its own from the images.
  [[nodiscard]] const ImageSequence* images_as_frames() const {
    return sequence_ && intake_.graph_before.empty() ? &*sequence_ : nullptr;
  }
  [[nodiscard]] const Intake& intake() const { return intake_; }
  /// Of the frames that `next` gives, as are the rate, the time base and the estimate below.
  [[nodiscard]] const VideoProperties& video() const { return video_; }
  /// These describe the frames before the crop and the graph.
  [[nodiscard]] const VideoProperties& decoded() const { return decoded_; }
  [[nodiscard]] AVRational decoded_frame_rate() const { return shown_rate_; }
  [[nodiscard]] const std::optional<Area>& stored_crop() const { return stored_crop_; }
  /// The index of the last frame, once `next` has come to the end.
  [[nodiscard]] std::optional<std::int64_t> last_index() const {
    return state_->is_spent ? state_->latest_index : std::nullopt;
  }
  /// Frame 0 as it was decoded, wherever the source is now.
  [[nodiscard]] const AVFrame& first_frame() const { return *first_frame_; }
  /// Under soft telecine, this is the film's rate.
  [[nodiscard]] AVRational frame_rate() const { return video_.frame_rate; }
  [[nodiscard]] AVRational time_base() const { return video_.time_base; }
  /// Of the earliest stream. Filter graphs count from it.
  [[nodiscard]] std::int64_t start_time() const { return start_time_in(time_base()); }
  [[nodiscard]] std::optional<std::int64_t> estimated_frames() const;
  /// Of a decoded frame that states none, in its stream's time base.
  [[nodiscard]] std::int64_t usual_duration() const;

 private:
  struct State {
    std::unique_ptr<Demuxer> demuxer;
    std::unique_ptr<Decoder> decoder;
    std::unique_ptr<ImageReader> images;  ///< For a sequence, it takes the place of the decoder.
    std::optional<Conformer> conformer;
    std::unique_ptr<GraphRun> graph;
    PulldownCounter pulldown;
    std::deque<Item> ready;  ///< Not yet cropped or filtered.
    FramePtr latest;         ///< Held until the time of the next frame is known.
    FrameClock clock;
    std::int64_t next_index = 0;
    std::int64_t next_filtered_index = 0;
    std::int64_t next_filtered_number = 0;  ///< From the first image's.
    std::int64_t images_filtered = 0;
    std::int64_t lost_images = 0;          ///< Before the latest that went into the graph.
    std::optional<SeekPoint> destination;  ///< Set while a seek is under way.
    bool passed_key = false;
    bool ended = false;
    std::optional<std::int64_t> latest_index;  ///< Of the frames that `next` has given.
    bool is_spent = false;                     ///< `next` has given all.
  };

  void restart();
  void read_first_frames();
  void describe();
  void describe_graph();
  [[nodiscard]] std::int64_t start_time_in(AVRational time_base) const;
  std::optional<Item> next_cropped();
  std::optional<Item> next_filtered();
  void filter(AVFrame& frame);
  [[nodiscard]] std::int64_t first_image_number() const { return sequence_ ? sequence_->numbers.front() : 1; }
  std::int64_t number_filtered(const AVFrame& frame, std::int64_t index);
  void skip_images(std::int64_t count);
  bool jump(const SeekPoint& point, std::int64_t index);
  void advance();
  [[nodiscard]] bool ends_before_destination(const AVPacket& packet) const;
  bool is_before_key(const AVPacket& packet);
  void accept(FramePtr frame);
  void release(FramePtr frame, std::int64_t next_time);

  std::string path_;
  std::string name_;
  bool with_other_streams_;
  Intake intake_;
  std::optional<ImageSequence> sequence_;
  std::optional<int> nvdec_device_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<State> state_;
  FramePtr first_frame_;
  std::vector<LateStream> late_streams_;
  FramePtr model_frame_;     ///< It has the tags, the size and the format of `decoded_`.
  AVRational frame_rate_{};  ///< As decoded.
  AVRational shown_rate_{};  ///< With any fields that are flagged to be repeated.
  VideoProperties decoded_;
  std::optional<Area> stored_crop_;
  std::optional<GraphPlan> graph_plan_;
  std::function<void(const AVFrame&)> graph_watcher_;
  bool plays_pulldown_ = false;  ///< Into the graph.
  VideoProperties video_;
  bool is_in_lossless_mode_ = false;
  std::optional<PulldownDetector> pulldown_;  ///< Set while the first frames are read.
};

}  // namespace avdenoise::media
