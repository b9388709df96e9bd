#include "src/media/output/output_file.hpp"

#include <array>
#include <filesystem>
#include <fstream>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/files/keeping.hpp"
#include "src/media/output/muxing/metadata.hpp"
#include "src/media/output/read_back.hpp"

extern "C" {
#include <libavutil/dovi_meta.h>
}

namespace avdenoise::media {
namespace {

using Kind = Container::Kind;

/// The muxer writes Dolby Vision's record into an MP4, but not into a MOV, which is what an iPhone's clip is.
void add_dolby_vision_box(const AVStream& video, const std::string& path) {
  for (const AVPacketSideData& data : side_data_of(video)) {
    if (data.type != AV_PKT_DATA_DOVI_CONF || path.empty()) continue;
    const auto& record = *reinterpret_cast<const AVDOVIDecoderConfigurationRecord*>(data.data);
    const int bits = record.dv_profile << 9 | record.dv_level << 3 | record.rpu_present_flag << 2 |
                     record.el_present_flag << 1 | record.bl_present_flag;
    const std::array<int, 24> bytes{record.dv_version_major, record.dv_version_minor, bits >> 8, bits & 0xFF,
                                    record.dv_bl_signal_compatibility_id << 4};
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    add_to_sample_description(file, video.index, "dvvC", {bytes.begin(), bytes.end()});
  }
}

}  // namespace

std::int64_t time_origin(const Source& source, const Container& container) {
  const AVFormatContext& file = source.demuxer().file();
  const bool has_broadcast_clock = (file.iformat->flags & AVFMT_TS_DISCONT) != 0;
  const bool moves = has_broadcast_clock ? !container.is({Kind::mpegts}) : container.is({Kind::avi});
  if (!moves || file.start_time == AV_NOPTS_VALUE) return 0;
  return av_rescale_q(file.start_time, kMicroseconds, source.time_base());
}

OutputFile::OutputFile(const Request& request, const Container& container, const Source& source,
                       const EncodedVideo& video, std::int64_t origin, Notifier& notifier)
    : request_(request),
      container_(container),
      source_(source),
      notifier_(notifier),
      file_(request.output, request.overwrite, request.scratch_folder),
      muxer_(container, file_.descriptor(), notifier),
      stand_ins_(source.demuxer(), container, !file_.temporary_path().empty()),
      tracks_(source, container, request, muxer_, stand_ins_, notifier),
      video_time_base_(video.time_base),
      // Where a cut or the muxer moves them, their times are known only at the end.
      chapters_come_last_(request.frames != FrameRange{} ||
                          (container.is({Kind::matroska, Kind::webm}) && !source.demuxer().is("matroska"))) {
  const AVFormatContext& input = source.demuxer().file();
  const AVStream& original = source.demuxer().video();
  copy_tags(input.metadata, muxer_.file().metadata, false);
  if (container.needs_video_first()) add_video_stream(video);
  for (const AVStream* stream : source.demuxer().streams()) {
    if (stream != &original) {
      tracks_.add(*stream);
    } else if (video_stream_ == nullptr) {
      add_video_stream(video);
    }
  }
  carry_timecode(input, muxer_.file(), *video_stream_, source.frame_rate(), request.frames.first);
  carry_reel_name(input, muxer_.file(), *video_stream_, container);
  if (!chapters_come_last_) copy_chapters(input, muxer_.file(), {.origin = origin}, source.time_base(), 0);
  if (request.encoder.is_live) muxer_.go_live();
  write_header();
}

void OutputFile::add_video_stream(const EncodedVideo& video) {
  const AVStream& original = source_.demuxer().video();
  video_stream_ = &muxer_.add_stream(*video.parameters, video.time_base);
  stand_ins_.note(original, *video_stream_);
  video_stream_->disposition = original.disposition;
  video_stream_->sample_aspect_ratio = video.parameters->sample_aspect_ratio;
  video_stream_->avg_frame_rate = video.frame_rate;
  copy_tags(original.metadata, video_stream_->metadata, false);
  for (const auto& [type, bytes] : video.side_data) set_side_data(*video_stream_, type, bytes);
}

void OutputFile::write_header() {
  Dictionary options;
  if (container_.is({Kind::matroska, Kind::webm})) options.set("default_mode", "passthrough");
  if (container_.is({Kind::mp4, Kind::mov})) {
    std::string flags = needs_quicktime_keys(muxer_.file(), container_) ? "+use_metadata_tags" : "";
    // Unasked, the muxer states the matrix and the range only beside known primaries and a known transfer.
    const AVCodecParameters& video = *video_stream_->codecpar;
    const bool is_tagged = video.color_space != AVCOL_SPC_UNSPECIFIED || video.color_range == AVCOL_RANGE_JPEG;
    if (is_tagged && video.color_space != AVCOL_SPC_RGB) flags += "+write_colr";
    if (!flags.empty()) options.set("movflags", flags);
  }
  for (const AVStream* stream : streams_of(muxer_.file())) {
    if (container_.is({Kind::mpegts}) && is_blu_ray_only(stream->codecpar->codec_id))
      options.set("mpegts_m2ts_mode", "1");
  }
  stand_ins_.add_muxer_options(options);
  muxer_.write_header(options);
  tracks_.write_cover_art();
}

void OutputFile::write_video(AVPacket& packet) {
  if (packet.dts != AV_NOPTS_VALUE) tracks_.advance(packet.dts, video_time_base_);
  require_smaller(request_, video_bytes_ += packet.size);
  muxer_.write(packet, *video_stream_, video_time_base_);
}

int OutputFile::finish(const TimeSpan& span) {
  const int damage = tracks_.finish();
  if (chapters_come_last_) {
    copy_chapters(source_.demuxer().file(), muxer_.file(), span, source_.time_base(), muxer_.forced_delay_us());
  }
  muxer_.finish();
  if (container_.is({Kind::mov})) add_dolby_vision_box(*video_stream_, file_.temporary_path());
  stand_ins_.restore(file_.temporary_path());
  if (request_.size_limit) require_smaller(request_, std::filesystem::file_size(file_.temporary_path()));
  DateKeeper(request_).date(file_);
  file_.sync();
  if (!file_.temporary_path().empty() && !container_.is({Kind::y4m})) {
    warn_of_losses(muxer_.file(), *video_stream_, file_.temporary_path(), container_, notifier_);
  }
  return damage;
}

}  // namespace avdenoise::media
