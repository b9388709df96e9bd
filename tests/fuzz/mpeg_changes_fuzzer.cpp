// The reader of MPEG-1's and MPEG-2's sequence headers. The input's halves are two packets.
// Links: src/media/input/mpeg_changes.cpp src/media/ffmpeg/error.cpp src/media/ffmpeg/ffmpeg.cpp
// Links: -lavformat -lavcodec -lavutil -lfmt

#include "src/media/input/mpeg_changes.hpp"

using namespace avdenoise::media;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const AVCodecID codec : {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO}) {
    MpegChanges changes;
    for (const std::size_t start : {std::size_t{0}, size - size / 2}) {
      AVPacket packet{};
      packet.data = const_cast<std::uint8_t*>(data + start);
      packet.size = static_cast<int>(size / 2);
      packet.flags = AV_PKT_FLAG_KEY;
      changes.step_for(packet, codec);
    }
  }
  return 0;
}
