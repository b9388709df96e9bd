find_package(FFmpeg REQUIRED)
find_package(TIFF 4.5 REQUIRED) # The first with error handlers for each file.
find_package(OpenEXR 3.1 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)

avdenoise_add_layer(avdenoise_media_system STATIC FOLDERS system)

# The arithmetic of --grain-table needs no FFmpeg.
avdenoise_add_layer(avdenoise_media_grain STATIC FOLDERS grain USES ${fmt_target})

# Nor do image files. TIFF_EXTRA_LIBRARIES is for the codecs that a static libtiff needs.
avdenoise_add_layer(avdenoise_media_image STATIC FOLDERS image USES ${fmt_target})
target_link_libraries(avdenoise_media_image PRIVATE TIFF::TIFF ${TIFF_EXTRA_LIBRARIES} OpenEXR::OpenEXR PNG::PNG
                                                    JPEG::JPEG)

# Each layer can use only those before it in this list.
set(below avdenoise_media_system avdenoise_media_grain avdenoise_media_image avdenoise_static avdenoise_text)
foreach(layer ffmpeg files video input output jobs)
  avdenoise_add_layer(avdenoise_media_${layer} STATIC FOLDERS ${layer} USES ${below})
  target_link_libraries(avdenoise_media_${layer} PRIVATE FFmpeg::FFmpeg)
  set(below avdenoise_media_system avdenoise_media_${layer})
endforeach()
target_link_libraries(avdenoise_media_jobs PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(avdenoise_media_video PRIVATE Imath::Imath) # It comes with OpenEXR.
add_library(avdenoise_media ALIAS avdenoise_media_jobs)
