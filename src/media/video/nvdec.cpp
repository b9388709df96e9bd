#include "src/media/video/nvdec.hpp"

#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#include "src/media/video/pixel_format.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

namespace avdenoise::media {
namespace {

[[noreturn]] void refuse(const std::string& what) {
  throw std::runtime_error("NVDEC cannot decode " + what + "; leave out --hwdec");
}

/// Devices are never closed: the CUDA runtime may be gone by the time static objects are destroyed.
AVBufferRef* device_for(int index) {
  static std::mutex mutex;
  static auto& devices = *new std::map<int, AVBufferRef*>;
  const std::scoped_lock lock(mutex);
  AVBufferRef*& device = devices[index];
  if (device == nullptr) {
    capture_ffmpeg_log();
    Dictionary options;
    options.set("primary_ctx", "1");
    check(av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_CUDA, std::to_string(index).c_str(), *options.address(), 0),
          "use NVDEC on cuda:" + std::to_string(index));
  }
  return device;
}

bool can_use_nvdec(const AVCodec& decoder) {
  for (int i = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(&decoder, i); ++i) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return decoder.wrapper_name == nullptr;
  }
  return false;
}

template <class Sample>
void split_chroma(const FrameView& from, const FrameView& to, const VideoFormat& format) {
  const int shift = 8 * static_cast<int>(sizeof(Sample)) - format.bit_depth;
  for (int plane = 0; plane < 3; ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    const std::size_t width = shape.row_bytes / sizeof(Sample);
    for (int y = 0; y < shape.rows; ++y) {
      const Sample* source = plane == 0 ? row_of<Sample>(from, 0, y) : row_of<Sample>(from, 1, y) + plane - 1;
      auto* target = row_of<Sample>(to, plane, y);
      // Two loops with constant steps, which compilers vectorise.
      if (plane == 0) {
        for (std::size_t x = 0; x < width; ++x) target[x] = source[x] >> shift;
      } else {
        for (std::size_t x = 0; x < width; ++x) target[x] = source[2 * x] >> shift;
      }
    }
  }
}

}  // namespace

void open_nvdec(int index) { device_for(index); }

void require_nvdec_format(const VideoProperties& video) {
  const VideoFormat& format = video.format;
  if (samples_of(format) != Samples{ColorModel::yuv, 1, 1, format.bit_depth, false} || format.bit_depth > 12) {
    refuse(name_of(video.pixel_format) + " for the denoiser, only 4:2:0");
  }
  if (format.width % 2 != 0 || format.height % 2 != 0) refuse("frames with an odd side");
}

const AVCodec& find_nvdec_decoder(AVCodecID codec) {
  void* position = nullptr;
  while (const AVCodec* each = av_codec_iterate(&position)) {
    if (each->id == codec && av_codec_is_decoder(each) != 0 && can_use_nvdec(*each)) return *each;
  }
  refuse(avcodec_get_name(codec));
}

void attach_nvdec(AVCodecContext& decoder, int index) {
  decoder.hw_device_ctx = allocated(av_buffer_ref(device_for(index)));
  decoder.thread_count = 1;  // Each thread would take another of the 32 surfaces.
  decoder.extra_hw_frames = 2;
}

void release_nvdec_surface(AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_CUDA) refuse("this stream on this GPU");
  // The copy gets the coded size, which may be larger.
  const int width = frame.width;
  const int height = frame.height;
  check(av_frame_make_writable(&frame), "copy a frame on the GPU");
  frame.width = width;
  frame.height = height;
}

Picture picture_on_device(const AVFrame& frame, const VideoFormat& format) {
  const auto samples = samples_of(reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format);
  // 12-bit frames may come labelled as 16-bit.
  const bool has_same_samples =
      samples && samples->chroma_shift_y == 1 &&
      (samples->bit_depth == format.bit_depth || (samples->bit_depth == 16 && format.bit_depth == 12));
  if (frame.width != format.width || frame.height != format.height || !has_same_samples) {
    refuse("a stream whose size or pixel format changes");
  }
  // FFmpeg works on the default stream, so the denoiser's copy comes after the decoder's, and before any reuse.
  FrameView view{.location = {.on_device = true, .stream = nullptr}};
  for (const int plane : {0, 1}) view.planes[plane] = {frame.data[plane], frame.linesize[plane]};
  return {.owner = FramePtr(allocated(av_frame_clone(&frame))), .view = view};
}

void split_chroma(const FrameView& semi_planar, const FrameView& planar, const VideoFormat& planar_format) {
  if (planar_format.bit_depth > 8) return split_chroma<std::uint16_t>(semi_planar, planar, planar_format);
  split_chroma<std::uint8_t>(semi_planar, planar, planar_format);
}

}  // namespace avdenoise::media
