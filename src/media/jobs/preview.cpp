#include "src/media/jobs/preview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>

#include "src/media/files/pending_file.hpp"
#include "src/media/input/excerpt.hpp"
#include "src/media/input/short_input.hpp"
#include "src/media/input/video_length.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/jobs/item_denoiser.hpp"
#include "src/media/jobs/preview_graph.hpp"
#include "src/media/jobs/preview_sheet.hpp"
#include "src/media/jobs/side_files.hpp"
#include "src/media/jobs/survey.hpp"
#include "src/media/output/images/image_encoder.hpp"
#include "src/media/output/muxing/silent_clip.hpp"
#include "src/media/video/crop.hpp"
#include "src/media/video/screen.hpp"

namespace avdenoise::media {
namespace {

/// Long enough to show flicker and smearing, and short enough to wait for on a CPU.
constexpr double kVideoSeconds = 3;

/// A video shows all of a closed `--frames`, unless a frame is given.
FrameRange choose_frames(const Source& source, FrameRange range, const Preview& preview) {
  const bool is_video = !preview.video.empty();
  if (is_video && !preview.frame && range.end != FrameRange::kOpenEnd) return range;
  const std::int64_t count = is_video ? std::llround(std::ceil(kVideoSeconds * av_q2d(source.frame_rate()))) : 1;
  const std::int64_t end = std::min(frames_to_sample(source).value_or(0), range.end);
  std::int64_t first = preview.frame.value_or(std::max(range.first, (range.first + end - count) / 2));
  if (const ImageSequence* images = source.images_as_frames(); images != nullptr && !preview.frame) {
    if (const std::int64_t readable = images->readable_from(first); readable < end) first = readable;
  }
  return {first, first + count};
}

/// Throws if `frame` is an image that cannot be decoded.
void require_readable(const Source& source, std::int64_t frame) {
  const ImageSequence* images = source.images_as_frames();
  if (images == nullptr || frame >= std::ssize(images->numbers)) return;
  if (const std::optional<std::string> loss = images->loss_at(frame)) {
    throw std::runtime_error(fmt::format("frame {} cannot be shown: {}", frame, *loss));
  }
}

/// Draws pairs of pictures into the preview's files.
class Painter {
 public:
  Painter(const Preview& preview, bool overwrite, const VideoProperties& video, Notifier& notifier)
      : preview_(preview), video_(video), area_{video.format.width, video.format.height} {
    if (preview.region) area_ = on_grid(*preview.region);
    if (!preview.image.empty()) blaming(preview.image, [&] { image_.emplace(preview.image, true); });
    if (!preview.video.empty()) blaming(preview.video, [&] { clip_.emplace(preview.video, overwrite, notifier); });
  }

  /// Takes the first frame with its repairs painted over. Call this before `add`.
  void mark(const Picture& marked) {
    if (!marked_) marked_ = Screen(video_, area_, preview_.exposure_stops).show(marked);
  }

  void add(const Picture& before, const Picture& after) {
    if (!screen_) start(before, after);
    if (!clip_) return;
    const FramePtr frame = draw_split_screen(*screen_->show(before), *screen_->show(after));
    blaming(preview_.video, [&] { clip_->write(*frame, video_.frame_rate); });
  }

  void commit() {
    if (clip_) blaming(preview_.video, [&] { clip_->commit(); });
    if (image_) blaming(preview_.image, [&] { image_->commit(); });
  }

 private:
  [[nodiscard]] Area on_grid(Area shown) const {
    return widened_to_grid(video_.format, to_stored_area(video_, shown, "--preview-region"));
  }

  void start(const Picture& before, const Picture& after) {
    screen_.emplace(video_, area_, preview_.exposure_stops);
    const FramePtr denoised = screen_->show(after);
    if (image_) {
      const FramePtr sheet = draw_preview_sheet(*screen_->show(before), *denoised, marked_.get());
      blaming(preview_.image, [&] { image_->write(marked_as_preview(encode_image(*sheet, AV_CODEC_ID_PNG))); });
    }
    if (clip_ && !preview_.region) {
      screen_.emplace(video_, on_grid(choose_split_screen_area(*denoised)), preview_.exposure_stops);
    }
  }

  const Preview& preview_;
  VideoProperties video_;
  Area area_;
  FramePtr marked_;
  std::optional<Screen> screen_;
  std::optional<PendingFile> image_;
  std::optional<SilentClip> clip_;
};

/// One run of the denoiser over the frames of a preview, and of `--vf-after` if there is one.
class PreviewRun {
 public:
  PreviewRun(const Request& request, Notifier& notifier)
      : options_(request.options), inputs_(request, false, options_.device, notifier) {
    options_.resize.reset();
    options_.max_frames = count_short_input(inputs_.source());
    if (!request.graph_after.empty()) graph_.emplace(request, inputs_.video(), inputs_.source().start_time(), notifier);
  }

  [[nodiscard]] Inputs& inputs() { return inputs_; }
  [[nodiscard]] const VideoProperties& shown() const { return graph_ ? graph_->output() : inputs_.video(); }

