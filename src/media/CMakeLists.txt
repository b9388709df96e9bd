find_package(FFmpeg REQUIRED)

add_library(
  avdenoise_media STATIC
  batch.cpp
  codec_choice.cpp
  container.cpp
  decoder.cpp
  demuxer.cpp
  denoise_stage.cpp
  encoder.cpp
  excerpt.cpp
  ffmpeg.cpp
  file_io.cpp
  frame_times.cpp
  grain_stage.cpp
  hdr.cpp
  join.cpp
  metadata.cpp
  muxer.cpp
  nvdec.cpp
  orientation.cpp
  output.cpp
  output_clock.cpp
  output_file.cpp
  part.cpp
  pending_file.cpp
  picture.cpp
  pixel_conversion.cpp
  pixel_format.cpp
  preview.cpp
  preview_sheet.cpp
  seek_point.cpp
  source.cpp
  subtitle_converter.cpp
  timeline.cpp
  tracks.cpp
  transcode.cpp
  video_properties.cpp)
target_include_directories(avdenoise_media PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(
  avdenoise_media
  PUBLIC avdenoise_core
  PRIVATE avdenoise_grain FFmpeg::FFmpeg fmt::fmt-header-only Threads::Threads)
