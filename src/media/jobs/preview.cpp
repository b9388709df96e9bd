#include "src/media/jobs/preview.hpp"

#include <algorithm>
#include <optional>

#include "src/media/files/pending_file.hpp"
#include "src/media/input/excerpt.hpp"
#include "src/media/jobs/denoise_stage.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/jobs/preview_sheet.hpp"
#include "src/media/video/orientation.hpp"

namespace avdenoise::media {
namespace {

/// The picture as a player would show it, but for its aspect ratio.
FramePtr to_rgb(const Picture& picture, const VideoProperties& video) {
  const FramePtr rgb = Exporter(video, AV_PIX_FMT_RGB48).to_frame(picture);
  VideoProperties planar = video;
  planar.format = {.width = rgb->width, .height = rgb->height, .color_model = ColorModel::rgb, .bit_depth = 16};
  const Orientation orientation = orientation_of(video).value_or(Orientation{});
  const VideoProperties upright = turned(planar, orientation);
  const Picture stored = PicturePool(planar.format).take();
  const Picture shown = PicturePool(upright.format).take();
  unpack(*rgb, stored.view, planar.format);
  turn(stored.view, shown.view, upright.format, orientation);
  return Exporter(upright, AV_PIX_FMT_RGB48).to_frame(shown);
}

void write_png(const AVFrame& frame, const PendingFile& file) {
  const CodecPtr encoder(allocated(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_PNG))));
  encoder->width = frame.width;
  encoder->height = frame.height;
  encoder->pix_fmt = static_cast<AVPixelFormat>(frame.format);
  encoder->time_base = {1, 1};
  const PacketPtr packet = make_packet();
  check(avcodec_open2(encoder.get(), nullptr, nullptr), "encode a PNG");
  check(avcodec_send_frame(encoder.get(), &frame), "encode a PNG");
  check(avcodec_send_frame(encoder.get(), nullptr), "encode a PNG");
  check(avcodec_receive_packet(encoder.get(), packet.get()), "encode a PNG");
  file.write({reinterpret_cast<const char*>(packet->data), static_cast<std::size_t>(packet->size)});
}

std::int64_t middle_frame(const Source& source, FrameRange range) {
  const std::int64_t end = std::min(source.estimated_frames().value_or(0), range.end);
  return std::max(range.first, (range.first + end - 1) / 2);
}

struct Sheet {
  FramePtr image;
  std::int64_t frame = 0;
};

Sheet make_sheet(Request request, std::optional<std::int64_t> frame, Notifier& notifier) {
  Options& options = request.options;
  const DeviceInfo device = open_device(request);
  if (!device.warning.empty()) notifier.warn(device.warning);
  options.device = device.device;
  request.hardware_decoding = false;  // The sheet needs the noisy frame on the host.
  options.resize.reset();
  options.output_bit_depth.reset();
  Inputs inputs(request, false, options.device, notifier);
  if (request.output.empty()) {  // Otherwise the run that follows gives them.
    for (const std::string& text : request.given.warnings(request.given.options(), inputs.video().format))
      notifier.warn(text);
  }

  const std::int64_t index = frame.value_or(middle_frame(inputs.source(), request.frames));
  const FrameRange range{index, index + 1};
  Picture before;
  Picture after;
  DenoiseStage denoiser(inputs.video().format, options, range,
                        [&](VideoItem item) { after = std::move(item.picture); });
  const std::int64_t start = std::max<std::int64_t>(index - denoiser.reach(), 0);
  if (frame || inputs.reference() != nullptr) {
    inputs.seek(start);
  } else {
    inputs.source().seek_roughly(start);
  }

  Excerpt excerpt(inputs.source(), inputs.reference(), range, denoiser.reach(), 0);
  while (auto item = excerpt.next()) {
    auto& video = std::get<VideoItem>(*item);
    inputs.make_pictures(video);
    if (video.index == index) before = video.picture;
    denoiser.push(std::move(video));
  }
  denoiser.flush();
  return {draw_preview_sheet(*to_rgb(before, inputs.video()), *to_rgb(after, inputs.video())), index};
}

Sheet make_sheet_of_existing_frame(const Request& request, std::optional<std::int64_t> frame, Notifier& notifier) {
  try {
    return make_sheet(request, frame, notifier);
  } catch (const MissingFrame& missing) {
    if (frame) throw;
    return make_sheet(request, missing.frame_count() / 2, notifier);  // The file's duration was not the video's.
  }
}

}  // namespace

std::int64_t write_preview(const Request& request, const std::string& png_path, std::optional<std::int64_t> frame,
                           Listener& listener) {
  Notifier notifier(listener);
  return blaming(png_path, [&] {
    PendingFile file(png_path, true);
    const Sheet sheet =
        blaming(input_name(request.input), [&] { return make_sheet_of_existing_frame(request, frame, notifier); });
    write_png(*sheet.image, file);
    file.commit();
    return sheet.frame;
  });
}

}  // namespace avdenoise::media