  /// Gives `sink` the pictures of `range`, and returns the part of it that was there. Unless `is_exact`, the frames are
  /// found by their time.
  FrameRange run(FrameRange range, bool is_exact, const PairSink& sink) {
    const FrameRange needed = graph_ ? graph_->start(range, sink) : range;
    FrameRange found{range.first, range.first};
    std::deque<Picture> noisy;
    ItemDenoiser denoiser(inputs_.video().format, options_, needed, [&](VideoItem item) {
      found.end += range.contains(item.index) ? 1 : 0;
      graph_ ? graph_->push(noisy.front(), std::move(item)) : sink(noisy.front(), item.picture);
      noisy.pop_front();
    });
    // The excerpt is of `range` itself, so that it tells if the video ends before that.
    const Margins margins{denoiser.margins().before + static_cast<int>(range.first - needed.first),
                          denoiser.margins().after + static_cast<int>(needed.end - range.end)};
    const std::int64_t start = std::max<std::int64_t>(range.first - margins.before, 0);
    if (is_exact) {
      inputs_.seek(start);
    } else {
      inputs_.source().seek_roughly(start);
    }

    Excerpt excerpt(inputs_.source(), inputs_.reference(), range, margins, 0);
    excerpt.keep_origin(0);
    while (auto item = excerpt.next()) {
      auto& video = std::get<VideoItem>(*item);
      inputs_.make_pictures(video);
      if (needed.contains(video.index)) noisy.push_back(video.picture);
      denoiser.push(std::move(video));
    }
    denoiser.flush();
    if (graph_) graph_->flush();
    return found;
  }

 private:
  Options options_;
  Inputs inputs_;
  std::optional<PreviewGraph> graph_;
};

/// The marks hide the repairs themselves, so they take a run of their own. It comes before the other, and not beside
/// it, so that a preview needs no more memory than the job does.
void mark_repairs(Request request, std::int64_t frame, bool is_exact, Painter& painter, Notifier& notifier) {
  Options& options = request.options;
  if ((options.dirt == 0 && options.scratches == 0 && !options.hot_pixels) || options.mark_repairs) return;
  if (is_pipe(request.input) || is_pipe(request.reference) || is_pipe(request.mask)) {
    return notifier.warn("a pipe cannot be read twice, so the preview has no marks; --mark-repairs paints the picture");
  }
  options.mark_repairs = true;
  PreviewRun(request, notifier).run({frame, frame + 1}, is_exact, [&](const Picture&, const Picture& marked) {
    painter.mark(marked);
  });
}

FrameRange paint(Request request, const Preview& preview, Notifier& notifier) {
  Options& options = request.options;
  const DeviceInfo device = open_device(request);
  if (!device.warning.empty()) notifier.warn(device.warning);
  options.device = device.device;
  request.hardware_decoding = false;  // A preview needs the noisy frames on the host.
  options.output_bit_depth.reset();
  PreviewRun run(request, notifier);
  Inputs& inputs = run.inputs();
  if (request.output.empty()) {  // Otherwise the run that follows gives them.
    for (const std::string& text : request.given.warnings(request.given.options(), inputs.video().format))
      notifier.warn(text);
  }

  Painter painter(preview, request.overwrite, run.shown(), notifier);
  const FrameRange range = choose_frames(inputs.source(), request.frames, preview);
  const bool is_exact = preview.frame || range == request.frames || inputs.reference() != nullptr || options.mask;
  if (!preview.image.empty()) {
    require_readable(inputs.source(), range.first);
    mark_repairs(request, range.first, is_exact, painter, notifier);
  }
  const FrameRange shown =
      run.run(range, is_exact, [&](const Picture& before, const Picture& after) { painter.add(before, after); });
  inputs.source().warn_of_damage(notifier);
  if (shown.end == shown.first) throw std::runtime_error("none of the frames to be shown can be decoded");
  painter.commit();
  return shown;
}

FrameRange paint_with_graph_if_possible(Request request, const Preview& preview, Notifier& notifier) {
  try {
    return paint(request, preview, notifier);
  } catch (const NothingToShow&) {
    if (is_pipe(request.input) || is_pipe(request.reference) || is_pipe(request.mask))
      throw std::runtime_error("--vf-after gives out none of the frames to be shown");
    notifier.warn("--vf-after gives out none of the frames to be shown, so the preview is without it");
    request.graph_after.clear();
    return paint(request, preview, notifier);
  }
}

}  // namespace

FrameRange write_preview(const Request& request, const Preview& preview, Listener& listener) {
  const Request settled = with_bars_found(request, BarSearch::samples, listener);
  Notifier notifier(listener);
  return blaming(input_name(request.input), [&] {
    try {
      return paint_with_graph_if_possible(settled, preview, notifier);
    } catch (const MissingFrame& missing) {
      if (preview.frame) throw;
      Preview earlier = preview;
      earlier.frame = missing.frame_count() / 2;  // The file's duration was not the video's.
      return paint_with_graph_if_possible(settled, earlier, notifier);
    }
  });
}

}  // namespace avdenoise::media
