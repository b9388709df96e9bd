#include "src/media/input/demuxer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>

#include "src/media/files/request.hpp"
#include "src/media/video/video_properties.hpp"

namespace avdenoise::media {
namespace {

/// A demuxer that fails this often without moving on is stuck.
constexpr int kMostErrorsInOnePlace = 32;
/// Only damage gives larger times. Below this, sums and changes of time base cannot overflow.
constexpr std::int64_t kLargestTime = std::int64_t{1} << 56;
constexpr double kLargestSeconds = 1e10;

bool is_plausible(std::int64_t time, AVRational time_base) {
  return time > -kLargestTime && time < kLargestTime &&
         static_cast<double>(std::abs(time)) * av_q2d(time_base) < kLargestSeconds;
}

}  // namespace

Demuxer::Demuxer(const std::string& path, Probe probe, const std::atomic<bool>* cancelled, const AVInputFormat* format)
    : path_(path), io_(std::in_place, path, cancelled) {
  capture_ffmpeg_log();
  Dictionary options;
  options.set("protocol_whitelist", "file");  // For what playlists and reference movies point to.
  options.set("pattern_type", "none");        // A picture's name may hold a %.
  options.set("scan_all_pmts", "1");

  const bool is_stdin = path == kStandardStream;
  const std::string url = "file:" + path;
  AVFormatContext* file = allocated(avformat_alloc_context());
  file->pb = io_->context();
  file->opaque = &damage_;
  const int opened = avformat_open_input(&file, url.c_str(), is_stdin ? av_find_input_format("yuv4mpegpipe") : format,
                                         options.address());
  file_.reset(file);  // Null after a failure.
  io_->check_reads();
  if (opened < 0 && io_->context()->bytes_read == 0) throw std::runtime_error("it is empty");
  if (opened < 0) check_logged_frame_size(take_logged_warnings());
  check(opened, is_stdin ? "read it as Y4M" : "read it as video");
  video_end_byte_ = avio_tell(io_->context());

  list_streams();
  note_promises();
  if (probe == Probe::streams) identify_streams();
}

void Demuxer::identify_streams() {
  // Y4M states its rate, so a live source need not wait while FFmpeg measures it.
  if (is("yuv4mpegpipe")) file_->fps_probe_size = 0;
  const int probed = avformat_find_stream_info(file_.get(), nullptr);
  io_->check_reads();
  check(probed, "identify its streams");
  list_streams();
}

Demuxer::Demuxer(AVCodecID image_codec, AVRational frame_rate, std::int64_t frame_count)
    : file_(allocated(avformat_alloc_context())), ended_(true) {
  file_->iformat = av_find_input_format("rawvideo");  // It has nothing to close, and implies nothing about times.
  video_ = allocated(avformat_new_stream(file_.get(), nullptr));
  video_->codecpar->codec_type = AVMEDIA_TYPE_VIDEO;
  video_->codecpar->codec_id = image_codec;
  video_->time_base = av_inv_q(frame_rate);
  video_->avg_frame_rate = video_->r_frame_rate = frame_rate;
  video_->nb_frames = frame_count;
  streams_ = {video_};
}

void Demuxer::expect(const std::vector<LateStream>& late_streams) {
  for (const LateStream& late : late_streams) {
    auto stream = std::find_if(streams_.begin(), streams_.end(),
                               [&](const AVStream* each) { return key_of(*file_, *each) == late.key; });
    if (stream != streams_.end() && *stream == video_) continue;
    if (!late.parameters) {
      if (stream == streams_.end()) continue;
      (*stream)->discard = AVDISCARD_ALL;
      streams_.erase(stream);
      continue;
    }
    if (stream == streams_.end()) {
      AVStream& placeholder = *allocated(avformat_new_stream(file_.get(), nullptr));
      placeholder.id = INT_MIN;  // No stream in a file has it.
      placeholder.time_base = late.time_base;
      placeholder.disposition = late.disposition;
      for (const Tag& tag : late.tags) set_tag(placeholder.metadata, tag.key, tag.value);
      placeholders_.emplace_back(late.key, placeholder.index);
      stream = streams_.insert(stream, &placeholder);
    }
    check(avcodec_parameters_copy((*stream)->codecpar, late.parameters.get()), "copy a stream's parameters");
  }
}

/// Also chooses the video.
void Demuxer::list_streams() {
  streams_.assign(file_->streams, file_->streams + file_->nb_streams);
  const auto is_default = [](const AVStream* stream) { return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0; };
  video_ = nullptr;
  for (AVStream* stream : streams_) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO || is_cover_art(*stream)) continue;
    if (video_ == nullptr || (is_default(stream) && !is_default(video_))) video_ = stream;
  }
  if (video_ != nullptr) check_frame_size(video_->codecpar->width, video_->codecpar->height);
}

