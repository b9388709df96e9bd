# tools/dev/fuzz links and runs these. They are only compiled here, so that the compiler and the linter keep them true.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *_fuzzer.cpp)
add_library(avdenoise_fuzzers OBJECT ${fuzzer_sources})
target_link_libraries(avdenoise_fuzzers PRIVATE avdenoise_media FFmpeg::FFmpeg)
target_compile_options(avdenoise_fuzzers PRIVATE -O0)
