# Reads `avdenoise --help-all` for the other programs here, which print what it found when the input ends.
#
#   summary, exit_status                       One line each
#   usage[1..usages], note[1..notes]
#   example[1..examples]                       As printed: a command, then what it does
#   group[], names[], value[], help[]          For 1..options. Names are separated by commas; a flag has no value
#   kind[]                                     flag, file, directory, choice or text
#   choices[]                                  The words that may be given as the value, separated by spaces

function add_option(    words, count, i) {
  options++
  group[options] = heading
  names[options] = $1
  # One space sets a value apart from the name. More of them lead to the help.
  value[options] = substr($0, length($1) + 4, 1) ~ /[^ ]/ ? $2 : ""
  help[options] = trim(substr($0, length($1) + length(value[options]) + 4))

  count = split(value[options], words, "|")
  for (i = 1; count > 1 && i <= count; i++) {
    sub(/\[.*/, "", words[i])
    if (words[i] !~ /^[A-Z]/) choices[options] = trim(choices[options] " " words[i])
  }
  if (value[options] == "") kind[options] = "flag"
  else if (value[options] ~ /^FILE/) kind[options] = "file"
  else if (value[options] == "DIR") kind[options] = "directory"
  else kind[options] = count > 1 ? "choice" : "text"
}

function trim(text) {
  gsub(/^ +| +$/, "", text)
  return text
}

# Puts a backslash before each character of the bracket expression `special`.
function escape(text, special,    result) {
  for (result = ""; match(text, special); text = substr(text, RSTART + 1)) {
    result = result substr(text, 1, RSTART - 1) "\\" substr(text, RSTART, 1)
  }
  return result text
}

NF == 0 { next }
NR == 1 { summary = $0; next }
sub(/^Exit status: /, "") { exit_status = $0; next }
/^[^ ].*:$/ { heading = substr($0, 1, length($0) - 1); next }
heading == "" && sub(/^(Usage:)? +/, "") { usage[++usages] = $0; next }
/^[^ ]/ { note[++notes] = $0; next }
heading == "Examples" { example[++examples] = substr($0, 3); next }
/^  -/ { add_option(); next }
{ help[options] = trim(help[options] " " trim($0)) }
