# Prints the completion for bash. It needs nothing from the bash-completion package.
END {
  print "# Completion for avdenoise."
  print "_avdenoise() {"
  print "  local word=$2 option=$3"
  print "  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]} # As in --preset=fast"
  print "  COMPREPLY=()"
  print "  case $option in"
  for (i = 1; i <= options; i++) {
    all = all " " names[i]
    if (kind[i] == "flag") continue
    if (kind[i] == "file") action = "compopt -o default"
    else if (kind[i] == "directory") action = "compopt -o dirnames"
    else if (kind[i] == "choice") action = "mapfile -t COMPREPLY < <(compgen -W '" choices[i] "' -- \"$word\")"
    else action = ":"
    pattern = names[i]
    gsub(/,/, "|", pattern)
    print "    " pattern ") " action " ;;"
  }
  gsub(/,/, " ", all)
  print "    *)"
  print "      if [[ $word == -* ]]; then"
  print "        mapfile -t COMPREPLY < <(compgen -W '" trim(all) "' -- \"$word\")"
  print "      else"
  print "        compopt -o default"
  print "      fi"
  print "      ;;"
  print "  esac"
  print "}"
  print "complete -F _avdenoise avdenoise"
}
