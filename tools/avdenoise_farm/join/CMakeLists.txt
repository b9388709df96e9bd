add_executable(avdenoise_join main.cpp)
set_target_properties(avdenoise_join PROPERTIES OUTPUT_NAME avdenoise-join)
target_link_libraries(avdenoise_join PRIVATE avdenoise_media)

# The farm runs from the build tree too, beside its programs.
add_custom_command(TARGET avdenoise_join POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/tools/farm
                           $<TARGET_FILE_DIR:avdenoise_join>/avdenoise-farm VERBATIM)

install(TARGETS avdenoise_join)
install(PROGRAMS ../../farm TYPE BIN RENAME avdenoise-farm)
# The farm finds its modules from its own place.
install(DIRECTORY ../../avdenoise_farm DESTINATION ${CMAKE_INSTALL_BINDIR}/../share/avdenoise
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE PATTERN join EXCLUDE)
