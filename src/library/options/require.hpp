#pragma once

#include <fmt/format.h>

#include <optional>
#include <string_view>

#include "avdenoise/error.hpp"
#include "avdenoise/frame.hpp"

namespace avdenoise {

inline void require(bool holds, const char* message, ErrorCode code = ErrorCode::invalid_argument) {
  if (!holds) throw Error(code, message);
}

/// Throws `invalid_argument` unless `value` is from `low` to `high`. NaN is not.
template <class T>
void require_range(std::string_view name, T value, T low, T high) {
  if (value >= low && value <= high) return;
  throw Error(ErrorCode::invalid_argument, fmt::format("{} must be from {} to {}, not {}", name, low, high, value));
}

template <class T>
void require_range(std::string_view name, std::optional<T> value, T low, T high) {
  if (value) require_range(name, *value, low, high);
}

inline void require_depth(std::string_view name, int bit_depth) {
  if (bit_depth != kFloatDepth) require_range(name, bit_depth, 8, 16);
}

}  // namespace avdenoise
