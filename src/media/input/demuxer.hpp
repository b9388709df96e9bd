#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"
#include "src/media/files/file_io.hpp"
#include "src/media/input/late_streams.hpp"
#include "src/media/input/timestamps.hpp"
#include "src/media/input/track_header.hpp"

namespace avdenoise::media {

/// Reads the packets of a local file that has a video stream, going on past damage and counting it.
class Demuxer {
 public:
  enum class Probe {
    header,   ///< Only what the container states.
    streams,  ///< Also what decoding the first packets shows.
  };

  /// `cancelled` ends a wait for input. Without `format`, the content decides, and stdin is Y4M.
  Demuxer(const std::string& path, Probe probe, const std::atomic<bool>* cancelled = nullptr,
          const AVInputFormat* format = nullptr);
  /// Describes a stream of images that are read elsewhere. It has no packets, and counts time in frames.
  Demuxer(AVCodecID image_codec, AVRational frame_rate, std::int64_t frame_count);

  /// Does from here on what `Probe::streams` does at the start. A demuxer can do it only once.
  void identify_streams();
  /// Puts these among `streams`, or takes them out if they have no packet. Call it before `read`.
  void expect(const std::vector<LateStream>& late_streams);

  /// Returns null at the end. Cover art is not among the packets.
  PacketPtr read();
  /// Goes to a key frame at or before `video_time`.
  bool seek(std::int64_t video_time);
  /// Stops reading every stream but the video.
  void ignore_other_streams();

  [[nodiscard]] AVFormatContext& file() const { return *file_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Those that were known before the first packet was read. The file's own list may grow.
  [[nodiscard]] const std::vector<AVStream*>& streams() const { return streams_; }
  /// Whether sound has been read that is not among `streams`. Any thread may call this.
  [[nodiscard]] bool met_unexpected_sound() const { return met_unexpected_sound_; }
  [[nodiscard]] bool has_video() const { return video_ != nullptr; }
  /// The stream to denoise. Throws if there is none.
  [[nodiscard]] AVStream& video() const;
  /// Empty unless this is a Matroska, MP4 or MOV file that can be read again.
  [[nodiscard]] TrackHeader video_header() const;
  [[nodiscard]] bool is(std::string_view format_name) const;
  /// The least that a second reading of this file needs to find the video's packets. Probing decodes several frames.
  [[nodiscard]] Probe probe_for_packets() const { return is("matroska") || is("mov") ? Probe::header : Probe::streams; }
  [[nodiscard]] bool seekable() const { return !io_ || io_->seekable(); }
  [[nodiscard]] const DamageLog& damage() const { return damage_; }
  [[nodiscard]] int clock_restarts() const { return splicer_.restarts(); }

 private:
  /// How much of the video there is.
  struct Progress {
    std::int64_t packets = 0;
    std::int64_t end_time = 0;
  };

  void list_streams();
  void note_promises();
  void assign_stream(AVPacket& packet);
  void inspect(AVPacket& packet);
  void check_for_silent_truncation();

  std::string path_;
  DamageLog damage_;
  std::optional<InputIo> io_;
  std::unique_ptr<AVFormatContext, FreedBy<avformat_close_input>> file_;
  AVStream* video_ = nullptr;
  std::vector<AVStream*> streams_;
  /// FFmpeg adds a late stream only on reaching it. Its packets then go to the stream that stood for it, at this index.
  std::vector<std::pair<StreamKey, int>> placeholders_;
  std::atomic<bool> met_unexpected_sound_ = false;
  ClockSplicer splicer_;
  std::int64_t video_end_byte_ = 0;
  Progress promised_;  ///< By the header or the index, where the demuxer does not check that itself.
  Progress read_;
  bool has_sought_ = false;
  bool ended_ = false;
};

}  // namespace avdenoise::media
