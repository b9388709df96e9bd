#pragma once

// The steps between a source and an output, shared by whole runs and previews.

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "avdenoise/denoiser.hpp"
#include "src/media/files/request.hpp"
#include "src/media/input/excerpt.hpp"
#include "src/media/input/item.hpp"
#include "src/media/input/mask_reader.hpp"
#include "src/media/input/source.hpp"
#include "src/media/input/zone_map.hpp"
#include "src/media/video/comb_watch.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {

/// A request's input, with its reference clip, its mask and its zones.
class Inputs {
 public:
  /// Throws if the reference's size is not the input's.
  Inputs(const Request& request, bool with_other_streams, Device device, Notifier& notifier);

  [[nodiscard]] Source& source() { return source_; }
  [[nodiscard]] Source* reference() { return reference_.get(); }
  [[nodiscard]] const VideoProperties& video() const { return video_; }

  /// The layout of the pictures: semi-planar from NVDEC.
  [[nodiscard]] const VideoFormat& picture_format() const { return picture_format_; }

  void seek(std::int64_t index);
  void cancel();
  int report_faults(Notifier& notifier);

  /// Sets the item's pictures from its frames, and its mask and settings. One other thread may read the sources
  /// meanwhile.
  void make_pictures(VideoItem& item);

 private:
  void warn_of_changes(const AVFrame& frame);
  void watch_fields();
  void watch_deinterlacer();

  Notifier& notifier_;
  Source source_;
  VideoProperties video_;
  VideoFormat picture_format_;
  Importer importer_;
  std::unique_ptr<Source> reference_;
  std::optional<Importer> reference_importer_;
  std::optional<MaskReader> mask_;
  ZoneMap zones_;
  VideoItem latest_;  ///< It has only the index and the time of the latest frame.
  std::optional<CombWatch> combs_;
  std::optional<CombWatch> graph_combs_;    ///< For the frames that go into a deinterlacer,
  std::optional<Importer> graph_importer_;  ///< as is this.
};

/// Passes items through a `Denoiser`, and hands on those within `range` with their denoised pictures, in planes.
class ItemDenoiser {
 public:
  using Sink = std::function<void(VideoItem)>;

  ItemDenoiser(const VideoFormat& format, const Options& options, FrameRange range, Sink sink);

  /// No output depends on a frame that comes in after it is ready.
  [[nodiscard]] Margins margins() const { return {denoiser_.reach(), std::min(denoiser_.reach(), denoiser_.delay())}; }
  [[nodiscard]] const VideoFormat& output_format() const { return denoiser_.output_format(); }

  /// Holds back frames that are not to be denoised, until it can tell the denoiser how many more follow. That saves
  /// their analysis, and leaves their `info` without noise and cuts.
  void announce_idle_frames() { announces_idle_frames_ = true; }

  /// Indices must rise. The denoiser sees the frame before in the place of one that is left out.
  void push(VideoItem item);
  void flush();

 private:
  [[nodiscard]] bool is_idle(const FrameSettings& settings) const;
  void release_held();
  void pass(VideoItem item, std::int64_t idle_until);
  void denoise_latest(VideoItem item);
  void drain();

  Denoiser denoiser_;
  Options options_;
  FrameRange range_;
  Sink sink_;
  PicturePool pictures_;
  std::optional<Picture> semi_planar_;
  std::deque<VideoItem> waiting_;  ///< Those in the range. One that stands for a missing frame has no `frame`.
  VideoItem latest_;               ///< It has only what the denoiser takes.
  std::int64_t latest_idle_until_ = 0;
  std::optional<std::int64_t> next_index_;
  bool announces_idle_frames_ = false;
  std::deque<VideoItem> held_;
};

}  // namespace avdenoise::media
