// Stands in for the driver's libnvidia-encode.so.1. It is modelled on a recent GeForce card: three
// B-frames by default, no field coding, and 10 bits in HEVC alone. GPU 2 has no NVENC, like an H100. x264 and x265 make
// the bitstream. The settings of the last session are written to nvenc.log in the working directory.

#include <ffnvcodec/nvEncodeAPI.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <fstream>
#include <list>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "src/media/ffmpeg/ffmpeg.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace avdenoise::media::test {
namespace {

constexpr int kGpuWithoutNvenc = 2;
constexpr int kBFrames = 3;

bool is_hevc(const GUID& codec) { return std::memcmp(&codec, &NV_ENC_CODEC_HEVC_GUID, sizeof codec) == 0; }

struct Session {
  int gpu = 0;
  NV_ENC_INITIALIZE_PARAMS setup{};
  NV_ENC_CONFIG config{};
  /// Of the input buffers. Its place in the settings differs among versions of the interface.
  NV_ENC_BUFFER_FORMAT format = NV_ENC_BUFFER_FORMAT_UNDEFINED;
  CodecPtr encoder;
  std::list<std::vector<std::uint8_t>> inputs;
  std::deque<PacketPtr> packets;
  std::vector<std::int64_t> times;  ///< By a frame's number, which is all that the inner encoder is told.

  [[nodiscard]] int pitch() const { return 2 * static_cast<int>(setup.encodeWidth); }
  [[nodiscard]] const AVCodecContext& codec() const { return *encoder; }
};

Session& session_of(void* handle) { return *static_cast<Session*>(handle); }

NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS* parameters, void** handle) {
  const int gpu = *static_cast<const int*>(parameters->device);
  if (gpu == kGpuWithoutNvenc) return NV_ENC_ERR_UNSUPPORTED_DEVICE;
  *handle = new Session{.gpu = gpu};
  return NV_ENC_SUCCESS;
}

int capability(NV_ENC_CAPS asked, const GUID& codec) {
  if (is_one_of(asked, {NV_ENC_CAPS_WIDTH_MAX, NV_ENC_CAPS_HEIGHT_MAX})) return is_hevc(codec) ? 8192 : 4096;
  if (asked == NV_ENC_CAPS_NUM_MAX_BFRAMES) return 4;
  if (asked == NV_ENC_CAPS_SUPPORT_10BIT_ENCODE) return is_hevc(codec) ? 1 : 0;
  return is_one_of(asked,
                   {NV_ENC_CAPS_SUPPORT_YUV444_ENCODE, NV_ENC_CAPS_SUPPORT_LOSSLESS_ENCODE, NV_ENC_CAPS_SUPPORT_CABAC});
}

void write_log(const Session& session) {
  const NV_ENC_RC_PARAMS& rate = session.config.rcParams;
  std::ofstream("nvenc.log") << " gpu=" << session.gpu << " cq=" << int{rate.targetQuality}
                             << " qp=" << rate.constQP.qpInterP << " rate=" << rate.averageBitRate
                             << " maxrate=" << rate.maxBitRate << " ";
}

NVENCSTATUS initialize(void* handle, NV_ENC_INITIALIZE_PARAMS* setup) {
  Session& session = session_of(handle);
  session.setup = *setup;
  session.config = *setup->encodeConfig;
  write_log(session);
  return NV_ENC_SUCCESS;
}

/// The HDR10 that comes with a picture, as x265's parameters. The driver takes it from version 13 of the interface.
std::string hdr10_of([[maybe_unused]] const Session& session, [[maybe_unused]] const NV_ENC_PIC_PARAMS& picture) {
  std::ostringstream text;
#if NVENCAPI_MAJOR_VERSION >= 13
  if (!is_hevc(session.setup.encodeGUID)) return "";
  const NV_ENC_CONFIG_HEVC& config = session.config.encodeCodecConfig.hevcConfig;
  const NV_ENC_PIC_PARAMS_HEVC& given = picture.codecPicParams.hevcPicParams;
  if (const auto* light = given.pMaxCll; light != nullptr && config.outputMaxCll != 0) {
    text << ":max-cll=" << light->maxContentLightLevel << ',' << light->maxPicAverageLightLevel;
  }
  if (const auto* display = given.pMasteringDisplay; display != nullptr && config.outputMasteringDisplay != 0) {
    text << ":master-display=";
    for (const auto& [name, point] :
         {std::pair{"G", display->g}, {"B", display->b}, {"R", display->r}, {"WP", display->whitePoint}}) {
      text << name << '(' << point.x << ',' << point.y << ')';
    }
    text << "L(" << display->maxLuma << ',' << display->minLuma << ')';
  }
#endif
  return text.str();
}

