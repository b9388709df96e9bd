#include "src/media/input/decoder.hpp"

#include <stdexcept>
#include <string>

#include "avdenoise/frame.hpp"
#include "src/media/video/float_frames.hpp"
#include "src/media/video/nvdec.hpp"

namespace avdenoise::media {
namespace {

/// Each of a decoder's threads may hold one failed frame. More failures in a row mean that it is stuck.
constexpr int kMostErrorsInARow = 64;

const AVCodec& find_decoder(AVCodecID id) {
  const AVCodec* decoder = avcodec_find_decoder(id);
  if (decoder == nullptr) throw std::runtime_error(std::string("this FFmpeg cannot decode ") + avcodec_get_name(id));
  return *decoder;
}

const AVCodec& find_decoder(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  // WebM stores alpha beside the picture, where only libvpx looks for it.
  if (is_one_of(id, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9}) && tag_value(stream.metadata, "alpha_mode") == "1") {
    const AVCodec* libvpx = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    if (libvpx == nullptr) throw std::runtime_error("its alpha channel needs libvpx, which this FFmpeg lacks");
    return *libvpx;
  }
  return find_decoder(id);
}

/// Runs a decoder's jobs in turn, as FFmpeg would. The EXR decoder has a job for each block of rows, and says nothing
/// when one fails.
int run_and_note_failures(AVCodecContext* codec, int (*job)(AVCodecContext*, void*, int, int), void* argument,
                          int* results, int count) {
  int failures = 0;
  for (int index = 0; index < count; ++index) {
    const int result = job(codec, argument, index, 0);
    if (results != nullptr) results[index] = result;
    if (result < 0) ++failures;
  }
  if (failures > 0) static_cast<DamageLog*>(codec->opaque)->note("part of the picture is cut off or corrupt");
  return 0;
}

}  // namespace

Decoder::Decoder(const AVStream& stream, std::optional<int> nvdec_device, Threads threads) {
  const AVCodec& decoder = nvdec_device ? find_nvdec_decoder(stream.codecpar->codec_id) : find_decoder(stream);
  codec_.reset(allocated(avcodec_alloc_context3(&decoder)));
  check(avcodec_parameters_to_context(codec_.get(), stream.codecpar), "set up the decoder");
  codec_->pkt_timebase = stream.time_base;
  codec_->thread_count = threads == Threads::none ? 1 : 0;
  if (threads == Threads::slices) codec_->thread_type = FF_THREAD_SLICE;
  if (decoder.id == AV_CODEC_ID_VP9 && !nvdec_device) {
    codec_->export_side_data |= AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS;  // For `was_coded_losslessly`.
  }
  if (nvdec_device) attach_nvdec(*codec_, *nvdec_device);
  open(decoder);
}

Decoder::Decoder(AVCodecID image_codec) {
  const AVCodec& decoder = find_decoder(image_codec);
  codec_.reset(allocated(avcodec_alloc_context3(&decoder)));
  open(decoder);
}

void Decoder::open(const AVCodec& decoder) {
  codec_->opaque = &damage_;
  codec_->max_pixels = std::int64_t{kMaxFrameSide} * kMaxFrameSide;
  codec_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Or a crop on the left is rounded down.
  codec_->err_recognition |= AV_EF_CRCCHECK;
  if (decoder.id == AV_CODEC_ID_EXR) codec_->execute2 = run_and_note_failures;
  check(avcodec_open2(codec_.get(), &decoder, nullptr), std::string("start the decoder ") + decoder.name);
}

std::vector<FramePtr> Decoder::decode(const AVPacket* packet) {
  std::vector<FramePtr> frames;
  if (packet != nullptr && packet->size == 0) return frames;  // A skipped frame. FFmpeg would take it for the end.
  const MpegChanges::Step step = packet != nullptr ? changes_.step_for(*packet, codec_->codec_id) : MpegChanges::Step{};
  if (step.drains_first) {
    send(nullptr, frames);
    avcodec_flush_buffers(codec_.get());
  }
  if (codec_->has_b_frames == 0) stretch_ = changes_.stretch();  // Otherwise an earlier frame comes out first.
  send(step.disguised ? step.disguised.get() : packet, frames);
  stretch_ = changes_.stretch();
  return frames;
}

void Decoder::send(const AVPacket* packet, std::vector<FramePtr>& frames) {
  int result = avcodec_send_packet(codec_.get(), packet);
  if (result == AVERROR(EAGAIN)) {
    receive(frames);
    result = avcodec_send_packet(codec_.get(), packet);
  }
  if (result < 0) note_error(result);
  receive(frames);
}

void Decoder::receive(std::vector<FramePtr>& frames) {
  for (int errors = 0; errors < kMostErrorsInARow;) {
    FramePtr frame = make_frame();
    const int result = avcodec_receive_frame(codec_.get(), frame.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    if (result < 0) {
      note_error(result);
      ++errors;
      continue;
    }
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
      damage_.note("a frame is corrupt");
    }
    if (stretch_.num != stretch_.den) frame->sample_aspect_ratio = av_mul_q(frame->sample_aspect_ratio, stretch_);
    if (codec_->hw_device_ctx != nullptr) release_nvdec_surface(*frame);
    frames.push_back(with_planar_floats(std::move(frame)));
  }
}

void Decoder::note_error(int result) {
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (result == AVERROR_EXTERNAL && codec_->hw_device_ctx != nullptr) check(result, "decode with NVDEC");
  damage_.note("a frame cannot be decoded: " + error_text(result));
}

}  // namespace avdenoise::media
