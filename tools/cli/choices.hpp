#pragma once

// The words for options, which the command line, its report and the plugin share.

#include <array>
#include <string_view>
#include <vector>

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::cli {

template <class Value>
struct Choice {
  std::string_view word;
  Value value;
};

inline constexpr std::array<Choice<Algorithm>, 3> kAlgorithms{
    {{"nl4d", Algorithm::nl4d}, {"nlmeans", Algorithm::nlmeans}, {"bilateral", Algorithm::bilateral}}};
inline constexpr std::array<Choice<Preset>, 3> kPresets{
    {{"fast", Preset::fast}, {"medium", Preset::medium}, {"slow", Preset::slow}}};
inline constexpr std::array<Choice<Guide>, 2> kPrefilters{{{"none", Guide::input}, {"bilateral", Guide::bilateral}}};
inline constexpr std::array<Choice<ResampleFilter>, 4> kResizeFilters{{{"nearest", ResampleFilter::nearest},
                                                                       {"bilinear", ResampleFilter::bilinear},
                                                                       {"bicubic", ResampleFilter::bicubic},
                                                                       {"lanczos3", ResampleFilter::lanczos3}}};
inline constexpr std::array<Choice<std::optional<FieldOrder>>, 4> kFieldOrders{
    {{"auto", std::nullopt},
     {"progressive", FieldOrder::progressive},
     {"tff", FieldOrder::top_first},
     {"bff", FieldOrder::bottom_first}}};
inline constexpr std::array<Choice<media::GrainTableMode>, 2> kGrainTableModes{
    {{"timed", media::GrainTableMode::timed}, {"single", media::GrainTableMode::single}}};

/// The options that have no effect with `algorithm`. A name that ends in a dash stands for all that start so.
inline std::vector<const char*> options_ignored_by(Algorithm algorithm) {
  if (algorithm == Algorithm::nl4d) return {"--nlmeans-"};
  if (algorithm == Algorithm::nlmeans) return {"--spatial-radius"};
  return {"--spatial-radius", "--nlmeans-", "--preset", "--temporal-radius", "--prefilter", "--reference", "--motion-"};
}

/// The first word if `value` has none.
template <class Choices, class Value>
constexpr std::string_view word_for(const Choices& choices, const Value& value) {
  for (const auto& choice : choices) {
    if (choice.value == value) return choice.word;
  }
  return choices[0].word;
}

}  // namespace avdenoise::cli
