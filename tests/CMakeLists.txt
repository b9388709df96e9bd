find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(avdenoise_tests support/devices.cpp support/video.cpp ${test_sources})
target_link_libraries(avdenoise_tests PRIVATE avdenoise_core GTest::gtest_main)
# The references are plain loops, and heavier optimisation of GoogleTest's macros only slows the build.
target_compile_options(avdenoise_tests PRIVATE -O1)
target_compile_definitions(avdenoise_tests PRIVATE AVDENOISE_CUDA=$<BOOL:${AVDENOISE_CUDA}>)
gtest_discover_tests(avdenoise_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(AVDENOISE_BUILD_CLI AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/media)
  add_subdirectory(media)
endif()
