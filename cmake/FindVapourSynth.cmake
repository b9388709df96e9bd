# Defines VapourSynth::Headers, which is all that a plugin needs, and VapourSynth_PYTHON, to test one with.
# To use a VapourSynth other than the system's, set VapourSynth_ROOT to its prefix.
include(FindPackageHandleStandardArgs)

find_path(VapourSynth_INCLUDE_DIR VapourSynth4.h PATH_SUFFIXES vapoursynth)
find_package_handle_standard_args(VapourSynth REQUIRED_VARS VapourSynth_INCLUDE_DIR)

if(VapourSynth_FOUND AND NOT TARGET VapourSynth::Headers)
  find_program(VapourSynth_PYTHON python3)
  add_library(VapourSynth::Headers INTERFACE IMPORTED)
  target_include_directories(VapourSynth::Headers INTERFACE ${VapourSynth_INCLUDE_DIR})
endif()
