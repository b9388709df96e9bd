#include "src/media/video/comb_detector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/media/video/levels.hpp"

namespace avdenoise::media {
namespace {

using Pair = CombDetector::Pair;

/// Upright strips, one sample wide, are read on a grid with at most this many on a side.
constexpr int kStripRows = 16;
constexpr int kMostStripsASide = 32;
/// With fewer, noise alone could make two measures differ.
constexpr int kFewestStrips = 128;
/// In squared 8-bit levels. Less cannot be seen.
constexpr float kLeastPower = 0.5F;
constexpr int kPulldownFrames = 5;

/// The strips' levels, one strip after another. Each starts in the top field.
std::vector<float> read_strips(const FrameView& frame, const VideoFormat& format) {
  const int bands = std::min(format.height / kStripRows, kMostStripsASide);
  const int columns = std::min(format.width, kMostStripsASide * kMostStripsASide / std::max(bands, 1));
  std::vector<float> levels;
  for (int strip = 0; strip < bands * columns; ++strip) {
    const int x = (2 * (strip % columns) + 1) * format.width / (2 * columns);
    const int top = strip / columns * (format.height / bands) / 2 * 2;
    for (int y = top; y < top + kStripRows; ++y) levels.push_back(level_at(frame, format.bit_depth, 0, x, y));
  }
  return levels;
}

/// How far rows lie from the mean of those `rows` above and below, in the picture that has these two fields.
float combing_of(const std::vector<float>& top, const std::vector<float>& bottom, std::size_t rows = 1) {
  const auto level = [&](std::size_t at) { return at % 2 == 0 ? top[at] : bottom[at]; };
  float sum = 0;
  for (std::size_t start = 0; start < top.size(); start += kStripRows) {
    for (std::size_t at = start + 2; at < start + kStripRows - 2; ++at) {
      const float distance = level(at) - (level(at - rows) + level(at + rows)) / 2;
      sum += distance * distance;
    }
  }
  return sum / static_cast<float>(top.size());
}

Pair compare(const std::vector<float>& earlier, const std::vector<float>& later) {
  Pair pair{.combing = (combing_of(earlier, earlier) + combing_of(later, later)) / 2,
            .roughness = (combing_of(earlier, earlier, 2) + combing_of(later, later, 2)) / 2,
            .crossed_combing = {combing_of(later, earlier), combing_of(earlier, later)}};
  for (std::size_t at = 0; at < later.size(); ++at) {
    const float step = later[at] - earlier[at];
    pair.change[at % 2] += 2 * step * step / static_cast<float>(later.size());
  }
  return pair;
}

/// A codec leaves a repeated field some change, so it need only change half as much as the other.
bool repeats(const Pair& pair, int field) {
  return pair.change[1 - field] > std::max(2 * pair.change[field], kLeastPower);
}

bool is_telecined(const std::vector<Pair>& pairs) {
  for (int phase = 0; phase < kPulldownFrames; ++phase) {
    const auto repeats_in_both_rounds = [&](int offset, int field) {
      const int first = (phase + offset) % kPulldownFrames;
      return repeats(pairs[first], field) && repeats(pairs[first + kPulldownFrames], field);
    };
    if (repeats_in_both_rounds(0, 0) && (repeats_in_both_rounds(2, 1) || repeats_in_both_rounds(3, 1))) return true;
  }
  return false;
}

/// How much less a frame's field combs with the other field of the frame before than its other field does with this
/// one.
float lead_of(const Pair& pair, int field) { return pair.crossed_combing[1 - field] - pair.crossed_combing[field]; }
float least_lead(const Pair& pair) { return std::max(pair.combing / 5, kLeastPower); }

/// Whether this field of a frame follows right after the other field of the frame before.
bool comes_first(const Pair& pair, int field) {
  const float lead = lead_of(pair, field);
  return lead > least_lead(pair) && pair.crossed_combing[field] - pair.combing < lead / 2;
}

/// Still stripes comb too, but do not change.
bool combs_in_motion(const Pair& pair) {
  const float excess = pair.combing - pair.roughness;
  return excess > std::max(pair.roughness / 4, kLeastPower) && std::ranges::min(pair.change) > excess;
}

bool is_interlaced(const std::vector<Pair>& pairs, int first_field) {
  const auto shows_it = [&](const Pair& pair) { return comes_first(pair, first_field) || combs_in_motion(pair); };
  return 3 * std::ranges::count_if(pairs, shows_it) > 2 * std::ssize(pairs);
}

/// Most pairs must show it, and none the opposite. A stripe that moves by half its spacing can mislead a single one.
std::optional<FieldOrder> field_order_in(const std::vector<Pair>& pairs) {
  const auto votes_for = [&](int field) {
    return std::ranges::count_if(pairs, [&](const Pair& pair) { return lead_of(pair, field) > least_lead(pair); });
  };
  for (const int field : {0, 1}) {
    if (2 * votes_for(field) > std::ssize(pairs) && votes_for(1 - field) == 0)
      return field == 0 ? FieldOrder::top_first : FieldOrder::bottom_first;
  }
  return std::nullopt;
}

const char* word_for(FieldOrder order) { return order == FieldOrder::top_first ? "tff" : "bff"; }

}  // namespace

CombDetector::Verdict CombDetector::add(const FrameView& frame) {
  std::vector<float> levels = read_strips(frame, format_);
  if (std::ssize(levels) < kFewestStrips * kStripRows) return {};
  if (!previous_.empty()) pairs_.push_back(compare(previous_, levels));
  previous_ = std::move(levels);
  if (pairs_.size() + 1 < kFramesToJudge) return {};

  previous_.clear();
  const std::vector<Pair> pairs = std::exchange(pairs_, {});
  if (is_telecined(pairs)) return {Combing::telecined};
  if (!is_interlaced(pairs, 0) && !is_interlaced(pairs, 1)) return {};
  return {Combing::interlaced, field_order_in(pairs)};
}

std::optional<std::string> combing_warning(Combing combing, std::optional<FieldOrder> shown) {
  if (combing == Combing::none) return std::nullopt;
  if (combing == Combing::telecined)
    return "the video is flagged progressive, but looks telecined; --vf-before fieldmatch,decimate gives back the film";
  return fmt::format(
      "the video is flagged progressive, but looks interlaced; --field-order {} denoises it by fields, and with "
      "--vf-before bwdif makes it progressive",
      shown ? word_for(*shown) : "tff or bff");
}

std::optional<std::string> field_order_warning(FieldOrder taken, std::optional<FieldOrder> shown, bool is_given) {
  if (!shown || taken == FieldOrder::progressive || taken == *shown) return std::nullopt;
  return fmt::format("{0} {1}, but its motion looks {2}; give --field-order {2}, or it will judder",
                     is_given ? "the video is given as" : "the video is flagged", word_for(taken), word_for(*shown));
}

std::optional<std::string> deinterlacing_warning(FieldOrder taken, std::optional<FieldOrder> shown, bool is_given) {
  if (taken != FieldOrder::progressive) return field_order_warning(taken, shown, is_given);
  if (shown != FieldOrder::bottom_first) return std::nullopt;
  return "--vf-before takes video that is flagged progressive for tff, but its motion looks bff; give --field-order "
         "bff, "
         "or it will judder";
}

}  // namespace avdenoise::media
