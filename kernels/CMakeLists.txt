set(stages aggregate bilateral egress filter group ingest motion nlmeans noise pyramid resample scene)

list(TRANSFORM stages REPLACE ".+" "cpu/\\0.cpp" OUTPUT_VARIABLE cpu_stages)
target_sources(avdenoise_core PRIVATE cpu/backend.cpp cpu/thread_pool.cpp ${cpu_stages})
# Loops with square roots and comparisons vectorise only without errno and traps. No result changes.
target_compile_options(avdenoise_core PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")

if(AVDENOISE_CUDA)
  list(TRANSFORM stages REPLACE ".+" "cuda/\\0.cu" OUTPUT_VARIABLE cuda_stages)
  target_sources(avdenoise_core PRIVATE cuda/backend.cpp cuda/network.cu ${cuda_stages})
  # The filter's values end in half precision, and guarding each logarithm against denormals is a tenth of its work.
  set_source_files_properties(cuda/filter.cu cuda/network.cu TARGET_DIRECTORY avdenoise_core
                              PROPERTIES COMPILE_OPTIONS --use_fast_math)
  # The static runtime loads the driver when first called, so the program starts on a machine that has none.
  target_link_libraries(avdenoise_core PUBLIC CUDA::cudart_static)
else()
  target_sources(avdenoise_core PRIVATE cuda/absent.cpp)
endif()
