# Defines FFmpeg::FFmpeg. To use an FFmpeg other than the system's, set FFmpeg_ROOT to its prefix.
include(FindPackageHandleStandardArgs)

find_path(FFmpeg_INCLUDE_DIR libavformat/avformat.h PATH_SUFFIXES ffmpeg)
set(ffmpeg_library_variables)
foreach(name avformat avcodec swscale avutil)
  find_library(FFmpeg_${name}_LIBRARY ${name})
  list(APPEND ffmpeg_library_variables FFmpeg_${name}_LIBRARY)
endforeach()

find_package_handle_standard_args(
  FFmpeg
  REQUIRED_VARS FFmpeg_INCLUDE_DIR ${ffmpeg_library_variables}
  REASON_FAILURE_MESSAGE "Install libavformat-dev and libswscale-dev, or set AVDENOISE_BUILD_CLI=OFF.")

if(FFmpeg_FOUND AND NOT TARGET FFmpeg::FFmpeg)
  add_library(FFmpeg::FFmpeg INTERFACE IMPORTED GLOBAL)
  target_include_directories(FFmpeg::FFmpeg INTERFACE ${FFmpeg_INCLUDE_DIR})
  foreach(variable ${ffmpeg_library_variables})
    target_link_libraries(FFmpeg::FFmpeg INTERFACE ${${variable}})
  endforeach()
endif()
