#include "src/media/video/graph_plan.hpp"

#include <algorithm>
#include <cmath>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/video/graph_edits.hpp"
#include "src/media/video/pixel_conversion.hpp"

namespace avdenoise::media {
namespace {

/// One more than a round of `decimate`, which waits longest of the usual filters.
constexpr int kFewBlankFrames = 6;
/// More than any temporal filter's window.
constexpr int kMostBlankFrames = 300;
/// So many frames show how a graph times them.
constexpr std::size_t kTimedFrames = 6;
/// Times on this clock give a frame rate exactly.
constexpr AVRational kExactClock{1, 1000 * kFineClockRate};

/// What a graph makes of blank frames.
struct Trial {
  FramePtr first;  ///< Null if it gives none.
  std::vector<double> seconds;
  double tick_seconds = 0;
};

FramePtr blank_frame(const VideoProperties& video) {
  FramePtr frame = make_blank_frame(video.pixel_format, video.format.width, video.format.height);
  set_field_order(*frame, video.format.field_order);
  set_color(*frame, video.color);
  frame->chroma_location = video.color.chroma_location;
  return frame;
}

/// Ends once `most_frames` have come out.
Trial try_out(const GraphSetup& setup, std::size_t most_frames, int most_blank_frames = kMostBlankFrames) {
  FilterGraph graph(setup);
  const FramePtr blank = blank_frame(setup.input);
  Trial trial{.tick_seconds = av_q2d(graph.time_base())};
  for (int count = 0; count <= most_blank_frames && trial.seconds.size() < most_frames; ++count) {
    blank->pts = av_rescale_q(count, av_inv_q(setup.input.frame_rate), setup.input.time_base);
    graph.push(count < most_blank_frames ? clone(*blank).get() : nullptr);
    while (FramePtr frame = trial.seconds.size() < most_frames ? graph.pull() : nullptr) {
      trial.seconds.push_back(static_cast<double>(frame->pts) * trial.tick_seconds);
      if (!trial.first) trial.first = std::move(frame);
    }
  }
  return trial;
}

/// These filters may pass none of a trial's frames, and leave the tags of those that they pass alone.
GraphSetup without_pickers(GraphSetup setup) {
  setup.bypassed.insert(setup.bypassed.end(),
                        {"trim", "select", "framestep", "fps", "framerate", "minterpolate", "metadata", "sidedata"});
  return setup;
}

GraphSetup on_exact_clock(GraphSetup setup) {
  setup.input.time_base = kExactClock;
  setup.has_fine_clock = true;
  return setup;
}

/// Whether a finer clock only spares the graph's times their rounding. It does more where the graph counts in ticks, as
/// `setpts=N` does.
bool takes_fine_clock(const GraphSetup& setup) {
  const Trial own = try_out(without_pickers(setup), kTimedFrames);
  const Trial exact = try_out(on_exact_clock(without_pickers(setup)), kTimedFrames);
  if (own.seconds.size() < 2) return false;
  return std::ranges::equal(own.seconds, exact.seconds, [&](double rounded, double seconds) {
    constexpr double kShareLostToMilliseconds = 0.02;
    const double ticks = (seconds - rounded) / own.tick_seconds;  // Filters round down, or to the nearest tick.
    return (ticks > -0.51 && ticks < 1) || std::abs(seconds - rounded) < kShareLostToMilliseconds * std::abs(seconds);
  });
}

/// `setpts` leaves the stated rate as it was, whatever it does to the times.
AVRational rate_of_times(GraphSetup setup, AVRational stated) {
  setup.bypassed = {"trim"};
  const Trial trial = try_out(setup.has_fine_clock ? on_exact_clock(setup) : setup, kTimedFrames);
  const std::vector<double>& seconds = trial.seconds;
  if (seconds.size() < 3) return stated;
  const double span = seconds.back() - seconds.front();
  const double period = span / static_cast<double>(seconds.size() - 1);
  const auto is_uneven = [&](double time, double next) { return std::abs(next - time - period) > period / 10; };
  const double speed = 1 / (period * av_q2d(stated));
  constexpr int kLargestTerm = 1001;
  if (period <= 0 || std::ranges::adjacent_find(seconds, is_uneven) != seconds.end() || speed > kLargestTerm ||
      speed * kLargestTerm < 1 || std::abs(speed - 1) * span < trial.tick_seconds / 2) {
    return stated;
  }
  return av_mul_q(stated, av_d2q(speed, kLargestTerm));
}

/// A clock that holds the times of both, so that the graph's can be moved by any time of the input's.
AVRational common_time_base(AVRational input, AVRational output) {
  if (av_div_q(output, input).den == 1) return input;
  const AVRational fine{1, kFineClockRate};
  return av_div_q(input, output).den == 1 || av_cmp_q(output, fine) < 0 ? output : fine;
}

/// Whether the graph gives other samples than `own` only because a filter needed them. Alpha and colour that were not
/// there before are a filter's work.
bool strays_from(const Samples& own, const FilterGraph& graph) {
  const GraphFormats formats = graph.formats();
  const std::optional<Samples> result = samples_of(static_cast<AVPixelFormat>(graph.output_model()->format));
  if (!result || *result == own || result->has_alpha != own.has_alpha ||
      (own.color_model == ColorModel::gray) != (result->color_model == ColorModel::gray)) {
    return false;
  }
  return std::ranges::count(formats.named, *result) == 0 &&
         std::ranges::count(formats.conversions, *result, &Conversion::to) > 0;
}

/// A frame with the tags that the graph gives to pictures. Those that `tpad` makes up have none.
FramePtr tagged_frame(GraphSetup setup) {
  setup.bypassed.emplace_back("tpad");
  FramePtr tagged = try_out(setup, 1, kFewBlankFrames).first;
  if (!tagged) tagged = try_out(without_pickers(setup), 1).first;
  return tagged ? std::move(tagged) : blank_frame(setup.input);
}

/// Some filters change no colour and yet give frames without any tag. If one has made `frame`, this returns a frame
/// with the tags that it should have, and otherwise null.
FramePtr forgotten_tags(GraphSetup setup, const AVFrame& frame) {
  setup.bypassed = {"hstack", "lagfun", "mix", "tmedian", "tmix", "vstack", "xmedian", "xstack", "zoompan"};
  // A later filter that tags the range has taken full range for limited. From FFmpeg 7 on, the links know the range.
  const bool has_misread_range = !kGraphsNegotiateColor && setup.input.color.range == AVCOL_RANGE_JPEG &&
                                 frame.color_range != AVCOL_RANGE_UNSPECIFIED;
  if (frame.color_trc != AVCOL_TRC_UNSPECIFIED || frame.color_primaries != AVCOL_PRI_UNSPECIFIED || has_misread_range ||
      std::ranges::none_of(setup.bypassed, [&](std::string_view kind) { return has_filter(setup.graph, kind); })) {
    return nullptr;
  }
  try {
    return tagged_frame(setup);
  } catch (const std::runtime_error&) {  // A later filter needs the size that a stack has.
    return nullptr;
  }
}

VideoProperties describe_output(const GraphSetup& setup, const FilterGraph& graph, const AVFrame& tagged) {
  const FramePtr model = graph.output_model();
  const AVRational aspect = model->sample_aspect_ratio;
  check(av_frame_copy_props(model.get(), &tagged), "copy a frame's properties");
  check_frame_size(model->width, model->height);
  VideoProperties output = describe_filtered(setup.input, *model);
  output.sample_aspect_ratio = aspect;
  output.time_base = common_time_base(setup.input.time_base, graph.time_base());
  output.frame_rate = graph.frame_rate();
  return output;
}

}  // namespace

GraphPlan plan_graph(const GraphText& graph, const VideoProperties& input, bool restores_format) {
  GraphSetup setup{.graph = graph, .input = input};
  const bool retimes = has_filter(graph, "setpts");
  setup.has_fine_clock = (retimes || has_filter(graph, "decimate")) && takes_fine_clock(setup);
  const Samples own = samples_of(input.format);
  if (restores_format && strays_from(own, FilterGraph(setup))) setup.last_format = pixel_format_for(own);

  const FilterGraph configured(setup);
  const FramePtr tagged = tagged_frame(setup);
  const FramePtr forgotten = forgotten_tags(setup, *tagged);
  GraphPlan plan{setup,
                 describe_output(setup, configured, forgotten ? *forgotten : *tagged),
                 configured.formats(),
                 retimes,
                 configured.counts_frames(),
                 forgotten != nullptr};
  if (retimes) plan.output.frame_rate = rate_of_times(setup, plan.output.frame_rate);
  return plan;
}

}  // namespace avdenoise::media
