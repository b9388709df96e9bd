#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "avdenoise/frame.hpp"
#include "src/library/options/table.hpp"

namespace avdenoise {

/// The options that a user gave by name, in any order. Unlike `Options`, it can tell a default from a value that was
/// asked for, and so which requests would do nothing. All its errors are `Error`s with `invalid_argument`.
class GivenOptions {
 public:
  /// Turns a name in the table into the one that the user knows, for messages.
  using Spelling = std::string (*)(std::string_view name);

  GivenOptions() = default;
  explicit GivenOptions(Spelling spelling) : spelling_(spelling) {}

  /// Replaces an earlier value. Throws for an unknown name or a value of the wrong form; `validate` checks ranges.
  void set(std::string_view name, const OptionValue& value);
  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }

  /// The defaults, with what was given. Throws if an option belongs to an algorithm or a step that was not chosen.
  [[nodiscard]] Options options() const;

  /// A warning for each given option that does nothing when `used` is applied to video in the `input` format. `used` is
  /// `options()` with whatever the front end has settled since, such as a side of the resize.
  [[nodiscard]] std::vector<std::string> warnings(const Options& used, const VideoFormat& input) const;

 private:
  /// A sentence for each given option that fails a condition of the kind that `refuses` picks.
  [[nodiscard]] std::vector<std::string> find_idle(const Options& used, const VideoFormat& input, bool refuses) const;

  Spelling spelling_ = [](std::string_view name) { return std::string(name); };
  std::map<std::string_view, OptionValue> values_;  ///< The keys are the table's own names.
};

}  // namespace avdenoise
