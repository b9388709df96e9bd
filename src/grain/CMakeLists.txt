# The arithmetic of --grain-table. It needs no FFmpeg, and the library does not link it.
add_library(avdenoise_grain STATIC filter.cpp statistics.cpp table.cpp tiling.cpp)
target_include_directories(avdenoise_grain PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(avdenoise_grain PRIVATE fmt::fmt-header-only)
