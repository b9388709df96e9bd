find_package(FFmpeg REQUIRED)

# The arithmetic of --grain-table needs no FFmpeg.
avdenoise_add_layer(avdenoise_media_grain STATIC grain USES ${fmt_target})

# Each layer can use only those before it in this list.
set(below avdenoise_media_grain avdenoise_core)
foreach(layer ffmpeg files video input output jobs)
  avdenoise_add_layer(avdenoise_media_${layer} STATIC ${layer} USES ${below})
  target_link_libraries(avdenoise_media_${layer} PRIVATE FFmpeg::FFmpeg)
  set(below avdenoise_media_${layer})
endforeach()
add_library(avdenoise_media ALIAS avdenoise_media_jobs)
