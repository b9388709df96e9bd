# Prints the man page. `version` is given with -v.
function roff(text) {
  text = escape(text, "[-\\\\]")
  gsub(/'/, "\\(aq", text)
  return text ~ /^\./ ? "\\&" text : text
}

END {
  print ".TH AVDENOISE 1 \"\" \"avdenoise " version "\" \"User Commands\""
  print ".SH NAME\navdenoise \\- remove noise from video"
  print ".SH SYNOPSIS\n.nf"
  for (i = 1; i <= usages; i++) print roff(usage[i])
  print ".fi\n.SH DESCRIPTION\n" roff(summary)
  for (i = 1; i <= notes; i++) print ".PP\n" roff(note[i])
  print ".SH OPTIONS\nDefaults are in parentheses."
  for (i = 1; i <= options; i++) {
    if (group[i] != group[i - 1]) print ".SS " group[i]
    line = "\\fB" roff(names[i]) "\\fR"
    gsub(/,/, ", ", line)
    print ".TP\n" line (value[i] == "" ? "" : " \\fI" roff(value[i]) "\\fR") "\n" roff(help[i])
  }
  print ".SH EXIT STATUS\n" roff(exit_status)
  print ".SH EXAMPLES\n.nf"
  for (i = 1; i <= examples; i++) print roff(example[i])
  print ".fi\n.SH SEE ALSO\n.BR ffmpeg (1)"
  print ".PP\nThe manual is in\n.I share/doc/avdenoise\nunder the installation's prefix."
}
