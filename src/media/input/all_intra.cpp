#include "src/media/input/all_intra.hpp"

namespace avdenoise::media {

bool is_all_intra(const Demuxer& opened) {
  constexpr int kH264IntraProfile = 1 << 11;  // FFmpeg's flag for constraint_set3.
  constexpr int kPacketsToSee = 12;
  const AVCodecParameters& codec = *opened.video().codecpar;
  if (is_one_of(codec.codec_id, {AV_CODEC_ID_CFHD, AV_CODEC_ID_HQX, AV_CODEC_ID_JPEG2000})) return true;
  if (!is_one_of(codec.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO})) return false;
  if (codec.codec_id == AV_CODEC_ID_H264 && codec.profile > 0 && (codec.profile & kH264IntraProfile) != 0) return true;
  if (!opened.seekable()) return false;

  Demuxer file(opened.path(), opened.probe_for_packets());
  file.ignore_other_streams();
  int keys = 0;
  for (PacketPtr packet; keys < kPacketsToSee && (packet = file.read());) {
    if (packet->stream_index != file.video().index) continue;
    if ((packet->flags & AV_PKT_FLAG_KEY) == 0) return false;
    ++keys;
  }
  return keys > 1;
}

}  // namespace avdenoise::media