bool open_encoder(Session& session, bool with_global_header, const std::string& hdr10 = "") {
  const NV_ENC_BUFFER_FORMAT format = session.format;
  const bool hevc = is_hevc(session.setup.encodeGUID);
  session.encoder.reset(avcodec_alloc_context3(avcodec_find_encoder_by_name(hevc ? "libx265" : "libx264")));
  AVCodecContext& encoder = *session.encoder;
  encoder.width = static_cast<int>(session.setup.encodeWidth);
  encoder.height = static_cast<int>(session.setup.encodeHeight);
  if (format == NV_ENC_BUFFER_FORMAT_YV12) encoder.pix_fmt = AV_PIX_FMT_YUV420P;
  if (format == NV_ENC_BUFFER_FORMAT_YUV420_10BIT) encoder.pix_fmt = AV_PIX_FMT_YUV420P10;
  if (format == NV_ENC_BUFFER_FORMAT_YUV444) encoder.pix_fmt = AV_PIX_FMT_YUV444P;
  if (format == NV_ENC_BUFFER_FORMAT_YUV444_10BIT) encoder.pix_fmt = AV_PIX_FMT_YUV444P10;
  encoder.time_base = {static_cast<int>(session.setup.frameRateDen), static_cast<int>(session.setup.frameRateNum)};
  encoder.max_b_frames = std::max(session.config.frameIntervalP - 1, 0);
  encoder.thread_count = 1;
  if (with_global_header) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  // FFmpeg has few buffers, so the inner encoder must not look further ahead than its B-frames need.
  const std::string common = "crf=8:b-adapt=0:scenecut=0:rc-lookahead=" + std::to_string(encoder.max_b_frames + 1);
  av_opt_set(encoder.priv_data, hevc ? "x265-params" : "x264-params",
             (common + (hevc ? ":log-level=none:info=0:cutree=0:pools=none" + hdr10 : ":force-cfr=1:mbtree=0")).c_str(),
             0);
  return avcodec_open2(&encoder, nullptr, nullptr) >= 0;
}

NVENCSTATUS create_input(void* handle, NV_ENC_CREATE_INPUT_BUFFER* buffer) {
  Session& session = session_of(handle);
  session.format = buffer->bufferFmt;
  buffer->inputBuffer = session.inputs.emplace_back(std::size_t{3} * session.pitch() * buffer->height).data();
  return NV_ENC_SUCCESS;
}

/// Deep samples lie in the high bits, and the low ones are dropped. 8-bit 4:2:0 has V before U, and deep 4:2:0 has the
/// two interleaved.
FramePtr frame_from(const Session& session, const std::uint8_t* buffer) {
  const AVCodecContext& codec = session.codec();
  FramePtr frame = make_frame();
  frame->format = codec.pix_fmt;
  frame->width = codec.width;
  frame->height = codec.height;
  av_frame_get_buffer(frame.get(), 0);
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(codec.pix_fmt);
  const bool is_deep = format.comp[0].depth > 8;
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane > 0 ? format.log2_chroma_w : 0;
    const std::ptrdiff_t pitch = session.pitch() >> (is_deep ? 0 : shift);
    const std::ptrdiff_t luma_bytes = std::ptrdiff_t{session.pitch()} * codec.height;
    const std::uint8_t* row = buffer + (shift == 0 ? plane * luma_bytes : luma_bytes);
    if (shift > 0) row += is_deep ? 2 * (plane - 1) : (2 - plane) * luma_bytes / 4;
    for (int y = 0; y < codec.height >> shift; ++y, row += pitch) {
      std::uint8_t* target = frame->data[plane] + std::ptrdiff_t{y} * frame->linesize[plane];
      if (!is_deep) std::copy_n(row, codec.width >> shift, target);
      for (int x = 0; is_deep && x < codec.width >> shift; ++x) {
        reinterpret_cast<std::uint16_t*>(target)[x] = reinterpret_cast<const std::uint16_t*>(row)[x << shift] >> 6;
      }
    }
  }
  return frame;
}

NVENCSTATUS encode(void* handle, NV_ENC_PIC_PARAMS* picture) {
  Session& session = session_of(handle);
  const bool is_end = (picture->encodePicFlags & NV_ENC_PIC_FLAG_EOS) != 0;
  if (!session.encoder && is_end) return NV_ENC_SUCCESS;
  if (!session.encoder && !open_encoder(session, false, hdr10_of(session, *picture)))
    return NV_ENC_ERR_UNSUPPORTED_PARAM;
  FramePtr frame;
  if (!is_end) {
    frame = frame_from(session, static_cast<const std::uint8_t*>(picture->inputBuffer));
    frame->pts = std::ssize(session.times);
    session.times.push_back(static_cast<std::int64_t>(picture->inputTimeStamp));
  }
  avcodec_send_frame(session.encoder.get(), frame.get());
  for (PacketPtr packet = make_packet(); avcodec_receive_packet(session.encoder.get(), packet.get()) >= 0;
       packet = make_packet()) {
    session.packets.push_back(std::move(packet));
  }
  return NV_ENC_SUCCESS;
}

