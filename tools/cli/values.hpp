#pragma once

// Readers of option values. Each takes the whole text or throws `std::invalid_argument`, saying what it expected.

#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "src/media/files/request.hpp"

namespace avdenoise::cli {

inline void expect(bool holds, const std::string& expected) {
  if (!holds) throw std::invalid_argument("expected " + expected);
}

template <class Number>
Number read_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  expect(error == std::errc() && end == text.end() && std::isfinite(number),
         std::is_integral_v<Number> ? "a whole number" : "a number, such as 2.5");
  return number;
}

inline std::optional<float> read_sigma(std::string_view text) {
  if (text == "auto") return std::nullopt;
  return read_number<float>(text);
}

inline std::int64_t read_frame_index(std::string_view text) {
  const auto index = read_number<std::int64_t>(text);
  expect(index >= 0 && index <= INT32_MAX, "a frame number, counted from 0");
  return index;
}

inline std::pair<std::string, std::string> split(const std::string& text, const char* separators, const char* form) {
  const std::size_t at = text.find_first_of(separators);
  expect(at != std::string::npos, form);
  return {text.substr(0, at), text.substr(at + 1)};
}

inline media::FrameRange read_frame_range(const std::string& text) {
  const auto [first, end] = split(text, ":", "FIRST:END");
  media::FrameRange range;
  if (!first.empty()) range.first = read_frame_index(first);
  if (!end.empty()) range.end = read_frame_index(end);
  expect(range.first < range.end, "FIRST to be less than END");
  return range;
}

inline Resize read_size(const std::string& text) {
  const auto [width, height] = split(text, "xX", "WxH, such as 1280x720 or 1280x-1");
  const Resize size{.width = read_number<int>(width), .height = read_number<int>(height)};
  const auto is_side = [](int side) { return side == -1 || (side >= 1 && side <= kMaxFrameSide); };
  expect(is_side(size.width) && is_side(size.height) && (size.width > 0 || size.height > 0),
         "sides from 1 to " + std::to_string(kMaxFrameSide) + ", or -1 for one of them");
  return size;
}

inline int read_depth(std::string_view text) {
  const int depth = read_number<int>(text);
  expect(depth == 9 || (depth >= 8 && depth <= 16 && depth % 2 == 0), "8, 9, 10, 12, 14 or 16");
  return depth;
}

/// A name with this extension, so that a slip cannot put a report or a preview in the place of a video.
inline std::string read_file_name(const std::string& text, const std::string& extension) {
  expect(text.ends_with(extension), "a name that ends in " + extension);
  return text;
}

template <class Choices>
std::string list_words(const Choices& choices) {
  std::string words;
  for (const auto& choice : choices) words.append(words.empty() ? "" : "|").append(choice.word);
  return words;
}

template <class Choices>
auto read_choice(const Choices& choices, std::string_view text) {
  for (const auto& choice : choices) {
    if (choice.word == text) return choice.value;
  }
  throw std::invalid_argument("expected " + list_words(choices));
}

}  // namespace avdenoise::cli
