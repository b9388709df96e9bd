#include "src/media/output/output.hpp"

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/output/codec_choice.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

using Kind = Container::Kind;

Orientation needed_turn(const VideoProperties& video, const Container& container, Notifier& notifier) {
  if (container.holds_rotation()) return {};
  const std::optional<Orientation> orientation = orientation_of(video);
  if (!orientation) {
    notifier.warn(container.name() + " cannot hold the video's rotation, which is no multiple of 90 degrees");
  } else if (*orientation != Orientation{}) {
    notifier.warn(container.name() + " cannot hold the video's rotation, so the picture is turned instead");
    if (orientation->transposes && video.format.field_order != FieldOrder::progressive) {
      notifier.warn("turning makes columns of the fields, so the output is marked progressive");
    }
  }
  return orientation.value_or(Orientation{});
}

}  // namespace

std::int64_t time_origin(const Demuxer& source, const Container& container) {
  const AVFormatContext& file = source.file();
  const bool has_broadcast_clock = (file.iformat->flags & AVFMT_TS_DISCONT) != 0;
  const bool moves = has_broadcast_clock ? !container.is({Kind::mpegts}) : container.is({Kind::avi});
  if (!moves || file.start_time == AV_NOPTS_VALUE) return 0;
  return av_rescale_q(file.start_time, kMicroseconds, source.video().time_base);
}

Output::Output(const Request& request, const Container& container, const Source& source, const VideoProperties& video,
               std::int64_t origin, Notifier& notifier)
    : container_(container),
      notifier_(notifier),
      turn_(needed_turn(video, container, notifier)),
      stored_(turn_ == Orientation{} ? video : turned(video, turn_)),
      encoder_(choose_encoder(stored_, *source.demuxer().video().codecpar, container, request.encoder, notifier)),
      file_(request, container, source, {encoder_.parameters(), encoder_.context().time_base, stored_.side_data},
            origin, notifier) {
  // A change of depth alone is left to the denoiser, which rounds only once.
  const AVPixelFormat pixel_format = encoder_.context().pix_fmt;
  Samples at_encoder_depth = samples_of(stored_.format);
  at_encoder_depth.bit_depth = samples_of(pixel_format).value().bit_depth;
  if (at_encoder_depth == samples_of(pixel_format)) stored_.format.bit_depth = at_encoder_depth.bit_depth;
  exporter_.emplace(stored_, pixel_format);
  if (turn_ != Orientation{}) turned_pictures_.emplace(stored_.format);

  if (container_.is({Kind::y4m}) && is_one_of(stored_.color.transfer, {AVCOL_TRC_SMPTE2084, AVCOL_TRC_ARIB_STD_B67})) {
    notifier_.warn("Y4M cannot say that the video is HDR; give its colour tags to the next program");
  }
  for (const AVPacketSideData& data : side_data_of(source.demuxer().video())) {
    if (data.type == AV_PKT_DATA_DOVI_CONF) notifier_.warn(kDolbyVisionWarning);
  }
}

Plan Output::plan() const {
  return {.format = stored_.format,
          .encoder = container_.is({Kind::y4m}) ? "y4m" : encoder_.context().codec->name,
          .pixel_format = name_of(encoder_.context().pix_fmt)};
}

void Output::write(Item item) {
  if (const auto* packet = std::get_if<PacketPtr>(&item)) return file_.write_track(**packet);
  auto& video = std::get<VideoItem>(item);
  if (turned_pictures_) {
    Picture upright = turned_pictures_->take();
    turn(video.picture.view, upright.view, stored_.format, turn_);
    video.picture = std::move(upright);
  }
  const FramePtr frame = exporter_->to_frame(video.picture);
  encoder_.encode(*frame, *video.frame, notifier_, [this](AVPacket& packet) { file_.write_video(packet); });
}

void Output::finish(const TimeSpan& span) {
  encoder_.flush([this](AVPacket& packet) { file_.write_video(packet); });
  file_.finish(span);
}

}  // namespace avdenoise::media
