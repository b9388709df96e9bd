# Defines VapourSynth::Headers, which is all that a plugin needs, and VapourSynth_PYTHON, to test one with.
# To use a VapourSynth other than the system's, set VapourSynth_ROOT to its prefix.
include(FindPackageHandleStandardArgs)

# VapourSynth from PyPI keeps its headers in its package.
find_program(VapourSynth_PYTHON python3)
if(VapourSynth_PYTHON AND NOT VapourSynth_INCLUDE_DIR)
  execute_process(COMMAND ${VapourSynth_PYTHON} -c "import vapoursynth; print(vapoursynth.get_include())"
                  OUTPUT_VARIABLE package_headers OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_path(VapourSynth_INCLUDE_DIR VapourSynth4.h HINTS ${package_headers} PATH_SUFFIXES vapoursynth)
find_package_handle_standard_args(VapourSynth REQUIRED_VARS VapourSynth_INCLUDE_DIR)

if(NOT VapourSynth_FOUND)
  unset(VapourSynth_PYTHON CACHE) # The next try may be with another.
elseif(NOT TARGET VapourSynth::Headers)
  add_library(VapourSynth::Headers INTERFACE IMPORTED)
  target_include_directories(VapourSynth::Headers INTERFACE ${VapourSynth_INCLUDE_DIR})
endif()
