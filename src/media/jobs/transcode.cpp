#include "src/media/jobs/transcode.hpp"

#include <algorithm>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "src/media/input/excerpt.hpp"
#include "src/media/jobs/batch.hpp"
#include "src/media/jobs/denoise_stage.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/jobs/grain_stage.hpp"
#include "src/media/jobs/item_queue.hpp"
#include "src/media/output/output.hpp"

namespace avdenoise::media {
namespace {

using Kind = Container::Kind;

/// A file needs speed and not a short delay, even where each frame is treated alone.
constexpr int kFramesInFlight = 2;

/// Runs each stage on its own thread. The first to fail calls `abort`, which must wake the others, and its exception
/// is rethrown once all have ended.
void run_together(std::initializer_list<std::function<void()>> stages, const std::function<void()>& abort) {
  std::exception_ptr failure;
  std::once_flag once;
  const auto guarded = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      std::call_once(once, [&] {
        failure = std::current_exception();
        abort();
      });
    }
  };
  std::vector<std::jthread> threads;
  guarded([&] {
    for (const auto& stage : stages) threads.emplace_back(guarded, std::cref(stage));
  });
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

std::optional<std::int64_t> expected_frames(const Source& source, FrameRange range) {
  const std::int64_t end = std::min(source.estimated_frames().value_or(FrameRange::kOpenEnd), range.end);
  if (end == FrameRange::kOpenEnd || end <= range.first) return std::nullopt;
  return end - range.first;
}

FrameRecord record_of(const VideoItem& item) {
  const auto& noise = item.info.noise;
  return {.index = item.index,
          .starts_scene = item.info.starts_scene,
          .is_repeat = item.info.is_repeat,
          .sigma_8bit = {noise[0].sigma_8bit, noise[1].sigma_8bit, noise[2].sigma_8bit}};
}

Outcome run(const Request& request, const DeviceInfo& device, Listener& listener) {
  const std::string out_name = output_name(request.output);
  const Container container(request.output);
  Notifier notifier(listener);
  if (!device.warning.empty()) notifier.warn(device.warning);
  Inputs inputs(request, request.tracks != TrackPolicy::video_only && !container.is({Kind::y4m}), device.device,
                notifier);
  Source& source = inputs.source();

  Options options = request.options;
  options.device = device.device;
  VideoProperties denoised_video = inputs.video();
  if (options.resize) options.resize = apply_resize(denoised_video, *options.resize);
  for (const std::string& text : request.given.warnings(options, inputs.video().format)) notifier.warn(text);
  denoised_video.format.bit_depth = options.output_bit_depth.value_or(denoised_video.format.bit_depth);

  const std::int64_t origin = time_origin(source.demuxer(), container);
  Output output = blaming(
      out_name, [&] { return Output(request, container, source, denoised_video, origin, device.device, notifier); });
  options.output_bit_depth = output.picture_depth();
  options.frames_in_flight = options.frames_in_flight.value_or(kFramesInFlight);

  ItemQueue decoded;
  ItemQueue imported;
  ItemQueue denoised;
  DenoiseStage denoiser(inputs.picture_format(), options, request.frames,
                        [&](VideoItem item) { denoised.push(std::move(item)); });
  Plan plan = output.plan();
  plan.device = device;
  plan.expected_frames = expected_frames(source, request.frames);
  std::optional<GrainStage> grain;
  if (!request.grain_table.empty()) {
    grain.emplace(request, options, inputs.video(), denoiser.output_format(), plan, output.clock(), notifier);
  }
  listener.started(plan);

  inputs.seek(std::max<std::int64_t>(request.frames.first - denoiser.reach(), 0));
  Excerpt excerpt(source, inputs.reference(), request.frames, denoiser.reach(), origin);
  Outcome outcome;

  const auto decode = [&] {
    while (auto item = excerpt.next()) decoded.push(std::move(*item));
    decoded.close();
  };
  const auto copy_in = [&] {
    while (auto item = decoded.pop()) {
      if (auto* video = std::get_if<VideoItem>(&*item)) {
        inputs.make_pictures(*video);
        if (grain) grain->sample(*video);
      }
      imported.push(std::move(*item));
    }
    imported.close();
  };
  const auto denoise = [&] {
    while (auto item = imported.pop()) {
      if (auto* video = std::get_if<VideoItem>(&*item)) {
        denoiser.push(std::move(*video));
      } else {
        denoised.push(std::move(*item));
      }
    }
    denoiser.flush();
    denoised.close();
  };
  const auto encode = [&] {
    while (auto item = denoised.pop()) {
      if (const auto* video = std::get_if<VideoItem>(&*item)) {
        if (grain) grain->measure(*video);
        notifier.frame_done(record_of(*video));
        ++outcome.frames;
      }
      blaming(out_name, [&] { output.write(std::move(*item)); });
    }
  };
  run_together({decode, copy_in, denoise, encode}, [&] {
    for (ItemQueue* queue : {&decoded, &imported, &denoised}) queue->abort();
    inputs.cancel();
  });

  outcome.damage = blaming(out_name, [&] { return output.finish(excerpt.span()); });
  if (grain) grain->finish();
  outcome.damage += inputs.report_faults(notifier);
  listener.finishing(outcome);
  blaming(out_name, [&] { output.commit(); });
  if (grain) grain->commit();
  return outcome;
}

}  // namespace

Outcome transcode(const Request& request, Listener& listener) {
  check_files(request, {});
  const DeviceInfo device = open_device(request);
  return blaming(input_name(request.input), [&] { return run(request, device, listener); });
}

}  // namespace avdenoise::media
