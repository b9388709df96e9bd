# Prints the completion for fish.
END {
  for (i = 1; i <= options; i++) {
    line = "complete -c avdenoise"
    count = split(names[i], name, ",")
    for (j = 1; j <= count; j++) line = line (name[j] ~ /^--/ ? " -l " substr(name[j], 3) : " -s " substr(name[j], 2))
    if (kind[i] == "file") line = line " -r"
    else if (kind[i] == "directory") line = line " -x -a '(__fish_complete_directories)'"
    else if (kind[i] != "flag") line = line " -x -a '" choices[i] "'"
    print line " -d '" escape(help[i], "['\\\\]") "'"
  }
}