/// Call this before any packet is read, since reading adds to the index and estimates a missing duration.
void Demuxer::note_promises() {
  if (video_ == nullptr) return;
  if (is("mxf")) promised_ = {.end_time = video_->duration};
  if (!is("avi") || !seekable()) return;
  // The header counts skipped frames too, which may come last. The index lists only real ones, but is the first to go.
  const int entries = avformat_index_get_entries_count(video_);
  const bool is_whole = entries > 0 && video_->duration == video_->nb_frames;
  promised_ = is_whole ? Progress{entries, avformat_index_get_entry(video_, entries - 1)->timestamp + 1}
                       : Progress{.end_time = video_->nb_frames};
}

AVStream& Demuxer::video() const {
  if (video_ == nullptr) throw std::runtime_error("it has no video stream");
  return *video_;
}

TrackHeader Demuxer::video_header() const {
  if (!seekable() || !(is("matroska") || is("mov"))) return {};
  std::ifstream file(path_, std::ios::binary);
  const TrackHeader::Size frame{video().codecpar->width, video().codecpar->height};
  return is("mov") ? read_mov_header(file, video().id, frame) : read_matroska_header(file, video().index, frame);
}

bool Demuxer::is(std::string_view format_name) const {
  const std::string_view names = file_->iformat->name;
  return names.substr(0, names.find(',')) == format_name;
}

PacketPtr Demuxer::read() {
  PacketPtr packet = make_packet();
  int errors_here = 0;
  while (!ended_) {
    const std::int64_t position = avio_tell(io_->context());
    const int result = av_read_frame(file_.get(), packet.get());
    io_->check_reads();
    if (result >= 0) {
      if (!is_cover_art(*file_->streams[packet->stream_index])) {
        assign_stream(*packet);
        inspect(*packet);
        return packet;
      }
      av_packet_unref(packet.get());
    } else if (result == AVERROR_EOF) {
      check_for_silent_truncation();
      ended_ = true;
    } else if (result == AVERROR(ENOMEM)) {
      throw std::bad_alloc();
    } else {
      if (errors_here == 0 && result != AVERROR(EAGAIN)) damage_.note(error_text(result));
      errors_here = avio_tell(io_->context()) > position ? 1 : errors_here + 1;
      ended_ = errors_here > kMostErrorsInOnePlace;
    }
  }
  return nullptr;
}

void Demuxer::assign_stream(AVPacket& packet) {
  const AVStream* stream = file_->streams[packet.stream_index];
  if (std::find(streams_.begin(), streams_.end(), stream) != streams_.end()) return;
  for (const auto& [key, index] : placeholders_) {
    if (key == key_of(*file_, *stream)) packet.stream_index = index;
  }
  if (packet.stream_index == stream->index && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
    met_unexpected_sound_ = true;
  }
}

void Demuxer::inspect(AVPacket& packet) {
  const AVStream& stream = *file_->streams[packet.stream_index];
  if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) damage_.note("a packet is incomplete");
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time == AV_NOPTS_VALUE || is_plausible(*time, stream.time_base)) continue;
    damage_.note("a timestamp is out of range");
    *time = AV_NOPTS_VALUE;
  }
  if (packet.duration < 0 || packet.duration > INT32_MAX) packet.duration = 0;
  if ((file_->iformat->flags & AVFMT_TS_DISCONT) != 0) splicer_.adjust(packet, stream);
  if (&stream == video_) {
    video_end_byte_ = packet.pos + packet.size;
    ++read_.packets;
    // AVI counts frames in the order stored, so only its decode times are real.
    if (const std::int64_t time = is("avi") ? packet.dts : start_of(packet); time != AV_NOPTS_VALUE) {
      read_.end_time = std::max(read_.end_time, time + std::max<std::int64_t>(packet.duration, 1));
    }
  }
}

/// These demuxers report a cut-off file as a clean end.
void Demuxer::check_for_silent_truncation() {
  bool truncated = false;
  if (is("yuv4mpegpipe")) {
    truncated = avio_tell(io_->context()) > video_end_byte_;
  } else if (is("avi") || is("mxf")) {  // Both count time in frames.
    truncated = std::max(read_.end_time, read_.packets) < promised_.end_time;
    if (!truncated && !has_sought_ && read_.packets < promised_.packets)
      damage_.note("frames in the index are missing");
  } else if (is("mov") && seekable()) {
    for (AVStream* stream : streams_of(*file_)) {
      const AVIndexEntry* last = avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
      truncated = truncated || (last != nullptr && last->pos > avio_size(io_->context()) - last->size);
    }
  }
  if (truncated) damage_.note("the file is truncated");
}

bool Demuxer::seek(std::int64_t video_time) {
  has_sought_ = true;
  ended_ = false;
  return av_seek_frame(file_.get(), video().index, video_time, AVSEEK_FLAG_BACKWARD) >= 0;
}

void Demuxer::ignore_other_streams() {
  for (AVStream* stream : streams_of(*file_)) {
    if (stream != video_) stream->discard = AVDISCARD_ALL;
  }
}

}  // namespace avdenoise::media
