cmake_minimum_required(VERSION 3.22)
project(
  avdenoise
  VERSION 0.1.0
  DESCRIPTION "CUDA-native video denoising"
  LANGUAGES CXX)

list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(BuildSettings)
include(Cuda)

option(AVDENOISE_BUILD_CLI "Build the avdenoise program (needs FFmpeg)" ${PROJECT_IS_TOP_LEVEL})
option(AVDENOISE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(AVDENOISE_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(AVDENOISE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(AVDENOISE_INSTALL_LIBRARY "Install the library, its headers and the manual" ${PROJECT_IS_TOP_LEVEL})

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)

add_subdirectory(src)
if(AVDENOISE_INSTALL_LIBRARY)
  include(InstallLibrary)
endif()

if(AVDENOISE_BUILD_CLI)
  add_subdirectory(src/media)
  add_subdirectory(tools/cli)
endif()
if(AVDENOISE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(AVDENOISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(AVDENOISE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools/train EXCLUDE_FROM_ALL)
  include(Packages)
endif()
