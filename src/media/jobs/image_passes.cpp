#include "src/media/jobs/image_passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/input/image_reader.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/output/encoding/codec_choice.hpp"
#include "src/media/output/images/image_maker.hpp"
#include "src/media/system/run_together.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

bool has_alpha(AVPixelFormat format) { return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0; }

/// Where alpha is dropped, premultiplied colours are the picture over black, so they stay as they are.
bool holds_straight_alpha(const Request& request) {
  const EncoderSettings& encoder = request.encoder;
  if (!encoder.pixel_format.empty() && !has_alpha(find_pixel_format(encoder.pixel_format))) return false;
  if (const std::optional<ImageKind> kind = image_kind_of(request.output))
    return is_one_of(*kind, {ImageKind::png, ImageKind::dpx});
  if (encoder.codec.empty())
    return request.output != kStandardStream && av_match_ext(request.output.c_str(), "y4m") == 0;
  const AVCodec& codec = find_encoder(encoder.codec);
  const std::vector<AVPixelFormat> formats = pixel_formats_of(codec);
  return codec.id != AV_CODEC_ID_EXR && (formats.empty() || std::ranges::any_of(formats, has_alpha));
}

/// The runs that are denoised one by one. What needs the frames as one stream makes them one run.
std::vector<ImageRun> runs_of(const Request& request, const ImageSequence& images) {
  const std::vector<ImageRun>& runs = images.survey->runs;
  const std::optional<ImageKind> kind = image_kind_of(request.output);
  if (kind && !request.crop && request.graph_before.empty() && request.graph_after.empty() && request.reference.empty())
    return runs;
  for (const ImageRun& run : runs) {
    const auto describe = [&](const ImageRun& each) {
      const VideoFormat& format = each.layers[0].format;
      const std::size_t layers = kind == ImageKind::exr ? each.layers.size() : 1;
      const std::string shape = fmt::format(" with pixels of {:.2f}:1", each.pixel_aspect);
      return fmt::format("{}x{}{}{}", format.width, format.height, shape.ends_with(" 1.00:1") ? "" : shape,
                         layers > 1 ? fmt::format(" in {} layers", layers) : "");
    };
    if (describe(run) == describe(runs[0])) continue;
    throw std::runtime_error(fmt::format(
        "{} is {}, but {} is {}; such images can only become images, without a crop, a graph or a reference",
        images.name_at(runs[0].example), describe(runs[0]), images.name_at(run.example), describe(run)));
  }
  return {images.run_over({})};
}

/// Passes on what the passes of a job that writes images have to say, as if they were one.
class Relay {
 public:
  /// `expected_frames` replaces the first pass's own estimate.
  Relay(Listener& listener, std::optional<std::int64_t> expected_frames)
      : notifier_(listener), expected_frames_(expected_frames) {}

  /// Only the main layer's frames count.
  class Line : public Listener {
   public:
    Line(Relay& relay, bool is_main) : relay_(relay), is_main_(is_main) {}

    void warning(const std::string& message) override { relay_.notifier_.warn(message); }
    void started(const Plan& plan) override {
      if (!is_main_ || std::exchange(relay_.has_started_, true)) return;
      Plan whole = plan;
      if (relay_.expected_frames_) whole.expected_frames = relay_.expected_frames_;
      relay_.notifier_.started(whole);
    }
    void frame_done(const FrameRecord& frame) override {
      if (is_main_) relay_.notifier_.frame_done(frame);
    }
    void finishing(const Outcome&) override {}

   private:
    Relay& relay_;
    bool is_main_;
  };

  Notifier& notifier() { return notifier_; }

 private:
  Notifier notifier_;
  std::optional<std::int64_t> expected_frames_;
  bool has_started_ = false;
};

/// Runs a pass for each layer at once.
Outcome run_layers(const Request& request, int layers, ImageWriter& writer, Relay& relay, const Pass& pass) {
  std::vector<Outcome> outcomes(layers);
  std::vector<std::function<void()>> passes;
  for (int layer = 0; layer < layers; ++layer) {
    passes.emplace_back([&, layer] {
      Request own = request;
      own.images.layer = layer;
      Relay::Line line(relay, layer == 0);
      outcomes[layer] = pass(own, &writer, line);
      writer.end_layer();
    });
  }
  writer.expect_layers(layers);
  run_together(passes, [&] { writer.end_layer(); });
  return {outcomes[0].frames, std::ranges::max(outcomes, {}, &Outcome::damage).damage};
}

}  // namespace

Outcome in_passes(const Request& job, Device device, const std::vector<std::string>& earlier_faults, Listener& listener,
                  const Pass& pass) {
  const std::optional<ImageSequence> images = ImageSequence::find(job.input, job.frame_rate);
  const std::vector<ImageRun> runs = images ? runs_of(job, *images) : std::vector<ImageRun>(1);
  const std::optional<ImagePattern> output = ImagePattern::of_output(job.output, job.input);
  const bool writes_exr = output && output->kind() == ImageKind::exr;
  Request request = job;
  request.images.with_straight_alpha = holds_straight_alpha(job);
  request.images.with_overscan = writes_exr && !job.crop && !job.options.resize && !moves_pixels(job);
  if (!output) return pass(request, nullptr, listener);

  const std::int64_t count = images ? std::ssize(images->numbers) : 0;
  Relay relay(listener,
              runs.size() > 1 ? std::optional(std::min(count, job.frames.end) - job.frames.first) : std::nullopt);
  std::optional<ImageWriter> writer;
  blaming(job.output, [&] {
    writer.emplace(job, *output, count > 1 && images->pattern.is_single() ? count : 0, relay.notifier());
  });
  Outcome outcome;
  std::vector<std::string> faults = earlier_faults;
  for (const ImageRun& run : runs) {
    request.images.positions = run.positions;
    if (runs.size() > 1) {
      request.frames = {std::max(job.frames.first, run.positions.first), std::min(job.frames.end, run.positions.end)};
      if (request.frames.first >= request.frames.end) continue;
      if (const std::int64_t end = std::min(run.positions.end, count);
          images->readable_from(run.positions.first) >= end) {
        for (std::int64_t at = run.positions.first; at < end; ++at) faults.push_back(images->loss_at(at).value());
        continue;
      }
    }
    const int layers = writes_exr && images ? static_cast<int>(run.layers.size()) : 1;
    request.options.gpu_memory_mib = gpu_memory_for_each(job, device, layers);
    const Outcome part = run_layers(request, layers, *writer, relay, pass);
    outcome = {outcome.frames + part.frames, outcome.damage + part.damage};
  }
  if (outcome.frames == 0 && output->is_single())
    throw std::runtime_error("none of the frames that were asked for can be decoded");
  outcome.damage += blaming(job.output, [&] { return writer->finish(); });
  for (const std::string& fault : faults) {
    if (!relay.notifier().has_warned(fault)) ++outcome.damage;
    relay.notifier().warn(fault);
  }
  listener.finishing(outcome);
  blaming(job.output, [&] { writer->commit(); });
  return outcome;
}

}  // namespace avdenoise::media
