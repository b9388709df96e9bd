#include "src/media/jobs/survey.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "avdenoise/denoiser.hpp"
#include "src/media/input/short_input.hpp"
#include "src/media/input/source.hpp"
#include "src/media/input/video_length.hpp"
#include "src/media/jobs/device.hpp"
#include "src/media/video/bar_finder.hpp"
#include "src/media/video/comb_detector.hpp"
#include "src/media/video/crop.hpp"
#include "src/media/video/pixel_conversion.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

/// A sample is a run of consecutive frames, since noise and combing both show only from one frame to the next.
constexpr int kSampleFrames = CombDetector::kFramesToJudge;
constexpr int kMostSamples = 8;
/// A seek itself decodes about this many frames, so a shorter gap is read through.
constexpr int kShortestSeekFrames = 100;

using Sample = std::vector<Picture>;

/// The video as it is stored, whatever crop or graph the request has.
Intake plain_intake(const Request& request) {
  return {.field_order = request.field_order, .frame_rate = request.frame_rate};
}

/// Samples are spread evenly over a known length, and otherwise ever more thinly. Returns nothing after the last.
std::optional<std::int64_t> start_of_sample(int sample, std::optional<std::int64_t> frames) {
  if (!frames) return ((std::int64_t{1} << sample) - 1) * kSampleFrames;
  const std::int64_t count = std::clamp<std::int64_t>(*frames / kSampleFrames, 1, kMostSamples);
  if (sample >= count) return std::nullopt;
  return std::max<std::int64_t>(*frames * (2 * sample + 1) / (2 * count) - kSampleFrames / 2, 0);
}

Sample read_sample(Source& source, Importer& importer, std::int64_t start) {
  Sample sample;
  while (sample.size() < kSampleFrames) {
    const std::optional<VideoItem> video = source.next_frame();
    if (!video) break;
    if (video->index >= start) sample.push_back(importer.to_picture(*video->frame));
  }
  return sample;
}

void for_each_sample(Source& source, Importer& importer, Notifier& notifier,
                     const std::function<void(const Sample&)>& action) {
  const bool can_seek = source.demuxer().seekable();
  const std::optional<std::int64_t> frames = can_seek ? frames_to_sample(source) : std::nullopt;
  std::int64_t position = 0;
  bool is_damaged = false;
  for (int number = 0; const std::optional<std::int64_t> start = start_of_sample(number, frames); ++number) {
    if (frames && *start - position > kShortestSeekFrames) source.seek_roughly(*start);
    Sample sample = read_sample(source, importer, *start);
    is_damaged = is_damaged || source.warn_of_damage(notifier);
    if (sample.empty() && number == 0) {  // The file's duration was not the video's.
      Source again(source.path(), false, source.intake());
      return action(read_sample(again, importer, 0));
    }
    // A few last frames would measure the noise badly.
    if (sample.size() < kSampleFrames / 2 && number > 0) return;
    action(sample);
    position = *start + kSampleFrames;
  }
}

/// The median over the sample's frames, for each plane.
std::array<float, 3> measure_noise(Denoiser& denoiser, const Picture& unused_output, const Sample& sample) {
  std::array<std::vector<float>, 3> sigmas;
  const auto drain = [&] {
    while (const std::optional<FrameInfo> info = denoiser.pull(unused_output.view)) {
      for (int plane = 0; plane < 3; ++plane) sigmas[plane].push_back(info->noise[plane].sigma_8bit);
    }
  };
  denoiser.reset();
  for (const Picture& picture : sample) {
    denoiser.push(picture.view);
    drain();
  }
  denoiser.flush();
  drain();
  std::array<float, 3> medians{};
  for (int plane = 0; plane < 3; ++plane) {
    std::sort(sigmas[plane].begin(), sigmas[plane].end());
    medians[plane] = sigmas[plane].at(sigmas[plane].size() / 2);
  }
  return medians;
}

Analysis describe(const Source& source) {
  const VideoProperties& video = source.video();
  const Area frame = to_shown_area(video, {video.format.width, video.format.height});
  return {.width = frame.width,
          .height = frame.height,
          .pixel_format = name_of(video.pixel_format),
          .frame_rate = av_q2d(video.frame_rate),
          .frames = frames_to_sample(source),
          .field_order = video.format.field_order};
}

Analysis analyze(const Request& request, Device device, Notifier& notifier) {
  Source source(request.input, false, plain_intake(request));
  const VideoProperties video = source.video();
  Importer importer(video, device, source.name(), notifier);
  // The noise is measured before any filter runs, so the cheapest will do.
  Denoiser denoiser(video.format,
                    {.preset = Preset::veryfast,
                     .temporal_radius = 1,
                     .device = device,
                     .threads = request.options.threads,
                     .max_frames = std::min(count_short_input(source).value_or(kSampleFrames), kSampleFrames)});
  const Picture unused_output = PicturePool(video.format, device).take();
  BarFinder bars(video);
  Analysis analysis = describe(source);
  float samples = 0;
  std::set<FieldOrder> orders;
  for_each_sample(source, importer, notifier, [&](const Sample& sample) {
    CombDetector combs(video.format);
    for (const Picture& picture : sample) {
      bars.add(picture.view);
      const CombDetector::Verdict verdict = combs.add(picture.view);
      analysis.combing = std::max(analysis.combing, verdict.combing);
      if (verdict.field_order) orders.insert(*verdict.field_order);
    }
    const std::array<float, 3> sigmas = measure_noise(denoiser, unused_output, sample);
    for (int plane = 0; plane < 3; ++plane) analysis.sigma_8bit[plane] += sigmas[plane] * sigmas[plane];
    ++samples;
  });
  for (float& sigma : analysis.sigma_8bit) sigma = std::sqrt(sigma / samples);
  if (orders.size() == 1) analysis.shown_field_order = *orders.begin();
  if (const auto warning =
          field_order_warning(analysis.field_order, analysis.shown_field_order, request.field_order.has_value()))
    notifier.warn(*warning);
  analysis.crop = to_shown_area(video, bars.picture());
  return analysis;
}

Area find_picture(const Request& request, BarSearch search, Notifier& notifier) {
  Source source(request.input, false, plain_intake(request));
  const VideoProperties video = source.video();
  Importer importer(video, {DeviceKind::cpu}, source.name(), notifier);
  BarFinder bars(video);
  if (search == BarSearch::samples) {
    for_each_sample(source, importer, notifier, [&](const Sample& sample) {
      for (const Picture& picture : sample) bars.add(picture.view);
    });
  }
  while (search == BarSearch::every_frame && !bars.is_settled()) {
    const std::optional<VideoItem> item = source.next_frame();
    if (!item) break;
    bars.add(importer.to_picture(*item->frame).view);
  }
  return to_shown_area(video, bars.picture());
}

}  // namespace

Analysis analyze(const Request& request, Listener& listener) {
  Notifier notifier(listener);
  const DeviceInfo device = open_device(request);
  return blaming(input_name(request.input), [&] { return analyze(request, device.device, notifier); });
}

Request with_bars_found(Request request, BarSearch search, Listener& listener) {
  if (!std::exchange(request.crops_bars, false)) return request;
  if (search == BarSearch::every_frame) listener.searching_for_bars();
  Notifier notifier(listener);
  request.crop = blaming(input_name(request.input), [&] { return find_picture(request, search, notifier); });
  return request;
}

}  // namespace avdenoise::media
