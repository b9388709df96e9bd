foreach(generator DEB TGZ)
  add_test(NAME Install.Package/${generator} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package.sh ${PROJECT_BINARY_DIR}
                                                     ${generator})
endforeach()
# CPack writes into the build folder.
set_tests_properties(Install.Package/DEB Install.Package/TGZ PROPERTIES RESOURCE_LOCK cpack)

# Between them, the tests cover both kinds of library.
add_test(NAME Install.FetchContent COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content.sh ${PROJECT_SOURCE_DIR}
                                           $<NOT:$<BOOL:${BUILD_SHARED_LIBS}>>)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} SKIP_RETURN_CODE 77 LABELS install)
