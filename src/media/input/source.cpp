#include "src/media/input/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"
#include "src/media/input/lossless.hpp"
#include "src/media/input/programme.hpp"
#include "src/media/video/crop.hpp"
#include "src/media/video/graph_warnings.hpp"
#include "src/media/video/image_frame.hpp"

namespace avdenoise::media {
namespace {

/// What FFmpeg assumes too, when a file gives no hint.
constexpr AVRational kDefaultFrameRate{25, 1};

/// A seek lands this much early: streams are not stored exactly in step, and a subtitle may have begun long before.
constexpr int kSeekLeadSeconds = 2;
constexpr int kSubtitleSeekLeadSeconds = 60;

/// Some 20 seconds of sound. If more comes before the first frame, it is read again later and not held meanwhile.
constexpr std::size_t kMostItemsBeforeVideo = 1024;

constexpr const char* kGraphOption = "--vf-before";

[[noreturn]] void refuse_unknown_codec(const Demuxer& demuxer) {
  const std::uint32_t tag = demuxer.video().codecpar->codec_tag;
  const std::string name = tag != 0 ? tag_text(tag) : demuxer.video_header().codec_name;
  throw std::runtime_error("this FFmpeg does not know the video's codec" + (name.empty() ? "" : ", '" + name + "'"));
}

int seek_lead_seconds(const Demuxer& demuxer, bool with_other_streams) {
  if (demuxer.is("yuv4mpegpipe")) return 0;
  for (const AVStream* stream : streams_of(demuxer.file())) {
    if (with_other_streams && stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) return kSubtitleSeekLeadSeconds;
  }
  return kSeekLeadSeconds;
}

}  // namespace

Source::Source(std::string path, bool with_other_streams, Intake intake)
    : path_(std::move(path)),
      name_(input_name(path_)),
      with_other_streams_(with_other_streams),
      intake_(std::move(intake)) {
  blaming(name_, [&] {
    sequence_ = ImageSequence::find(path_, intake_.frame_rate);
    restart();
    frame_rate_ = av_guess_frame_rate(&demuxer().file(), &demuxer().video(), nullptr);
    if (frame_rate_.num <= 0 || frame_rate_.den <= 0) frame_rate_ = kDefaultFrameRate;
    read_first_frames();
    describe();
  });
}

void Source::describe() {
  if (!sequence_ && !intake_.goes_by_first_frame) {
    model_frame_ = find_programme_frame(path_, demuxer(), *first_frame_, &cancelled_);
  }
  if (!model_frame_) model_frame_ = clone(*first_frame_);
  decoded_ = describe_video(demuxer().file(), demuxer().video(), *model_frame_, frame_rate_, intake_.field_order);
  // What a container states of fields and shape, it has from the first frame.
  const FieldOrder field_order = field_order_of(*model_frame_);
  if (!intake_.field_order && field_order != field_order_of(*first_frame_)) decoded_.format.field_order = field_order;
  const AVRational aspect = model_frame_->sample_aspect_ratio;
  if (aspect.num > 0 && av_cmp_q(aspect, first_frame_->sample_aspect_ratio) != 0) decoded_.sample_aspect_ratio = aspect;
  decoded_.is_coded_losslessly = is_in_lossless_mode_;
  if (intake_.crop) stored_crop_ = checked_crop(decoded_, *intake_.crop);
  video_ = stored_crop_ ? cropped(decoded_, *stored_crop_) : decoded_;
  if (!intake_.graph_before.empty()) describe_graph();
}

void Source::describe_graph() {
  const GraphText graph{kGraphOption, intake_.graph_before};
  const bool repeats_fields = has_filter(graph, "repeatfields");
  plays_pulldown_ = !repeats_fields && has_filter(graph, "decimate");
  if (plays_pulldown_ || repeats_fields) video_.frame_rate = shown_rate_;
  graph_plan_ = plan_graph(graph, video_, true);
  video_ = graph_plan_->output;
}

std::int64_t Source::start_time_in(AVRational time_base) const {
  const std::int64_t start = demuxer().file().start_time;
  return start != AV_NOPTS_VALUE ? av_rescale_q(start, kMicroseconds, time_base) : 0;
}

const VideoProperties& Source::watch_graph_input(std::function<void(const AVFrame&)> watcher) {
  graph_watcher_ = std::move(watcher);
  return graph_plan_.value().setup.input;
}

void Source::warn_of_graph(const std::string& pixel_format, Notifier& notifier) const {
  if (graph_plan_) warn_of_surprises(*graph_plan_, pixel_format, notifier);
}

void Source::read_first_frames() {
  pulldown_.emplace(demuxer().video().codecpar->codec_id);
  bool lost_items = false;
  while ((!first_frame_ || pulldown_->wants_more()) && !state_->ended) {
    advance();
    if (state_->ready.size() > kMostItemsBeforeVideo && demuxer().seekable()) {
      state_->ready.clear();
      lost_items = true;
    }
  }
  if (!first_frame_) {
    const DamageLog& damage = demuxer().damage().count() > 0 ? demuxer().damage() : state_->decoder->damage();
    check_logged_frame_size(damage.first_fault());
    throw std::runtime_error(fmt::format("it has no frame that can be decoded as {}{}",
                                         avcodec_get_name(demuxer().video().codecpar->codec_id),
                                         damage.count() > 0 ? " (" + damage.first_fault() + ")" : ""));
  }
  const AVRational coded_rate = state_->decoder->frame_rate();
  const std::optional<AVRational> film_rate = pulldown_->film_rate(coded_rate, demuxer().video().time_base);
  // A disc's container may state the film's rate, or a mean. MPEG-2's own is always the broadcast's.
  const bool is_mpeg2 = demuxer().video().codecpar->codec_id == AV_CODEC_ID_MPEG2VIDEO && coded_rate.num > 0;
  shown_rate_ = film_rate || is_mpeg2 ? coded_rate : frame_rate_;
  frame_rate_ = film_rate.value_or(frame_rate_);
  pulldown_.reset();
  if (lost_items) restart();
}

void Source::restart() {
  state_ = std::make_unique<State>();
  if (sequence_) {
    const AVCodecID codec = codec_of(sequence_->pattern.kind());
    state_->demuxer = std::make_unique<Demuxer>(codec, sequence_->frame_rate, std::ssize(sequence_->numbers));
    state_->decoder = std::make_unique<Decoder>(codec);
    state_->images = std::make_unique<ImageReader>(*sequence_, intake_.images, 0);
    if (const std::string& start = sequence_->survey->timecode; !start.empty())
      set_tag(demuxer().video().metadata, "timecode", start);
    return;
  }
  state_->demuxer = std::make_unique<Demuxer>(path_, Demuxer::Probe::streams, &cancelled_);
  if (demuxer().video().codecpar->codec_id == AV_CODEC_ID_NONE) refuse_unknown_codec(demuxer());
  state_->decoder = std::make_unique<Decoder>(demuxer().video(), nvdec_device_,
                                              intake_.is_live ? Decoder::Threads::slices : Decoder::Threads::frames);
  if (!with_other_streams_) return state_->demuxer->ignore_other_streams();
  if (!first_frame_) late_streams_ = find_late_streams(demuxer(), intake_.most_frames, &cancelled_);
  state_->demuxer->expect(late_streams_);
}

void Source::decode_with_nvdec(int device_index) {
  blaming(name_, [&] {
    if (!demuxer().seekable()) throw std::runtime_error("--hwdec needs a file, not a pipe");
    if (sequence_) throw std::runtime_error("NVDEC cannot decode images; leave out --hwdec");
    nvdec_device_ = device_index;
    restart();
  });
}

std::optional<Item> Source::next() {
  std::optional<Item> item =
      blaming(name_, [&] { return intake_.graph_before.empty() ? next_cropped() : next_filtered(); });
  state_->is_spent = !item;
  if (auto* video = item ? std::get_if<VideoItem>(&*item) : nullptr) {
    const std::int64_t first = first_frame_->best_effort_timestamp;
    const double start = first != AV_NOPTS_VALUE ? static_cast<double>(first) * av_q2d(decoded_.time_base) : 0;
    video->seconds = static_cast<double>(video->frame->pts) * av_q2d(time_base()) - start;
    state_->latest_index = video->index;
  }
  return item;
}

std::optional<VideoItem> Source::next_frame() {
  while (auto item = next()) {
    if (auto* video = std::get_if<VideoItem>(&*item)) return std::move(*video);
  }
  return std::nullopt;
}

std::optional<Item> Source::next_cropped() {
  while (state_->ready.empty() && !state_->ended) advance();
  std::optional<Item> item = take_front(state_->ready);
  if (auto* video = item ? std::get_if<VideoItem>(&*item) : nullptr) {
    if (!state_->conformer) state_->conformer.emplace(decoded_, model_frame_.get(), name_);
    video->frame = state_->conformer->conform(std::move(video->frame));
    if (stored_crop_) crop_frame(*video->frame, *stored_crop_);
  }
  return item;
}

std::optional<Item> Source::next_filtered() {
  if (!state_->graph) state_->graph = std::make_unique<GraphRun>(*graph_plan_, start_time_in(decoded_.time_base));
  GraphRun& graph = *state_->graph;
  while (true) {
    if (FramePtr frame = graph.pull()) {
      const std::int64_t index = state_->next_filtered_index++;
      return VideoItem{.index = index, .image_number = number_filtered(*frame, index), .frame = std::move(frame)};
    }
    if (graph.input_has_ended()) return std::nullopt;
    std::optional<Item> item = next_cropped();
    if (item && std::holds_alternative<PacketPtr>(*item)) return item;
    if (item) {
      filter(*std::get<VideoItem>(*item).frame);
    } else {
      graph.push(nullptr);
    }
  }
}

void Source::filter(AVFrame& frame) {
  if (graph_watcher_) graph_watcher_(frame);
  if (sequence_) state_->lost_images = frame.pts - state_->images_filtered++;
  // Filters go by each frame's own flags, so those must bow to the user and to the container.
  if (intake_.field_order || decoded_.format.field_order != field_order_of(*model_frame_)) {
    set_field_order(frame, decoded_.format.field_order);
  }
  const int showings = plays_pulldown_ ? state_->pulldown.showings_of(frame) : 1;
  if (plays_pulldown_) frame.repeat_pict = 0;
  for (int showing = 1; showing < showings; ++showing) {
    state_->graph->push(clone(frame).get());
    frame.pts += frame_period(graph_plan_->setup.input);
  }
  state_->graph->push(&frame);
}

/// Frames are numbered on, but skip the numbers of lost images if their times show that the graph has left the gap.
std::int64_t Source::number_filtered(const AVFrame& frame, std::int64_t index) {
  const std::int64_t by_time = av_rescale_q(frame.pts, time_base(), av_inv_q(frame_rate()));
  state_->next_filtered_number = std::max(state_->next_filtered_number, std::min(index + state_->lost_images, by_time));
  return first_image_number() + state_->next_filtered_number++;
}

void Source::advance() {
  if (state_->images) {
    FramePtr image = state_->images->next();
    state_->ended = !image;
    return accept(std::move(image));
  }
  PacketPtr packet = state_->demuxer->read();
  if (packet && packet->stream_index != demuxer().video().index) {
    if (with_other_streams_ && !ends_before_destination(*packet)) state_->ready.emplace_back(std::move(packet));
    return;
  }
  if (packet && is_before_key(*packet)) return;
  if (packet && !first_frame_) is_in_lossless_mode_ = media::is_in_lossless_mode(*demuxer().video().codecpar, *packet);
  for (FramePtr& frame : state_->decoder->decode(packet.get())) accept(std::move(frame));
  if (!packet) {
    accept(nullptr);
    state_->ended = true;
  }
}

bool Source::ends_before_destination(const AVPacket& packet) const {
  if (!state_->destination || start_of(packet) == AV_NOPTS_VALUE) return false;
  return av_compare_ts(start_of(packet) + packet.duration, demuxer().file().streams[packet.stream_index]->time_base,
                       state_->destination->frame_time - usual_duration(), demuxer().video().time_base) < 0;
}

bool Source::is_before_key(const AVPacket& packet) {
  if (!state_->destination || state_->passed_key) return false;
  state_->passed_key = (packet.flags & AV_PKT_FLAG_KEY) != 0 && packet.pts >= state_->destination->key_time;
  return !state_->passed_key;
}

/// Takes the next decoded frame, or null at the end, and releases the one before it. A live frame is not held.
void Source::accept(FramePtr frame) {
  State& state = *state_;
  if (frame) {
    check_frame_size(frame->width, frame->height);
    if (!first_frame_) first_frame_ = clone(*frame);
    if (pulldown_) pulldown_->add(*frame);
    if (state.destination && frame->best_effort_timestamp < state.destination->frame_time) return;
  }
  if (frame && intake_.is_live) return release(std::move(frame), AV_NOPTS_VALUE);
  const std::int64_t next_time = frame ? frame->best_effort_timestamp : AV_NOPTS_VALUE;
  if (FramePtr previous = std::exchange(state.latest, std::move(frame))) release(std::move(previous), next_time);
}

void Source::release(FramePtr frame, std::int64_t next_time) {
  State& state = *state_;
  if (frame_duration(*frame) <= 0) set_frame_duration(*frame, usual_duration());
  frame->pts = state.clock.place(frame->best_effort_timestamp, next_time, frame_duration(*frame));
  const std::int64_t number = first_image_number() + (sequence_ ? frame->pts : state.next_index);
  if (sequence_) state.next_index = sequence_->position_of(number);
  state.ready.emplace_back(VideoItem{.index = state.next_index++, .image_number = number, .frame = std::move(frame)});
}

void Source::seek(std::int64_t index) {
  if (index == 0 || !demuxer().seekable() || !intake_.graph_before.empty()) return;
  if (sequence_) return skip_images(index);
  if (!packets_are_frames(demuxer().video(), field_order_of(*first_frame_))) return;
  blaming(name_, [&] {
    Demuxer scanner(path_, Demuxer::Probe::streams, &cancelled_);
    const auto point = find_seek_point(scanner, index, first_frame_->best_effort_timestamp);
    if (point && !jump(*point, index)) restart();
  });
}

void Source::seek_roughly(std::int64_t index) {
  const std::int64_t start = first_frame_->best_effort_timestamp;
  if (index == 0 || !demuxer().seekable() || start == AV_NOPTS_VALUE) return;
  if (images_as_frames() != nullptr) return skip_images(index);
  if (sequence_) return;
  blaming(name_, [&] {
    // Half a frame early, as containers round their times.
    const AVRational half_frame = av_mul_q(av_inv_q(frame_rate()), {1, 2});
    const std::int64_t time = start + av_rescale_q(2 * index - 1, half_frame, demuxer().video().time_base);
    jump({.key_time = AV_NOPTS_VALUE, .frame_time = time}, index);
    state_->next_filtered_index = index;
    if (state_->next_index == index && !state_->latest) restart();
  });
}

void Source::skip_images(std::int64_t count) {
  restart();
  state_->images = std::make_unique<ImageReader>(*sequence_, intake_.images, count);
}

/// Returns whether the first frame to come is the one at `point.frame_time`.
bool Source::jump(const SeekPoint& point, std::int64_t index) {
  restart();
  State& state = *state_;
  const std::int64_t lead =
      av_rescale_q(seek_lead_seconds(demuxer(), with_other_streams_), {1, 1}, demuxer().video().time_base);
  const std::int64_t landing = (point.key_time != AV_NOPTS_VALUE ? point.key_time : point.frame_time) - lead;
  if (landing > first_frame_->best_effort_timestamp) state.demuxer->seek(landing);

  state.destination = point;
  state.next_index = index;
  while (!state.latest && !state.ended) advance();
  state.destination.reset();
  state.decoder->damage().clear();  // Frames before the wanted one may have lacked their references.

  for (const Item& item : state.ready) {
    if (const auto* video = std::get_if<VideoItem>(&item)) return video->frame->pts == point.frame_time;
  }
  return state.latest && state.latest->best_effort_timestamp == point.frame_time;
}

int Source::count_damage() const {
  if (state_->images) return static_cast<int>(state_->images->faults().size());
  return demuxer().damage().count() + state_->decoder->damage().count();
}

int Source::report_faults(Notifier& notifier) const {
  if (const int restarts = demuxer().clock_restarts(); restarts > 0) {
    notifier.warn(fmt::format("the clock restarts {} time(s); the parts were joined", restarts));
  }
  if (const int repairs = state_->clock.repairs(); repairs > 0) {
    notifier.warn(fmt::format("{} frame(s) had times out of order, and were given new ones", repairs));
  }
  if (state_->conformer) state_->conformer->report(notifier);
  if (state_->graph) state_->graph->report(notifier);
  if (state_->images) {
    for (const std::string& fault : state_->images->faults()) notifier.warn(fault);
    return count_damage();
  }
  const DamageLog& in_container = demuxer().damage();
  const DamageLog& in_frames = state_->decoder->damage();
  const int count = count_damage();
  if (count > 0) {
    notifier.warn(fmt::format("{} is damaged: {} error(s), such as \"{}\". What could be read was kept", name_, count,
                              (in_container.count() > 0 ? in_container : in_frames).first_fault()));
  }
  return count;
}

bool Source::warn_of_damage(Notifier& notifier) const {
  const DamageLog& damage = demuxer().damage().count() > 0 ? demuxer().damage() : state_->decoder->damage();
  if (state_->images && !state_->images->faults().empty()) {
    notifier.warn(state_->images->faults().front());
    return true;
  }
  if (damage.count() == 0) return false;
  notifier.warn(
      fmt::format("{} is damaged: the parts that were read have errors, such as \"{}\"", name_, damage.first_fault()));
  return true;
}

std::int64_t Source::usual_duration() const {
  return std::max<std::int64_t>(av_rescale_q(1, av_inv_q(frame_rate_), demuxer().video().time_base), 1);
}

std::optional<std::int64_t> Source::estimated_frames() const {
  const AVStream& video = demuxer().video();
  if (video.nb_frames > 0) {
    const std::int64_t count = std::min<std::int64_t>(video.nb_frames, INT32_MAX);
    return av_rescale_q(count, av_inv_q(frame_rate_), av_inv_q(frame_rate()));
  }
  const double seconds = video.duration > 0 ? static_cast<double>(video.duration) * av_q2d(video.time_base)
                                            : static_cast<double>(demuxer().file().duration) / AV_TIME_BASE;
  const double frames = seconds * av_q2d(frame_rate());
  if (frames < 1 || frames > INT32_MAX) return std::nullopt;
  return std::llround(frames);
}

}  // namespace avdenoise::media
