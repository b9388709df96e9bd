# The man page and the completions are written from the program's own list of flags, so they have exactly its options.
add_executable(avdenoise_write_manual main.cpp)
target_link_libraries(avdenoise_write_manual PRIVATE avdenoise_cli_flags)
set_target_properties(avdenoise_write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(write_manual format output destination)
  add_custom_command(OUTPUT ${output} COMMAND avdenoise_write_manual ${format} > ${output}
                     DEPENDS avdenoise_write_manual VERBATIM)
  target_sources(avdenoise_manual PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${output} DESTINATION ${destination})
endfunction()

add_custom_target(avdenoise_manual ALL)
write_manual(man avdenoise.1 ${CMAKE_INSTALL_MANDIR}/man1)
write_manual(bash avdenoise ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
write_manual(zsh _avdenoise ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
write_manual(fish avdenoise.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
