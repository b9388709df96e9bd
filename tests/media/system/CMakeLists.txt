# These need no FFmpeg, so they also run on Windows.
if(NOT TARGET avdenoise_media_system)
  avdenoise_add_layer(avdenoise_media_system STATIC FOLDERS ${PROJECT_SOURCE_DIR}/src/media/system)
endif()
add_executable(avdenoise_system_tests files_test.cpp paths_test.cpp)
target_link_libraries(avdenoise_system_tests PRIVATE avdenoise_media_system GTest::gtest_main)
target_compile_options(avdenoise_system_tests PRIVATE -O0)
gtest_discover_tests(avdenoise_system_tests DISCOVERY_MODE PRE_TEST)
