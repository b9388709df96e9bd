#pragma once

// Makers of `OptionField`s. `kPath` leads from `Options` to the member: `&Options::motion, &MotionOptions::block_size`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "src/library/options/table.hpp"
#include "src/library/options/text.hpp"

namespace avdenoise::fields {

/// The numbers that an option takes. NaN is never among them.
struct Range {
  std::string text;
  std::function<bool(float)> contains;
};

inline Range from(float low, float high) {
  return {fmt::format("from {} to {}", low, high), [=](float value) { return value >= low && value <= high; }};
}

inline Range at_least(float low) {
  return {fmt::format("at least {}", low), [=](float value) { return value >= low; }};
}

inline Range positive_up_to(float high) {
  return {fmt::format("above 0 and at most {}", high), [=](float value) { return value > 0 && value <= high; }};
}

inline Range one_of(const std::vector<float>& values) {
  return {fmt::format("{} or {}", fmt::join(values.begin(), values.end() - 1, ", "), values.back()),
          [=](float value) { return std::ranges::count(values, value) > 0; }};
}

inline Range also(const Range& range, float extra) {
  return {fmt::format("{}, or {}", range.text, extra),
          [=](float value) { return value == extra || range.contains(value); }};
}

template <auto... kPath>
auto& member(auto& options) {
  return (options.*....*kPath);
}

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};

template <class Number>
Number to_number(const OptionValue& value) {
  if (const auto* number = std::get_if<Number>(&value)) return *number;
  return read_number<Number>(to_text(value));
}

/// An int or a float. If the member is optional, it also takes "auto".
template <auto... kPath>
OptionField number(const Range& range) {
  using Member = std::remove_cvref_t<decltype(member<kPath...>(std::declval<Options&>()))>;
  using Number = typename Unwrapped<Member>::Type;
  constexpr bool kIsOptional = !std::is_same_v<Member, Number>;
  const auto read = [](const Options& options) -> std::optional<Number> { return member<kPath...>(options); };
  OptionField field{
      .type = std::is_integral_v<Number> ? OptionType::integer : OptionType::number,
      .form = std::is_integral_v<Number> ? "N" : "X",
      .range = range.text,
      .get =
          [=](const Options& options) { return read(options) ? OptionValue(*read(options)) : std::string(kAutomatic); },
      .set =
          [](Options& options, const OptionValue& value) {
            member<kPath...>(options) =
                kIsOptional && to_text(value) == kAutomatic ? Member{} : to_number<Number>(value);
          },
      .find_fault =
          [=](const Options& options) {
            const std::optional<Number> value = read(options);
            if (!value || range.contains(static_cast<float>(*value))) return std::string();
            return fmt::format("{}, not {}", range.text, *value);
          }};
  if (kIsOptional) {
    field.form.append("|").append(kAutomatic);
    field.words = {kAutomatic};
  }
  return field;
}

inline std::string no_fault(const Options& /*options*/) { return {}; }

inline bool to_flag(const OptionValue& value) {
  constexpr std::array<Choice<bool>, 4> kTruths{{{"true", true}, {"false", false}, {"1", true}, {"0", false}}};
  return read_choice(kTruths, to_text(value));
}

/// A bool. The command line can only turn it on.
template <auto... kPath>
OptionField flag() {
  return {.type = OptionType::flag,
          .get = [](const Options& options) { return OptionValue(member<kPath...>(options)); },
          .set = [](Options& options, const OptionValue& value) { member<kPath...>(options) = to_flag(value); },
          .find_fault = no_fault};
}

/// An enumerator in a place that may not exist. `find` takes the options, and gives its address or null.
template <class Value>
OptionField choice_at(auto find, const std::vector<Choice<Value>>& choices) {
  const std::string form = list_words(words_of(choices));
  return {.type = OptionType::text,
          .form = form,
          .words = words_of(choices),
          .get =
              [=](const Options& options) {
                return find(options) ? std::string(word_for(choices, *find(options))) : OptionValue();
              },
          .set =
              [=](Options& options, const OptionValue& value) {
                const Value chosen = read_choice(choices, to_text(value));
                if (find(options)) *find(options) = chosen;
              },
          .find_fault =
              [=](const Options& options) {
                if (!find(options) || !word_for(choices, *find(options)).empty()) return std::string();
                return fmt::format("{}, not enumerator {}", form, static_cast<int>(*find(options)));
              }};
}

/// An enumerator. One that has no word is out of range. Help lists the words in this order.
template <auto... kPath>
OptionField choice(
    const std::vector<Choice<std::remove_cvref_t<decltype(member<kPath...>(std::declval<Options&>()))>>>& choices) {
  return choice_at([](auto& options) { return &member<kPath...>(options); }, choices);
}

/// A number for the options that follow this one.
inline OptionField shorthand() {
  return {.type = OptionType::number,
          .form = "X",
          .get = [](const Options&) { return OptionValue(); },
          .set = [](Options&, const OptionValue& value) { to_number<float>(value); },
          .find_fault = no_fault,
          .is_shorthand = true};
}

}  // namespace avdenoise::fields
