# Prints the completion for zsh.
END {
  print "#compdef avdenoise\n_arguments -S \\"
  for (i = 1; i <= options; i++) {
    if (kind[i] == "file") action = "_files"
    else if (kind[i] == "directory") action = "_files -/"
    else action = kind[i] == "choice" ? "(" choices[i] ")" : " "
    rest = "[" escape(help[i], "[][\\\\]") "]"
    if (kind[i] != "flag") rest = "=" rest ":" escape(value[i], "[:]") ":" action
    count = split(names[i], name, ",")
    for (j = 1; j <= count; j++) print "  \"*" name[j] escape(rest, "[\"$`\\\\]") "\" \\"
  }
  print "  '*:file:_files'"
}
