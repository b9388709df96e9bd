# avdenoise_embed(SOURCE FILES...)
#
# Lets SOURCE embed FILES, which lie beside it, with AVD_EMBED_FILE.
function(avdenoise_embed source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source PARENT_PATH folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS AVDENOISE_EMBED_FOLDER="${folder}"
                                                   OBJECT_DEPENDS "${ARGN}")
endfunction()
