# Shortens a build from nothing, for AVDENOISE_QUICK_BUILD. Include it once all the targets exist.
#
# It is not the default, since a precompiled header hides a missing include, and compiler caches deal badly with one.
set(common_headers algorithm array cmath deque filesystem fmt/core.h functional map memory mutex optional span string vector)
list(TRANSFORM common_headers REPLACE ".+" "<\\0>")

# share_precompiled_headers(NAME OPTIONS flags... TARGETS names...)
#
# Compiles those of the targets avdenoise_NAMES that exist with the flags, and with one precompiled header for all.
function(share_precompiled_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "OPTIONS;TARGETS")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE ${fmt_target})
  target_compile_options(${name} PRIVATE ${given_OPTIONS})
  target_precompile_headers(${name} PRIVATE ${common_headers})
  foreach(target IN LISTS given_TARGETS)
    if(TARGET avdenoise_${target})
      target_compile_options(avdenoise_${target} PRIVATE ${given_OPTIONS})
      target_precompile_headers(avdenoise_${target} REUSE_FROM ${name})
    endif()
  endforeach()
endfunction()

# A CPU with AVX2 never runs the kernels for SSE4. One without it still has the baseline's.
if(EXISTS /proc/cpuinfo AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo has_avx2 REGEX " avx2 " LIMIT_COUNT 1)
  if(has_avx2)
    target_compile_definitions(avdenoise_kernels PRIVATE AVD_UNWANTED_TARGETS=HWY_SSE4)
    if(TARGET avdenoise_tests)
      target_compile_definitions(avdenoise_tests PRIVATE AVD_UNWANTED_TARGETS=HWY_SSE4)
    endif()
  endif()
endif()

# The kernels have flags of their own.
target_precompile_headers(avdenoise_kernels PRIVATE ${common_headers})
share_precompiled_headers(avdenoise_hot_headers TARGETS chain analysis filter nl4d refiner nlmeans bilateral repair resample
                          pipeline api media_grain media_image media_video)

# This code handles options, files and packets, and leaves nearly all work on pixels to the rest and to FFmpeg.
set(light_optimization $<$<CONFIG:Release>:-O1>)
share_precompiled_headers(avdenoise_cold_headers OPTIONS ${light_optimization}
                          TARGETS options media_ffmpeg media_files media_input media_output media_jobs cli_flags)
if(TARGET avdenoise_cli)
  target_compile_options(avdenoise_cli PRIVATE ${light_optimization})
endif()