NVENCSTATUS lock_bitstream(void* handle, NV_ENC_LOCK_BITSTREAM* bitstream) {
  const Session& session = session_of(handle);
  if (session.packets.empty()) return NV_ENC_ERR_INVALID_CALL;
  const AVPacket& packet = *session.packets.front();
  bitstream->bitstreamBufferPtr = packet.data;
  bitstream->bitstreamSizeInBytes = packet.size;
  bitstream->outputTimeStamp = session.times.at(packet.pts);
  bitstream->pictureType = (packet.flags & AV_PKT_FLAG_KEY) != 0 ? NV_ENC_PIC_TYPE_IDR : NV_ENC_PIC_TYPE_P;
  return NV_ENC_SUCCESS;
}

/// FFmpeg asks for this under a lock that opening x265 takes too. So HEVC's headers come with its first frame instead,
/// which MP4 accepts and MKV does not.
NVENCSTATUS get_headers(void* handle, NV_ENC_SEQUENCE_PARAM_PAYLOAD* payload) {
  Session& session = session_of(handle);
  *payload->outSPSPPSPayloadSize = 0;
  if (is_hevc(session.setup.encodeGUID)) return NV_ENC_SUCCESS;
  if (!open_encoder(session, true)) return NV_ENC_ERR_UNSUPPORTED_PARAM;
  const AVCodecContext& codec = session.codec();
  if (codec.extradata_size > static_cast<int>(payload->inBufferSize)) return NV_ENC_ERR_NOT_ENOUGH_BUFFER;
  std::memcpy(payload->spsppsBuffer, codec.extradata, *payload->outSPSPPSPayloadSize = codec.extradata_size);
  return NV_ENC_SUCCESS;
}

void fill(NV_ENCODE_API_FUNCTION_LIST& list) {
  const auto succeed = [](auto...) { return NV_ENC_SUCCESS; };
  list.nvEncOpenEncodeSessionEx = open_session;
  list.nvEncGetEncodeGUIDCount = [](void*, std::uint32_t* count) {
    *count = 2;
    return NV_ENC_SUCCESS;
  };
  list.nvEncGetEncodeGUIDs = [](void*, GUID* codecs, std::uint32_t, std::uint32_t* count) {
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    codecs[1] = NV_ENC_CODEC_HEVC_GUID;
    *count = 2;
    return NV_ENC_SUCCESS;
  };
  list.nvEncGetEncodeCaps = [](void*, GUID codec, NV_ENC_CAPS_PARAM* asked, int* value) {
    *value = capability(asked->capsToQuery, codec);
    return NV_ENC_SUCCESS;
  };
  list.nvEncGetEncodePresetConfigEx = [](void*, GUID, GUID, NV_ENC_TUNING_INFO, NV_ENC_PRESET_CONFIG* preset) {
    preset->presetCfg.frameIntervalP = kBFrames + 1;
    preset->presetCfg.gopLength = 250;
    return NV_ENC_SUCCESS;
  };
  list.nvEncInitializeEncoder = initialize;
  list.nvEncSetIOCudaStreams = succeed;
  list.nvEncGetSequenceParams = get_headers;
  list.nvEncCreateInputBuffer = create_input;
  list.nvEncCreateBitstreamBuffer = succeed;
  list.nvEncLockInputBuffer = [](void* handle, NV_ENC_LOCK_INPUT_BUFFER* lock) {
    lock->bufferDataPtr = lock->inputBuffer;
    lock->pitch = session_of(handle).pitch();
    return NV_ENC_SUCCESS;
  };
  list.nvEncUnlockInputBuffer = succeed;
  list.nvEncEncodePicture = encode;
  list.nvEncLockBitstream = lock_bitstream;
  list.nvEncUnlockBitstream = [](void* handle, NV_ENC_OUTPUT_PTR) {
    session_of(handle).packets.pop_front();
    return NV_ENC_SUCCESS;
  };
  list.nvEncDestroyInputBuffer = succeed;
  list.nvEncDestroyBitstreamBuffer = succeed;
  list.nvEncDestroyEncoder = [](void* handle) {
    delete &session_of(handle);
    return NV_ENC_SUCCESS;
  };
  list.nvEncGetLastErrorString = [](void*) { return "from the stand-in"; };
}

}  // namespace
}  // namespace avdenoise::media::test

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(std::uint32_t* version) {
  *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
  return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPICreateInstance(
    NV_ENCODE_API_FUNCTION_LIST* functionList) {  // NOLINT(readability-identifier-naming)
  // Another version lays its structures out otherwise.
  if (functionList->version != NV_ENCODE_API_FUNCTION_LIST_VER) return NV_ENC_ERR_INVALID_VERSION;
  avdenoise::media::test::fill(*functionList);
  return NV_ENC_SUCCESS;
}
