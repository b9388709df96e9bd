# The man page and the completions are made from the program's own help, so they list exactly its options.
add_custom_command(OUTPUT help.txt COMMAND avdenoise_cli --help-all > help.txt DEPENDS avdenoise_cli VERBATIM)

function(make_from_help format output destination)
  set(reader ${CMAKE_CURRENT_SOURCE_DIR}/help.awk)
  set(writer ${CMAKE_CURRENT_SOURCE_DIR}/${format}.awk)
  add_custom_command(
    OUTPUT ${output}
    COMMAND awk -v version=${PROJECT_VERSION} -f ${reader} -f ${writer} help.txt > ${output}
    DEPENDS help.txt ${reader} ${writer}
    VERBATIM)
  target_sources(avdenoise_manual PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${output} DESTINATION ${destination})
endfunction()

add_custom_target(avdenoise_manual ALL)
make_from_help(man avdenoise.1 ${CMAKE_INSTALL_MANDIR}/man1)
make_from_help(bash avdenoise ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
make_from_help(zsh _avdenoise ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
make_from_help(fish avdenoise.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
