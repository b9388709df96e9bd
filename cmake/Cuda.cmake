# Turns the CUDA backend on where a CUDA compiler is found.
if(NOT DEFINED AVDENOISE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(avdenoise_found_nvcc ON)
endif()
option(AVDENOISE_CUDA "Build the CUDA backend" ${avdenoise_found_nvcc})

if(AVDENOISE_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Turing, Ampere, Ada and Hopper. The driver compiles Hopper's PTX for later cards.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  # Code shared with the CPU backend uses std::array, std::min and the like.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
endif()
message(STATUS "avdenoise: CUDA backend ${AVDENOISE_CUDA}")
