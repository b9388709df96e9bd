// Prints the man page, or the completion for a shell. The build runs this; it is not installed.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "tools/cli/flags.hpp"

namespace avdenoise::cli {
namespace {

std::vector<Flag> all_flags() {
  std::vector<Flag> flags;
  for (const FlagGroup& group : flag_groups()) flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  return flags;
}

std::vector<std::string> names_of(const Flag& flag) {
  if (flag.short_name.empty()) return {flag.name};
  return {flag.short_name, flag.name};
}

/// Puts a backslash before each backslash, and before each of the characters in `special`.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (letter == '\\' || special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string roff(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char letter : escaped(text, "-")) result += letter == '\'' ? "\\(aq" : std::string(1, letter);
  return result;
}

void print_man() {
  fmt::print(".TH AVDENOISE 1 \"\" \"avdenoise {}\" \"User Commands\"\n", version());
  fmt::print(".SH NAME\navdenoise \\- remove noise from video\n.SH SYNOPSIS\n.nf\n");
  for (const char* usage : kUsages) fmt::print("{}\n", roff(usage));
  fmt::print(".fi\n.SH DESCRIPTION\n{}\n", roff(kSummary));
  for (const char* note : kNotes) fmt::print(".PP\n{}\n", roff(note));
  // Unhyphenated, so that a flag named in another's help can be searched for.
  fmt::print(".SH OPTIONS\n.nh\nDefaults are in parentheses.\n");
  for (const FlagGroup& group : flag_groups()) {
    fmt::print(".SS {}\n", group.heading);
    for (const Flag& flag : group.flags) {
      fmt::print(".TP\n\\fB{}\\fR", roff(fmt::format("{}", fmt::join(names_of(flag), ", "))));
      if (!flag.form.empty()) fmt::print(" \\fI{}\\fR", roff(flag.form));
      fmt::print("\n{}\n", roff(flag.help));
    }
  }
  fmt::print(".SH EXIT STATUS\n{}\n.SH EXAMPLES\n.nf\n", roff(kExitStatuses));
  for (const char* example : kExamples) fmt::print("{}\n", roff(example));
  fmt::print(".fi\n.SH SEE ALSO\n.BR ffmpeg (1)\n");
  fmt::print(".PP\nThe manual is in\n.I share/doc/avdenoise\nunder the installation's prefix.\n");
}

/// How a shell completes each kind of value. `words` has a {} for the list of them.
struct Actions {
  const char* file;
  const char* directory;
  const char* words;
  const char* nothing;

  [[nodiscard]] std::string operator()(const Flag& flag) const {
    if (flag.form.starts_with("FILE")) return file;
    if (flag.form == "DIR") return directory;
    return flag.words.empty() ? nothing : fmt::format(fmt::runtime(words), fmt::join(flag.words, " "));
  }
};

/// It needs nothing from the bash-completion package.
void print_bash() {
  constexpr Actions kAction{"compopt -o default", "compopt -o dirnames",
                            R"(mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word"))", ":"};
  std::string cases;
  Flag any_flag;
  std::vector<std::string> names;
  for (const Flag& flag : all_flags()) {
    for (const std::string& name : names_of(flag)) names.push_back(name);
    if (!flag.form.empty()) cases += fmt::format("    {}) {} ;;\n", fmt::join(names_of(flag), "|"), kAction(flag));
  }
  any_flag.words.assign(names.begin(), names.end());
  fmt::print(R"(# Completion for avdenoise.
_avdenoise() {{
  local word=$2 option=$3
  [[ $option != = ]] || option=${{COMP_WORDS[COMP_CWORD - 2]}} # As in --preset=fast
  COMPREPLY=()
  case $option in
{}    *)
      if [[ $word == -* ]]; then
        {}
      else
        compopt -o default
      fi
      ;;
  esac
}}
complete -F _avdenoise avdenoise
)",
             cases, kAction(any_flag));
}

void print_zsh() {
  constexpr Actions kAction{"_files", "_files -/", "({})", " "};
  fmt::print("#compdef avdenoise\n_arguments -S \\\n");
  for (const Flag& flag : all_flags()) {
    std::string rest = fmt::format("[{}]", escaped(flag.help, "[]"));
    if (!flag.form.empty()) rest = fmt::format("={}:{}:{}", rest, escaped(flag.form, ":"), kAction(flag));
    for (const std::string& name : names_of(flag)) fmt::print("  \"*{}{}\" \\\n", name, escaped(rest, "\"$`"));
  }
  fmt::print("  '*:file:_files'\n");
}

void print_fish() {
  constexpr Actions kAction{" -r", " -x -a '(__fish_complete_directories)'", " -x -a '{}'", " -x"};
  for (const Flag& flag : all_flags()) {
    fmt::print("complete -c avdenoise{} -l {}{} -d '{}'\n",
               flag.short_name.empty() ? "" : " -s " + flag.short_name.substr(1), flag.name.substr(2),
               flag.form.empty() ? "" : kAction(flag), escaped(flag.help, "'"));
  }
}

}  // namespace
}  // namespace avdenoise::cli

int main(int argc, char** argv) try {
  namespace cli = avdenoise::cli;
  const std::map<std::string, void (*)()> printers{
      {"man", cli::print_man}, {"bash", cli::print_bash}, {"zsh", cli::print_zsh}, {"fish", cli::print_fish}};
  const auto printer = printers.find(argc == 2 ? argv[1] : "");
  if (printer == printers.end()) throw std::invalid_argument("expected man, bash, zsh or fish");
  printer->second();
  return std::fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
