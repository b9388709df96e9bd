find_package(GTest REQUIRED)
include(GoogleTest)

if(AVDENOISE_BUILD_CLI)
  add_subdirectory(media)
endif()
