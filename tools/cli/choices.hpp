#pragma once

// The words for enumerated options, on the command line and in the report.

#include <array>
#include <string_view>

#include "avdenoise/frame.hpp"
#include "avdenoise/options.hpp"
#include "src/media/job.hpp"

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

/// The first word if `value` has none.
template <class Choices, class Value>
constexpr std::string_view word_for(const Choices& choices, const Value& value) {
  for (const auto& choice : choices) {
    if (choice.value == value) return choice.word;
  }
  return choices[0].word;
}

}  // namespace avdenoise::cli
