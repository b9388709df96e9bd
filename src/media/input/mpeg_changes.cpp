#include "src/media/input/mpeg_changes.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace avdenoise::media {
namespace {

constexpr std::array<std::uint8_t, 4> kSequenceStart{0, 0, 1, 0xB3};
/// Three bytes of size follow the start code. The next has the shape in its upper half.
constexpr int kShapeByte = 3;

/// MPEG-2's codes for the shape of the whole picture. Its code 1, and all of MPEG-1's, are for the shape of a pixel.
std::optional<AVRational> display_ratio(int shape, AVCodecID codec) {
  constexpr std::array<AVRational, 3> kRatios{{{4, 3}, {16, 9}, {221, 100}}};
  if (codec != AV_CODEC_ID_MPEG2VIDEO || shape < 2 || shape > 4) return std::nullopt;
  return kRatios[shape - 2];
}

}  // namespace

MpegChanges::Step MpegChanges::step_for(const AVPacket& packet, AVCodecID codec) {
  if (!is_one_of(codec, {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO})) return {};
  if ((packet.flags & AV_PKT_FLAG_KEY) == 0) return {};
  const std::span<const std::uint8_t> bytes(packet.data, packet.size);
  const auto start = std::search(bytes.begin(), bytes.end(), kSequenceStart.begin(), kSequenceStart.end());
  const std::span fields = bytes.subspan(std::min(start - bytes.begin() + kSequenceStart.size(), bytes.size()));
  if (fields.size() <= kShapeByte) return {};
  const Header header{static_cast<std::uint32_t>(fields[0] << 16 | fields[1] << 8 | fields[2]),
                      fields[kShapeByte] >> 4};
  const Header before = known_.value_or(header);
  const std::optional<AVRational> old_ratio = display_ratio(before.shape, codec);
  const std::optional<AVRational> ratio = display_ratio(header.shape, codec);

  if (header.size != before.size || header.shape == before.shape || !ratio || !old_ratio) {
    known_ = header;
    stretch_ = {1, 1};
    return {.drains_first = header.size != before.size || header.shape != before.shape};
  }
  // A broadcast changes its shape within an open group of pictures, which draining would break.
  stretch_ = av_div_q(*ratio, *old_ratio);
  PacketPtr copy(allocated(av_packet_clone(&packet)));
  check(av_packet_make_writable(copy.get()), "copy a packet");
  copy->data[fields.data() - packet.data + kShapeByte] = before.shape << 4 | (fields[kShapeByte] & 0xF);
  return {.disguised = std::move(copy)};
}

}  // namespace avdenoise::media
