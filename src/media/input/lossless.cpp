#include "src/media/input/lossless.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "src/media/input/hevc_record.hpp"

extern "C" {
#include <libavutil/video_enc_params.h>
}

namespace avdenoise::media {
namespace {

using Bytes = std::span<const std::uint8_t>;

/// Reads the fields of an H.264 or HEVC parameter set. Past the end, it gives zeros.
class FieldReader {
 public:
  explicit FieldReader(Bytes unit) {
    int zeros = 0;
    for (const std::uint8_t byte : unit) {
      const bool is_escape = zeros >= 2 && byte == 3;
      if (!is_escape) bytes_.push_back(byte);
      zeros = byte == 0 ? zeros + 1 : 0;
    }
  }

  std::uint32_t bits(int count) {
    std::uint32_t value = 0;
    for (; count > 0; --count, ++position_) {
      value = value << 1 | (position_ / 8 < bytes_.size() ? bytes_[position_ / 8] >> (7 - position_ % 8) & 1 : 0);
    }
    return value;
  }

  /// An Exp-Golomb code. A signed one has the same length.
  std::uint32_t code() {
    int zeros = 0;
    while (zeros < 31 && bits(1) == 0) ++zeros;
    return (1U << zeros) - 1 + bits(zeros);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t position_ = 0;
};

/// What follows the first `mark` in `bytes`. Empty if there is none.
template <std::size_t Size>
Bytes after(Bytes bytes, const std::array<std::uint8_t, Size>& mark) {
  const auto found = std::search(bytes.begin(), bytes.end(), mark.begin(), mark.end());
  return found == bytes.end() ? Bytes() : Bytes(found + Size, bytes.end());
}

/// The first unit whose first byte has this type under `mask`, in a header of start codes.
Bytes unit_after_start_code(Bytes header, int mask, int type) {
  do {
    header = after(header, std::array<std::uint8_t, 3>{0, 0, 1});
  } while (!header.empty() && (header[0] & mask) != type);
  return header;
}

/// Reads up to qpprime_y_zero_transform_bypass_flag (H.264, 7.3.2.1.1).
bool is_lossless_h264(Bytes header) {
  constexpr std::size_t kSpsInAvcc = 8;
  const bool is_avcc = header.size() > kSpsInAvcc && header[0] == 1;
  FieldReader sps(is_avcc ? header.subspan(kSpsInAvcc) : unit_after_start_code(header, 0x1F, 7));
  sps.bits(8);                                                          // The unit's type.
  if (!is_one_of<std::uint32_t>(sps.bits(8), {44, 244})) return false;  // Only the 4:4:4 profiles allow it.
  sps.bits(16);                                                         // Constraints and level.
  sps.code();                                                           // Its number.
  if (sps.code() == 3) sps.bits(1);                                     // The chroma format.
  sps.code();                                                           // Two depths.
  sps.code();
  return sps.bits(1) != 0;
}

Bytes hevc_pps(Bytes header) {
  constexpr int kPpsType = 34;
  return is_hevc_record(header) ? find_hevc_unit(header, kPpsType) : unit_after_start_code(header, 0x7E, kPpsType << 1);
}

/// Reads up to transquant_bypass_enabled_flag (H.265, 7.3.2.3.1).
bool is_lossless_hevc(Bytes header) {
  FieldReader pps(hevc_pps(header));
  pps.bits(16);  // The unit's type.
  pps.code();    // Its number, and that of its sequence.
  pps.code();
  pps.bits(7);                             // Slices, sign hiding and CABAC.
  for (int i = 0; i < 3; ++i) pps.code();  // Two counts of references, and the first quantiser.
  pps.bits(2);                             // Constrained prediction and transform skipping.
  if (pps.bits(1) != 0) pps.code();        // The depth at which the quantiser may change.
  pps.code();                              // Two offsets for chroma.
  pps.code();
  pps.bits(3);  // More offsets, and weighted prediction.
  return pps.bits(1) != 0;
}

/// The coding style marker names the wavelet, and 1 is the reversible one (T.800, A.6.1).
bool is_lossless_jpeg2000(Bytes frame) {
  constexpr std::size_t kWavelet = 11;
  Bytes segment = after(frame, std::array<std::uint8_t, 4>{0xFF, 0x4F, 0xFF, 0x51});
  while (segment.size() > kWavelet) {  // It starts at a segment's length, which the next marker follows.
    const std::size_t length = segment[0] << 8 | segment[1];
    if (length + 2 + kWavelet >= segment.size()) break;
    const bool is_coding_style = segment[length + 1] == 0x52;
    segment = segment.subspan(length + 2);
    if (is_coding_style) return segment[kWavelet] == 1;
  }
  return false;
}

}  // namespace

bool is_in_lossless_mode(const AVCodecParameters& stream, const AVPacket& first_packet) {
  constexpr int kLosslessJpegProfile = 0xC3;  // FFmpeg numbers JPEG's profiles by their frame markers.
  const Bytes packet(first_packet.data, first_packet.size);
  const Bytes header = stream.extradata_size > 0 ? Bytes(stream.extradata, stream.extradata_size) : packet;
  switch (stream.codec_id) {
    case AV_CODEC_ID_H264:
      return is_lossless_h264(header);
    case AV_CODEC_ID_HEVC:
      return is_lossless_hevc(header);
    case AV_CODEC_ID_JPEG2000:
      return is_lossless_jpeg2000(packet);
    case AV_CODEC_ID_MJPEG:
      return stream.profile == kLosslessJpegProfile;
    default:
      return is_one_of(stream.codec_id, {AV_CODEC_ID_LJPEG, AV_CODEC_ID_JPEGLS});
  }
}

bool was_coded_losslessly(const AVFrame& frame) {
  const AVFrameSideData* data = av_frame_get_side_data(&frame, AV_FRAME_DATA_VIDEO_ENC_PARAMS);
  return data != nullptr && reinterpret_cast<const AVVideoEncParams*>(data->data)->qp == 0;
}

}  // namespace avdenoise::media
