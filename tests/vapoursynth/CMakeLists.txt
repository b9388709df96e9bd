# Python's unittest runs these in a real VapourSynth, beside the program and the ffmpeg on the PATH.
if(NOT TARGET avdenoise_vapoursynth OR NOT VapourSynth_PYTHON OR AVDENOISE_SANITIZE)
  add_test(NAME VapourSynth COMMAND ${CMAKE_COMMAND} -E echo "Skipped: needs VapourSynth, and no sanitizer")
  set_tests_properties(VapourSynth PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

foreach(subject arguments order picture)
  add_test(NAME VapourSynth.${subject} COMMAND ${VapourSynth_PYTHON} -B -m unittest -v ${subject}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(
    VapourSynth.${subject}
    PROPERTIES ENVIRONMENT
               "AVDENOISE_PLUGIN=$<TARGET_FILE:avdenoise_vapoursynth>;AVDENOISE_PROGRAM=$<TARGET_FILE:avdenoise_cli>"
               SKIP_REGULAR_EXPRESSION "No module named 'vapoursynth'"
               TIMEOUT 300
               LABELS vapoursynth)
endforeach()
