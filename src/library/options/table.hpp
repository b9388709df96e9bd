#pragma once

// The table of options. Validation, the command line, its report, man page and completions, and the VapourSynth plugin
// are loops over it, so a new option is a field in `Options` and a row in table.cpp.

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "avdenoise/options.hpp"

namespace avdenoise {

struct Condition;

/// Any option can be set from text. When one is read, "auto" is a value left to the library, and `std::monostate` is
/// an option that has no value, such as the filter of a resize that was not asked for.
using OptionValue = std::variant<std::monostate, bool, int, float, std::string>;

/// As it could be given again. It is empty for `std::monostate`.
std::string to_text(const OptionValue& value);

enum class OptionType {
  flag,
  integer,
  number,
  text,
  clip,  ///< A flag to the library. A front end takes a second video in its own way, and sets the flag.
};

/// An option's place in `Options`, and the values that it takes. fields.hpp makes these.
struct OptionField {
  OptionType type;
  std::string form;                       ///< How help shows the value: N, X or a|b|c.
  std::vector<std::string_view> words{};  ///< The values that a shell can offer.
  std::string range{};                    ///< Of a number, in words: "from 0 to 8".
  std::function<OptionValue(const Options&)> get;
  /// Throws, saying what it expected, for a value of the wrong form. It does not check the range.
  std::function<void(Options&, const OptionValue&)> set;
  /// Empty if the value is in range. Otherwise it is the rest of a sentence that starts "The option must be".
  std::function<std::string(const Options&)> find_fault;
  bool is_shorthand = false;  ///< It has no member, and only passes its value to the options that follow it.
};

/// The headings of the help. The command line and the plugin do not offer the options in `library`, but set them.
enum class OptionSection { denoising, repair, output, running, expert, library };

struct OptionRow {
  std::string_view name;  ///< As the plugin and the report spell it. The command line has dashes for underscores.
  OptionSection section;
  OptionField field;
  std::string_view help;
  /// What "auto" comes to. Any other default is the value in `Options{}`.
  std::string_view automatic{};
  /// The option whose value this one takes unless it is given itself.
  std::string_view follows{};
  /// The option has an effect only where all of these hold. The first that fails gives the message.
  std::vector<const Condition*> needs{};

  /// For help: a value, or a phrase. It is empty for an option that is simply off.
  [[nodiscard]] std::string default_text() const;
};

/// In the order of the help. Values are stored in this order too, whatever the order in which they were given.
const std::vector<OptionRow>& option_table();

/// Throws `invalid_argument` if no option has this name.
const OptionRow& find_option(std::string_view name);

}  // namespace avdenoise
