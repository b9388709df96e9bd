# FFmpeg's own NVENC encoders run here over stand-ins for the driver's two libraries. The headers must be those that
# FFmpeg was built with, as Debian's libffmpeg-nvenc-dev are. So they are looked for only beside FFmpeg's own.
find_path(AVDENOISE_NVENC_INCLUDE_DIR ffnvcodec/nvEncodeAPI.h PATHS ${FFmpeg_INCLUDE_DIR} ${FFmpeg_INCLUDE_DIR}/..
          NO_DEFAULT_PATH)
if(NOT AVDENOISE_NVENC_INCLUDE_DIR)
  add_test(NAME Nvenc.NeedsTheHeadersOfFfnvcodec COMMAND false)
  set_tests_properties(Nvenc.NeedsTheHeadersOfFfnvcodec PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

# FFmpeg insists on finding every function that its loader lists. Each of these answers CUDA_ERROR_NOT_SUPPORTED.
file(READ ${AVDENOISE_NVENC_INCLUDE_DIR}/ffnvcodec/dynlink_loader.h loader)
string(REGEX MATCHALL "\"cu[A-Z][A-Za-z0-9_]+\"" functions "${loader}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "\"(.+)\"" "extern \"C\" [[gnu::weak]] int \\1() { return 801@end@ } // NOLINT\n")
string(JOIN "" unused_functions ${functions})
set(end ";") # In the list above, it would have split an item.
file(CONFIGURE OUTPUT unused_functions.cc CONTENT "${unused_functions}" @ONLY)

add_library(avdenoise_cuda_stand_in SHARED cuda_stand_in.cpp ${CMAKE_CURRENT_BINARY_DIR}/unused_functions.cc)
add_library(avdenoise_encode_stand_in SHARED encode_stand_in.cpp)
target_include_directories(avdenoise_encode_stand_in SYSTEM PRIVATE ${AVDENOISE_NVENC_INCLUDE_DIR})
target_link_libraries(avdenoise_encode_stand_in PRIVATE FFmpeg::FFmpeg)
set_target_properties(avdenoise_cuda_stand_in PROPERTIES OUTPUT_NAME cuda)
set_target_properties(avdenoise_encode_stand_in PROPERTIES OUTPUT_NAME nvidia-encode)
# They have a folder of their own, so that no other program takes them for the driver.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/driver)
set_target_properties(avdenoise_cuda_stand_in avdenoise_encode_stand_in
                      PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET default)

add_executable(avdenoise_nvenc_tests nvenc_test.cpp)
target_link_libraries(avdenoise_nvenc_tests PRIVATE avdenoise_media_workspace ${CMAKE_DL_LIBS})
target_compile_definitions(avdenoise_nvenc_tests PRIVATE AVDENOISE_STAND_INS="${folder}")
add_dependencies(avdenoise_nvenc_tests avdenoise_cuda_stand_in avdenoise_encode_stand_in)
if(AVDENOISE_SANITIZE)
  target_sources(avdenoise_nvenc_tests PRIVATE ../sanitizer_suppressions.cpp)
endif()
gtest_discover_tests(avdenoise_nvenc_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 LABELS media)
