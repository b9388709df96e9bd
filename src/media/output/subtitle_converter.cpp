#include "src/media/output/subtitle_converter.hpp"

#include <algorithm>
#include <string>

namespace avdenoise::media {
namespace {

constexpr int kLargestCueBytes = 1 << 20;

struct DecodedSubtitle : AVSubtitle {
  DecodedSubtitle() : AVSubtitle{} {}
  ~DecodedSubtitle() { avsubtitle_free(this); }
  DecodedSubtitle(const DecodedSubtitle&) = delete;
  DecodedSubtitle& operator=(const DecodedSubtitle&) = delete;
};

}  // namespace

bool SubtitleConverter::can_convert(AVCodecID from) {
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(from);
  // A packet of line-21 captions is a piece of a cue, with no times of its own.
  return descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_TEXT_SUB) != 0 && from != AV_CODEC_ID_EIA_608 &&
         avcodec_find_decoder(from) != nullptr;
}

SubtitleConverter::SubtitleConverter(const AVStream& from, AVCodecID to)
    : decoder_(allocated(avcodec_alloc_context3(avcodec_find_decoder(from.codecpar->codec_id)))),
      encoder_(allocated(avcodec_alloc_context3(avcodec_find_encoder(to)))),
      buffer_(kLargestCueBytes) {
  check(avcodec_parameters_to_context(decoder_.get(), from.codecpar), "read subtitles");
  decoder_->pkt_timebase = from.time_base;
  check(avcodec_open2(decoder_.get(), nullptr, nullptr), "read subtitles");

  encoder_->time_base = from.time_base;
  encoder_->subtitle_header_size = decoder_->subtitle_header_size;
  encoder_->subtitle_header = static_cast<std::uint8_t*>(allocated(av_mallocz(decoder_->subtitle_header_size + 1)));
  std::copy_n(decoder_->subtitle_header, decoder_->subtitle_header_size, encoder_->subtitle_header);
  check(avcodec_open2(encoder_.get(), nullptr, nullptr), std::string("convert subtitles to ") + avcodec_get_name(to));
}

ParametersPtr SubtitleConverter::parameters() const {
  ParametersPtr parameters = make_parameters();
  check(avcodec_parameters_from_context(parameters.get(), encoder_.get()), "convert subtitles");
  return parameters;
}

PacketPtr SubtitleConverter::convert(AVPacket& packet) {
  DecodedSubtitle cue;
  int has_cue = 0;
  check(avcodec_decode_subtitle2(decoder_.get(), &cue, &has_cue, &packet), "read a subtitle to convert it");
  if (has_cue == 0 || cue.num_rects == 0) return nullptr;
  cue.start_display_time = 0;
  const int size =
      check(avcodec_encode_subtitle(encoder_.get(), buffer_.data(), kLargestCueBytes, &cue), "convert a subtitle");

  PacketPtr converted = make_packet();
  check(av_new_packet(converted.get(), size), "convert a subtitle");
  std::copy_n(buffer_.begin(), size, converted->data);
  converted->pts = converted->dts = packet.pts;
  converted->duration = packet.duration;
  converted->flags = AV_PKT_FLAG_KEY;
  return converted;
}

}  // namespace avdenoise::media
